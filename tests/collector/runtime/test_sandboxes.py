"""A program that confines itself with seccomp runs as it does alone, and is counted exactly."""

import ctypes.util
import unittest

import runner
from recorded import Recorded


class Sandboxes(Recorded):
    binaries = {}

    def program(self, build):
        if build not in self.binaries:
            self.binaries[build] = self.subject("sandboxed.c", build).read_bytes()
        program = self.folder / build
        program.write_bytes(self.binaries[build])
        program.chmod(0o755)
        return program

    def check(self, way, task, works, options=()):
        for build in "plain", "hooks":
            program = self.program(build)
            alone = self.execute(program, way, task, status=None)
            if alone.returncode == 77:
                self.skipTest("needs no seccomp filter")
            self.assertEqual(alone.returncode, 0)
            profile = self.record_like(alone, program, way, task, options=options)
            self.assertEqual((profile.calls["work"], profile.edges["work", "leaf"]),
                             (works, 1000 * works), build)
        return profile

    def test_each_way_of_installing_a_filter(self):
        for way in "prctl", "seccomp", "tsync", "inline", "wrapper":
            with self.subTest(way):
                profile = self.check(way, "work", 1)
                self.assert_calls(profile, descend=20001)
                self.assertEqual(profile.report["warnings"], [])

    @unittest.skipUnless(ctypes.util.find_library("seccomp"), "needs libseccomp")
    def test_libseccomp(self):
        self.check("libseccomp", "work", 1)

    def test_strict_mode(self):
        self.check("strict", "work", 1)

    def test_each_clock_and_a_pattern(self):
        for options in (["--clock", "cpu"], ["--clock", "wall"], ["--time-every-call"],
                        ["--exclude", "descend"]):
            with self.subTest(options):
                self.check("prctl", "work", 1, options=options)

    def test_threads_that_are_running_when_all_are_confined(self):
        self.check("tsync", "old-threads", 5)

    def test_threads_that_are_born_confined(self):
        self.check("prctl", "new-threads", 5)

    def test_a_forked_child(self):
        pids = [row["pid"] for row in self.check("prctl", "fork", 2).report["processes"]]
        self.assertEqual(len(set(pids)), 2)

    def test_a_child_that_cannot_learn_its_pid_is_not_taken_for_its_parent(self):
        pids = [row["pid"] for row in self.check("prctl", "bare-fork", 2).report["processes"]]
        self.assertEqual(len(set(pids)), len(pids))

    def test_a_plugin_that_is_loaded_within_the_sandbox(self):
        self.plugin("alpha", "plain")
        self.assert_calls(self.check("prctl", "plugin", 1), alpha_run=1, alpha_leaf=1)

    def test_programs_that_inherit_a_filter(self):
        self.check("prctl", "exec", 3)

    def test_a_program_whose_filter_bars_the_runtime_runs_without_it(self):
        self.assert_warns(self.check("prctl", "barred-exec", 1), "not counted.*seccomp filter")

    def test_one_threads_filter_does_not_bind_another(self):
        self.check("prctl", "exec-beside", 2)

    def test_a_filter_that_the_kernel_refuses_binds_nothing(self):
        self.check("prctl", "refused", 2)


if __name__ == "__main__":
    runner.main()
