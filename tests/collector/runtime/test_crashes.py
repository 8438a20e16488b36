"""A crash is traced to its function and line, and the program dies as it does alone."""

import resource

import runner
from harness import TESTS, Case

SOURCE = "collector/runtime/subjects/crashing.c"
LINES = {line.rpartition("// ")[2]: number
         for number, line in enumerate((TESTS / SOURCE).read_text().splitlines(), 1)}


class Crashes(Case):
    def setUp(self):
        super().setUp()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        self.program = self.compile(SOURCE, "-pthread", "-D_GNU_SOURCE", "-Wl,-z,now")

    def crash(self, way, *options):
        """Returns what record said, and the crashes in the session."""
        alone = self.execute(self.program, way, status=None)
        recorded = self.ticktree("record", *options, "-o", "run.ticktree", self.program, way,
                                 status=alone.returncode)
        self.assertEqual(recorded.stdout, alone.stdout)
        processes = self.report("run.ticktree").report["processes"]
        return recorded.stderr.decode(), [p["crash"] for p in processes if p["crash"]]

    def test_each_kind_of_crash_has_its_function_and_line(self):
        for way, function, callee, line, signal in [
            ("store", "store", None, "store", 11), ("thread", "store", None, "store", 11),
            ("child", "store", None, "store", 11), ("handled", "store", None, "store", 11),
            ("library", "measure", "strlen", "library", 11), ("jump", "jump", None, "jump", 11),
            ("assert", "check", "__assert_fail", "assert", 6),
            ("divide", "divide", None, "divide", 8), ("sent", "main", "kill", "sent", 7),
        ]:
            with self.subTest(way):
                [crash] = self.crash(way)[1]
                self.assertEqual([crash[key] for key in ("function", "callee", "line", "signal")],
                                 [function, callee, LINES[line], signal])

    def test_record_and_report_say_where(self):
        sentence = f"crashed in strlen, called by measure (crashing.c:{LINES['library']}): Segm"
        self.assertIn(sentence, self.crash("library", "--time-every-call")[0])
        self.ticktree("merge", "-o", "sum", "run.ticktree", "run.ticktree")
        self.assertIn(sentence, self.ticktree("report", "--focus", "main", "sum").stdout.decode())
        self.assertIn("The child process “crashing” crashed in store", self.crash("child")[0])
        self.assertIn("The program crashed: Segm", self.crash("store", "--method", "sample")[0])

    def test_the_program_sees_the_default_actions(self):
        self.assertEqual(self.crash("actions")[1], [])

    def test_a_handler_may_abort_on_a_small_stack(self):
        # The stack has no room for a second signal, nor for counting the call of abort().
        self.assertIn("Aborted", self.crash("small-stack", "--no-library-calls")[0])


if __name__ == "__main__":
    runner.main()
