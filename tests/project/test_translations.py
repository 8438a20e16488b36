"""POTFILES and the template are current; `./dev pot` makes them so."""

import gettext
import re
import sys

import runner
from harness import TESTS, Case

sys.path.insert(0, str(TESTS.parent / "po"))
import update  # noqa: E402

# What a translation must keep and msgfmt does not check: options, and that there is a mnemonic.
KEPT = r"(?<![\w-])--?[A-Za-z][\w-]*|_(?=\w)"


class Translations(Case):
    def test_potfiles_lists_every_file_with_text(self):
        self.assertEqual((update.PO / "POTFILES").read_text().splitlines(),
                         update.translatable_files())

    def test_the_template_is_current(self):
        self.assertTrue((update.PO / "ticktree.pot").read_text() == update.template(),
                        "run ./dev pot")

    def test_each_language_translates_every_message_with_its_placeholders(self):
        for language in update.languages():
            with self.subTest(language):
                catalogue = update.PO / f"{language}.po"
                self.execute("msgfmt", "--check", "-o", "/dev/null", catalogue)
                self.execute("msgcmp", catalogue, update.PO / "ticktree.pot")

    def test_translations_keep_options_and_mnemonics(self):
        for language in update.languages():
            compiled = self.folder / f"{language}.mo"
            self.execute("msgfmt", "-o", compiled, update.PO / f"{language}.po")
            with compiled.open("rb") as stream:
                messages = gettext.GNUTranslations(stream)._catalog
            for key, translation in messages.items():
                english = key[0] if isinstance(key, tuple) else key
                if english:
                    with self.subTest(translation):
                        self.assertCountEqual(re.findall(KEPT, translation),
                                              re.findall(KEPT, english))


if __name__ == "__main__":
    runner.main()
