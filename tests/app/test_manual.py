"""The help, the man page, the completion and docs/command-line.md agree with the command."""

import json
import os
import re
import shutil

import runner
from fixtures import CommandCase
from harness import BUILD, TESTS, TICKTREE

APP = TESTS.parent / "app"
COMPLETE = """
source "$0"
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_ticktree "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
printf '%s\\n' "${COMPREPLY[@]}"
"""


class Manual(CommandCase):
    def setUp(self):
        super().setUp()
        self.commands = re.findall(r"^  ([a-z]+) ", self.text("--help").split("Commands:")[1], re.M)
        self.options = {command: set(re.findall(r"^  (?:-\w, )?(--[a-z-]+)",
                                                self.text(command, "--help"), re.M))
                        for command in self.commands}

    def choices(self, *arguments):
        """The values of an option, from the message for one that it does not take."""
        message = self.ticktree(*arguments, "?", "file", status=None).stderr.decode()
        return set(re.findall(r"[a-z][a-z0-9-]+", message.rsplit(":", 1)[1])) - {"and", "or"}

    def complete(self, *words):
        output = self.execute("bash", "-c", COMPLETE, APP / "ticktree.bash", TICKTREE, *words)
        return set(output.stdout.decode().split())

    def assert_covers(self, text):
        options = set().union(*self.options.values()) | {"--version"}
        self.assertEqual(set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text)), options)
        words = {*self.commands, *self.choices("report", "--sort"),
                 *self.choices("report", "--show"), *self.choices("export", "--format")}
        self.assertEqual(words - set(re.findall(r"[\w-]+", text)), set())

    def test_the_help_lists_every_command(self):
        self.assertEqual(self.commands, ["record", "attach", "control", "report", "annotate",
                                         "export", "merge", "diff", "clocks"])
        self.assertRegex(self.text("--version"), r"^ticktree \d+\.\d+\.\d+\n$")

    def test_the_man_page_covers_everything(self):
        result = self.execute("man", "--warnings", "-l", APP / "ticktree.1",
                              env=os.environ | {"MANWIDTH": "2000"})
        self.assertEqual(result.stderr, b"")
        self.assert_covers(result.stdout.decode())

    def test_the_documentation_covers_everything(self):
        self.assert_covers((TESTS.parent / "docs/command-line.md").read_text())

    def test_the_documentation_names_every_json_member(self):
        self.ticktree("record", "--repeat", 2, "-o", "run", BUILD / "app/demo/ticktree-demo")
        members = set()
        for command in ["report", "run"], ["diff", "run", "run"]:
            json.loads(self.text(*command, "--format", "json"), object_hook=members.update)
        text = (TESTS.parent / "docs/command-line.md").read_text()
        self.assertGreater(len(members), 70)
        self.assertEqual(members - set(re.findall(r"`(\w+)`", text)), set())

    def test_the_completion_offers_everything(self):
        self.assertEqual(self.complete(""), {*self.commands, "--help", "--version"})
        for command, options in self.options.items():
            self.assertEqual(self.complete(command, "--"), options)
        for words in ("report --sort", "report --columns", "report --show", "report --format",
                      "export --format", "record --method"):
            self.assertEqual(self.complete(*words.split(), ""), self.choices(*words.split()))

    def test_the_completion_follows_the_line(self):
        self.assertEqual(self.complete("report", "--format", "=", "j"), {"json"})
        self.assertEqual(self.complete("report", "--show", "tree,sk"), {"tree,skipped"})
        self.assertIn("printf", self.complete("record", "-o", "out", "print"))
        self.assertEqual(self.complete("record", "printf", "--"), set())

    def test_clocks_lists_the_three(self):
        rows = self.rows("clocks")
        self.assertEqual([row.split()[0] for row in rows], ["Clock", "tsc", "wall", "cpu"])
        self.assertRegex(rows[2], r"^wall yes 1000\.000 MHz [\d.]+ .?s [\d.]+ .?s ")


class Window(CommandCase):
    def test_the_command_hands_over_to_the_window_or_says_that_it_is_missing(self):
        (self.folder / "bin").mkdir()
        command = shutil.copy(TICKTREE, self.folder / "bin")
        self.log("a b.log")
        self.assertIn(b"ticktree report", self.execute(command, "a b.log", status=2).stderr)
        (self.folder / "bin/ticktree-window").symlink_to(shutil.which("echo"))
        self.assertEqual(self.execute(command, "a b.log", "c").stdout, b"a b.log c\n")


if __name__ == "__main__":
    runner.main()
