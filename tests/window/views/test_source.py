"""The source view: figures at call sites, moved and newer files, and the editor."""

import os
import unittest

from views_case import BUILT, ViewsCase

NEWER = "This file is newer than the program"


class Source(ViewsCase):
    def test_call_sites_have_their_figures_and_only_a_click_starts_the_editor(self):
        home, opened = self.folder / "home", self.folder / "opened"
        applications = home / ".local" / "share" / "applications"
        applications.mkdir(parents=True)
        (applications / "editor.desktop").write_text(
            "[Desktop Entry]\nType=Application\nName=Editor\nMimeType=text/x-csrc;\n"
            f'Exec=ln -s %f "{opened}"\n')
        (home / ".config" / "mimeapps.list").write_text(
            "[Default Applications]\ntext/x-csrc=editor.desktop\n")

        window = self.open_profile("source")
        self.expect_announced("source-text", "200: lex\ncompiler.c:200\nCalls: 2000")
        window.select("parse")
        window.expect(lambda: [row[:3] for row in window.rows("sites")],
                      [["← main", "compiler.c:12", "100"], ["→ lex", "compiler.c:127", "1500"],
                       ["→ lex", "compiler.c:123", "500"]])
        window.click("compiler.c:123", within="sites")
        self.expect_announced("source-text", "123: → lex · 500 calls · 100 ms (10.0%)")
        self.assertFalse([text for text in window.texts() if NEWER in text])

        self.assertFalse(opened.exists())
        window.click("Open in Editor")
        window.wait(opened.exists, "the editor")
        self.assertEqual(opened.resolve(), self.source.resolve())

        window.select("tiny_07")
        window.shows("this is where it is called")
        self.expect_announced("source-text", "267: → tiny_07 · 1 call")
        window.select("__libc_start_main")
        window.shows("Build it with -g")

    def test_a_moved_source_can_be_located_and_a_newer_one_is_flagged(self):
        window = self.open_profile("overview")
        moved = self.source.parent.rename(self.folder / "else where") / "compiler.c"
        os.utime(moved, (BUILT + 60, BUILT + 60))
        window.show_view("source")
        window.find("Source Not Found")
        window.click("Locate File…")
        window.choose_file(moved)
        window.find(name="source-path", text=str(moved))
        self.expect_announced("source-text", "200: lex")
        window.shows(NEWER)


if __name__ == "__main__":
    unittest.main()
