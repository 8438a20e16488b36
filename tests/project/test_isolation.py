"""Reading a profile runs nothing and opens no socket, as strace sees it."""

import os
import re

import runner
from harness import TESTS, TICKTREE, Case

SAMPLES = TESTS / "data/formats" / "samples"


class Isolation(Case):
    def calls(self, *arguments):
        # Distributions set this, and libdw then fetches the debug information that it lacks.
        environment = os.environ | {"DEBUGINFOD_URLS": self.folder.as_uri(),
                                    "DEBUGINFOD_CACHE_PATH": str(self.folder / "fetched")}
        self.execute("strace", "-f", "-qq", "-o", "calls", "-e", "trace=execve,execveat,%network",
                     "-e", "signal=none", TICKTREE, *arguments, env=environment)
        self.assertFalse((self.folder / "fetched").exists())
        return re.findall(r"^\d+ +(\w+)\(", (self.folder / "calls").read_text(), re.M)

    def test_no_reader_or_picture_runs_a_program_or_uses_the_network(self):
        program = self.compile("data/formats/programs/work.c", "-pg", "-g0")
        self.execute(program)
        self.ticktree("export", "--format", "pprof", "-o", "pprof", SAMPLES / "work.perf")
        for source in [["--symbols", program, "gmon.out"], ["pprof"],
                       *([sample] for sample in SAMPLES.iterdir())]:
            for command in ["report", "--show", "tree,modules"], ["export", "--format", "dot"]:
                with self.subTest(source=source, command=command):
                    self.assertEqual(self.calls(*command, *source), ["execve"])

    def test_a_program_that_is_run_would_be_seen(self):
        self.assertGreater(self.calls("record", "--method", "hooks", "true").count("execve"), 1)


if __name__ == "__main__":
    runner.main()
