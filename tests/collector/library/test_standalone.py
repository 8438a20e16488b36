"""An instrumented program that is linked to libticktree and runs by itself."""

import os
import shutil
import subprocess
import time

import runner
from library import LIBRARY, LibraryCase


class Standalone(LibraryCase):
    def setUp(self):
        super().setUp()
        self.program = self.build("alone.c", "-finstrument-functions")

    def run_alone(self, *arguments, status=3, **variables):
        return self.execute(self.program, *arguments, status=status, env=os.environ | variables)

    def files(self):
        return {path.name for path in self.folder.iterdir()} - {"alone"}

    def counts(self, log="trace.log"):
        profile = self.report(log)
        return profile.calls["work"], profile.calls["leaf"], profile.edges["work", "leaf"]

    def await_counts(self, expected):
        for _ in range(600):
            if "trace.def" in self.files() and self.counts() == expected:
                break
            time.sleep(0.1)
        self.assertEqual(self.counts(), expected)

    def test_it_leaves_both_files_and_is_not_disturbed(self):
        result = self.run_alone()
        self.assertEqual((result.stdout, result.stderr), (b"done\n", b""))
        self.assertEqual(self.files(), {"trace.log", "trace.def"})
        self.assertEqual(self.counts(), (2, 10, 10))
        self.assertEqual((self.folder / "trace.def").read_text().split()[:3],
                         ["FUNCTIONS", "leaf", "work"])

    def test_runs_that_end_together_are_all_added(self):
        runs = [subprocess.Popen([self.program], cwd=self.folder, stdout=subprocess.DEVNULL)
                for _ in range(12)]
        self.assertEqual([run.wait(120) for run in runs], [3] * 12)
        self.assertEqual(self.counts(), (24, 120, 120))
        self.assertEqual(self.files(), {"trace.log", "trace.def"})
        self.assertEqual(self.run_alone().stderr, b"")

    def test_functions_override_variables_for_the_names(self):
        self.run_alone(TICKTREE_LOG="calls.txt", TICKTREE_DEF="order")
        self.run_alone("name", "-", "b", TICKTREE_LOG="calls.txt")
        self.assertEqual(self.files(), {"calls.txt", "order", "-", "b"})
        self.assertTrue((self.folder / "calls.txt").read_text().startswith("-" * 18))
        self.assertEqual(self.counts("calls.txt"), (2, 10, 10))

    def test_an_empty_name_is_standard_output(self):
        text = self.run_alone(TICKTREE_LOG="", TICKTREE_DEF="").stdout.decode()
        self.assertRegex(text, r"(?s)^done\n-{18}\n.*\nleaf\t10\t.*\nFUNCTIONS\n\tleaf\n")
        self.assertEqual(self.files(), set())

    def test_a_killed_program_still_leaves_its_profile(self):
        self.run_alone("crash", status=128 + 9)
        self.await_counts((2, 10, 10))

    def test_closing_descriptors_and_changing_folder_lose_nothing(self):
        self.run_alone("close")
        self.assertEqual(self.counts(), (2, 10, 10))

    def test_a_forked_child_counts_once(self):
        self.run_alone("fork")
        self.assertEqual(self.counts(), (4, 20, 20))

    def test_a_child_that_outlives_it_is_added_later(self):
        with subprocess.Popen([self.program, "daemon"], cwd=self.folder, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as run:
            self.assertEqual(run.wait(120), 3)
            self.assertEqual(self.counts(), (2, 10, 10))
            run.communicate()
        self.assertEqual(self.counts(), (4, 20, 20))

    def test_a_file_that_is_no_log_is_left_alone(self):
        (self.folder / "trace.log").write_text("My own notes.\n")
        result = self.run_alone(TMPDIR=str(self.folder))
        self.assertEqual((self.folder / "trace.log").read_text(), "My own notes.\n")
        self.assertIn(b"trace.log", result.stderr)
        [rescued] = self.folder.glob("rescued-*")
        self.assertEqual(self.counts(rescued), (2, 10, 10))

    def test_without_the_command_it_runs_on_and_says_so(self):
        shutil.copy(LIBRARY / "libticktree.so.0", self.folder)
        result = self.run_alone(LD_LIBRARY_PATH=str(self.folder), PATH="/nowhere")
        self.assertEqual(result.stdout, b"done\n")
        self.assertIn(b"could not be run", result.stderr)


if __name__ == "__main__":
    runner.main()
