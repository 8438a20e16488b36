"""The text report in a terminal: its first screen, its width, its colours and its pager."""

import fcntl
import os
import pty
import re
import shlex
import struct
import termios

import runner
from fixtures import CommandCase, flat
from harness import TESTS

VECTOR = "St6vectorISt4pairI{0}lESaIS3_EE"
TEMPLATES = [f"_ZN8geometry6shapes7measureI{VECTOR.format(kind)}EEvRKT_" for kind in "cifd"]


class Terminal(CommandCase):
    def screen(self, *arguments, columns=80, rows=24, status=0, **variables):
        """What a terminal of that size is sent."""
        ours, theirs = pty.openpty()
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        environment = {key: value for key, value in os.environ.items()
                       if key not in ("COLUMNS", "LINES", "LESS", "TICKTREE_PAGER")}
        environment |= {"TERM": "xterm", "PAGER": "", "NO_COLOR": "1"} | variables
        process = self.start(*arguments, stdin=theirs, stdout=theirs, env=environment,
                             preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(theirs)
        text = b""
        with open(ours, "rb", buffering=0) as terminal:
            try:
                while chunk := terminal.read(65536):
                    text += chunk
            except OSError:  # The other end is closed.
                pass
            self.assertEqual(process.wait(60), status, process.stderr.read())
        return text.decode().replace("\r\n", "\n")

    def many(self):
        return self.log("a.log", flat(**{TEMPLATES[0]: 90000}, **dict.fromkeys(TEMPLATES[1:], 900),
                                      **{f"small{i}": 100 + i for i in range(1200)}), 1000)

    def test_the_first_screen_has_findings_top_functions_and_next_steps(self):
        lines = self.screen("report", self.many()).splitlines()
        self.assertLess(len(lines), 24)
        self.assertEqual(lines[1], "Total 932 s in 1,204 functions")
        self.assertIn("• No single function stands out.", lines)
        self.assertRegex("\n".join(lines), r"In itself .*\n +90\.0 s +9\.7% .*measure")
        option = next(line for line in lines if "--function" in line).split("  ")[1]
        self.assertIn("Callers", self.rows("report", *shlex.split(option), "a.log"))

    def test_a_pipe_gets_every_function_and_the_locale_s_digits(self):
        rows = self.rows("report", self.log("b.log", {"f": (1234567, 9, 9, {})}))
        self.assertEqual(rows[4].split()[0], "1234567")
        self.assertIn(" 1,234,567 ", self.screen("report", "b.log"))
        self.assertEqual(sum("small" in row for row in self.rows("report", self.many())), 1200)

    def test_every_part_fits_and_keeps_names_apart(self):
        session = TESTS / "data/formats/samples/version-2.ticktree"
        parts = "summary,functions,tree,bottom-up,hot-path,slow-calls,modules,skipped,notes"
        for columns in 60, 100:
            for arguments in (["report", "--show", parts, session],
                              ["report", "--function", "*measure*", self.many()],
                              ["diff", session, session], ["diff", "-s", "tree", "a.log", "a.log"]):
                lines = self.screen(*arguments, columns=columns).splitlines()
                self.assertLessEqual(max(map(len, lines)), columns, max(lines, key=len))
            text = self.screen("report", "--search", "measure", "a.log", columns=columns)
            for kind in "char", "int", "float", "double":
                self.assertEqual(len(re.findall(rf"measure<.*{kind}", text)), 1, text)

    def test_a_shortened_name_is_taken_as_printed(self):
        text = self.screen("report", "--search", "measure", self.many(), columns=60)
        name = re.search(r"\S*measure<.*float.*", text)[0]
        [function] = self.report("--focus", name, "a.log").report["functions"]
        self.assertEqual(function["symbol"], TEMPLATES[2])

    def test_colour_is_for_terminals_that_want_it(self):
        self.log("a.log")
        self.assertIn("\033[1m", self.screen("report", "a.log", NO_COLOR=""))
        self.assertIn("\033[1m", self.text("report", "--color", "always", "a.log"))
        for text in (self.screen("report", "a.log"), self.text("report", "a.log"),
                     self.screen("report", "a.log", NO_COLOR="", TERM="dumb"),
                     self.screen("report", "--color", "never", "a.log", NO_COLOR="")):
            self.assertNotIn("\033", text)

    def test_lists_go_through_the_pager(self):
        listing = "report", "--show", "functions", self.many()
        self.assertEqual(self.screen(*listing, PAGER="echo $LESS"), "FRX\n")
        self.assertEqual(self.screen(*listing, PAGER="false", TICKTREE_PAGER="head -1"), "a.log\n")
        for text in (self.screen(*listing, "--no-pager", PAGER="false"),
                     self.screen(*listing, PAGER="no-such-pager"),
                     self.screen("report", "--format", "csv", "a.log", PAGER="false")):
            self.assertIn("small7", text)

    def test_diff_opens_with_what_changed(self):
        logs = (self.log("old", flat(worse=1000, better=5000, steady=9000)),
                self.log("new", flat(worse=3000, better=100, steady=9001)))
        text = self.screen("diff", *logs)
        self.assertRegex(text, r"Slower.*\n.*\n.*\+200\.0% +same +worse\n\n"
                               r"Faster.*\n.*\n.*better\n\n")
        self.assertNotIn("steady", text)

    def test_groups_are_called_what_they_are(self):
        text = self.screen("report", "--group", "namespace", self.many())
        self.assertIn("in 2 namespaces", text)
        self.assertRegex(text, r"Calls +Namespace\n")

    def test_only_notes_that_matter_appear_and_with_their_remedy(self):
        self.assertIn("give --ticks-per-second.", self.text("report", self.log("a.log")))
        self.assertEqual(len(self.rows("report", self.log("a.log", frequency=1000))), 8)
        self.assertIn("no call paths", self.text("report", "--show", "notes", "a.log"))

    def test_a_column_that_is_all_unknown_is_left_out_unless_asked_for(self):
        stacks = TESTS / "data/formats/samples/work.folded"
        self.assertNotIn("unknown", self.screen("report", "--show", "functions,tree", stacks))
        self.assertIn("unknown", self.screen("report", "--columns", "calls", stacks))


class Export(CommandCase):
    def test_the_name_tells_the_format(self):
        self.log("a.log")
        for name, start in (("x.SVG", b"<svg"), ("x.dot", b"digraph"),
                            ("callgrind.out.7", b"events")):
            self.ticktree("export", "-o", name, "a.log")
            self.assertIn(start, (self.folder / name).read_bytes())
        self.assertIn("--format", self.refusal("export", "-o", "x.json", "a.log"))


if __name__ == "__main__":
    runner.main()
