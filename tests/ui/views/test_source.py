"""The source view: figures at call sites, moved and newer files, and the editor."""

import os

import runner
from views_case import BUILT, ViewsCase

NEWER = "This file is newer than the program"
# main calls step<1> twice and step<2> once, and step<1> calls step<2> four times.
NESTED = """events: Ir
fl={source}
fn=main
1 100
cfn=step<1>
calls=2 2
1 700
cfn=step<2>
calls=1 2
1 200
fn=step<1>
2 300
cfn=step<2>
calls=4 2
3 400
fn=step<2>
2 600
"""
# main calls step<1>, which calls relay, which calls step<2>.
RELAYED = """events: Ir
fl={source}
fn=main
1 2000
cfn=step<1>
calls=1 2
1 600
fn=step<1>
2 100
cfn=relay
calls=1 4
3 500
fn=relay
4 100
cfn=step<2>
calls=1 2
4 400
fn=step<2>
2 400
"""


class Source(ViewsCase):
    def install_editor(self, name):
        """Makes a program of that name the editor. Returns what reads its arguments."""
        home, editor = self.folder / "home", self.folder / name
        editor.write_text('#!/bin/sh\nprintf "%s\\n" "$@" >>"$0.words"\n')
        editor.chmod(0o755)
        applications = home / ".local" / "share" / "applications"
        applications.mkdir(parents=True, exist_ok=True)
        (applications / "editor.desktop").write_text(
            "[Desktop Entry]\nType=Application\nName=Editor\nMimeType=text/x-csrc;\n"
            f'Exec="{editor}" --own %F\n')
        (home / ".config" / "mimeapps.list").write_text(
            "[Default Applications]\ntext/x-csrc=editor.desktop\n")
        words = self.folder / f"{name}.words"
        return lambda: words.read_text().splitlines() if words.exists() else []

    def test_each_kind_of_editor_gets_the_line_in_its_own_way(self):
        arguments = self.install_editor("code")
        window = self.open_profile("source")
        self.expect_announced("source-text", "200: lex")
        window.click("Open in Editor")
        window.expect(arguments, ["--own", "--goto", f"{self.source}:200"])
        arguments = self.install_editor("unheard-of")
        window.click("Open in Editor")
        window.expect(arguments, ["--own", str(self.source)])
        window.shows("go to line 200")

    def test_call_sites_have_their_figures_and_only_a_click_starts_the_editor(self):
        arguments = self.install_editor("gedit")
        window = self.open_profile("source")
        self.expect_announced("source-text", "200: lex\ncompiler.c:200\nCalls: 2,000")
        window.select("parse")
        window.expect(lambda: [row[:3] for row in window.rows("sites")],
                      [["← main", "compiler.c:12", "100"], ["→ lex", "compiler.c:127", "1,500"],
                       ["→ lex", "compiler.c:123", "500"]])
        window.click("compiler.c:123", within="sites")
        self.expect_announced("source-text", "123: → lex · 500 calls · 100 ms (10.0%)")
        self.assertFalse([text for text in window.texts() if NEWER in text])

        self.assertEqual(arguments(), [])
        window.click("Open in Editor")
        window.expect(arguments, ["--own", "+123", str(self.source)])

        window.select("tiny_07")
        window.shows("this is where it is called")
        self.expect_announced("source-text", "267: → tiny_07 · 1 call")
        window.select("__libc_start_main")
        window.shows("Build it with -g")

    def expect_line(self, line, announcement):
        self.window.click("source-text", at=(300, 5))
        self.window.key("ctrl+Home", *["Down"] * (line - 1))
        self.expect_announced("source-text", f"{line}: {announcement}")

    def select_row(self, cell, name):
        self.window.click(cell, within="functions")
        self.window.shows(name, within="selection")
        self.window.settle()

    def test_a_template_has_the_figures_of_the_selected_instance_or_else_their_sum(self):
        self.record(self.compile("ui/views/templates.cpp", "-O0"))
        self.window = self.open("run.ticktree")
        self.window.show_view("source")
        for kind, calls in ("float", 30), ("double", 50):
            self.select_row(str(calls), f"tax<{kind}>")
            self.expect_line(8, "tax<")
            self.assertIn(f"Calls: {calls}\n", self.window.find(name="source-text").description)
            self.expect_line(9, f"→ audit · {calls} calls")
            self.assertEqual(self.window.find(name="source-text").description.count("→"), 1)
        self.select_row("main", "main")
        self.expect_line(8, "Sum of 2 functions · 80 calls")

    def test_instances_that_call_each_other_count_their_time_once(self):
        source = self.folder / "step.cpp"
        source.write_text("int main();\ntemplate <int N> void step() {\n}\n")
        (self.folder / "callgrind.out").write_text(NESTED.format(source=source))
        self.window = self.open("callgrind.out")
        self.window.show_view("source")
        self.select_row("main", "main")
        self.expect_line(2, "Sum of 2 functions · 7 calls · 900")

    def test_instances_that_meet_through_a_third_function_count_their_time_once(self):
        source = self.folder / "step.cpp"
        source.write_text("int main();\ntemplate <int N> void step() {\n}\nvoid relay();\n")
        (self.folder / "callgrind.out").write_text(RELAYED.format(source=source))
        self.window = self.open("callgrind.out")
        self.window.show_view("source")
        self.select_row("main", "main")
        self.expect_line(2, "Sum of 2 functions · 2 calls · 600")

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
    runner.main()
