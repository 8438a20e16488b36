"""The recording follows every module and child, and never makes the program wait for good."""

import unittest

from recorded import Recorded


class Following(Recorded):
    def test_a_child_forked_during_a_dlopen_can_load_libraries(self):
        self.plugin("alpha", "plain")
        # The program's own first calls would wait for Ticktree too.
        profile = self.record(self.subject("loader.c", "plain"), "fork",
                              options=["--exclude-module", "loader"])
        self.assert_calls(profile, alpha_run=1)

    def test_modules_in_other_link_namespaces(self):
        for build in ["plain"]:
            with self.subTest(build):
                self.plugin("alpha", build)
                self.assert_calls(self.profile(self.subject("loader.c", build), "namespaces"),
                                  alpha_run=4)

    def test_a_storm_of_forks(self):
        self.assert_calls(self.profile(self.subject("storm.c", "plain")), work=200)

    def test_children_killed_in_the_middle_of_a_request_hold_up_no_others(self):
        self.assert_calls(self.record(self.subject("storm.c"), "zombies",
                                      options=["--method", "hooks"]), work=200)


if __name__ == "__main__":
    unittest.main()
