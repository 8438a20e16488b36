"""The recording follows every module and child, and never makes the program wait for good."""

import os
import shutil

import machine
import runner
from recorded import Recorded

WAYS = ("syscall", "syscall-at", "inline", "wrapper", "system", "popen-and-leave", "wordexp",
        "namespace-system", "namespace-execv")


class Following(Recorded):
    def test_a_child_forked_during_a_dlopen_can_load_libraries(self):
        self.plugin("alpha", "plain")
        # The program's own first calls would wait for Ticktree too.
        profile = self.record(self.subject("loader.c", "plain"), "fork",
                              options=["--exclude-module", "loader"])
        self.assert_calls(profile, alpha_run=1)

    def test_modules_in_other_link_namespaces(self):
        for build in "plain", "hooks":
            with self.subTest(build):
                self.plugin("alpha", build)
                self.assert_calls(self.profile(self.subject("loader.c", build), "namespaces"),
                                  alpha_run=4)

    def test_every_way_of_starting_a_program(self):
        for build in "plain", "hooks":
            program = self.subject("starter.c", build)
            for way in WAYS:
                with self.subTest(build=build, way=way):
                    profile = self.profile(program, way)
                    self.assertEqual((profile.calls["work"], profile.report["warnings"]), (1, []))

    def test_a_module_that_is_not_measured_starts_a_program(self):
        program = self.subject("starter.c", "plain")
        shutil.copy(program, self.folder / "left-out")
        profile = self.profile("./left-out", "inline", program,
                               options=["--exclude-module", "left-out"])
        self.assert_calls(profile, work=1)

    def test_a_shell_is_started_with_a_large_environment(self):
        variables = {f"V{number}": "" for number in range(6000)}
        self.assert_calls(self.profile(self.subject("starter.c", "plain"), "system",
                                       env=os.environ | variables), work=1)

    def test_an_intercepted_call_that_fails_keeps_the_registers(self):
        self.assert_calls(self.profile(self.subject("starter.c", "plain"), "failing"), work=1)

    def test_a_system_call_out_of_reach_is_reported(self):
        profile = self.profile(self.subject("starter.c", "plain", "-DOUT_OF_REACH"), "system")
        self.assert_warns(profile, "starter.*cannot intercept")

    def test_where_code_cannot_be_changed_the_stand_ins_serve(self):
        program = self.subject("starter.c")
        machine.require("Linux 6.3")
        for way, works, warning in ("system", 1, ""), ("syscall", 1, ""), ("wordexp", 0, "wordexp"):
            with self.subTest(way):
                profile = self.profile(program, "locked", program, way)
                self.assert_calls(profile, work=works)
                self.assertIn(warning, " ".join(profile.report["warnings"]))

    def test_a_storm_of_forks(self):
        self.assert_calls(self.profile(self.subject("storm.c", "plain")), work=200)

    def test_children_killed_in_the_middle_of_a_request_hold_up_no_others(self):
        self.assert_calls(self.record(self.subject("storm.c"), "zombies",
                                      options=["--method", "hooks"]), work=200)


if __name__ == "__main__":
    runner.main()
