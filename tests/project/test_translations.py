"""POTFILES and the template are current; `./dev pot` makes them so."""

import sys
import unittest

from harness import TESTS, Case

sys.path.insert(0, str(TESTS.parent / "po"))
import update  # noqa: E402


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


if __name__ == "__main__":
    unittest.main()
