"""Recording by each clock, and falling back where the cycle counter cannot be trusted."""

import unittest

import machine
import runner
from harness import BUILDS, TICKTREE, Case

SOURCES = "/sys/devices/system/clocksource/clocksource0"


class RecordingClocks(Case):
    def setUp(self):
        super().setUp()
        self.program = self.compile("collector/library/programs/portable.c", "-pthread",
                                    *BUILDS["hooks"])

    def test_waiting_counts_by_the_clocks_of_elapsed_time(self):
        for clock in "tsc", "wall":
            with self.subTest(clock):
                result = self.ticktree("record", "-o", "run.ticktree", "--clock", clock,
                                       self.program)
                nap = self.report("run.ticktree").tree["nap"]
                self.assertTrue(199e6 < nap < 1.002 * int(result.stdout), nap)

    def test_cpu_time_leaves_out_waiting_and_is_split_for_each_thread(self):
        profile = self.record(self.program, options=["--clock", "cpu"])
        self.assertEqual((profile.report["info"]["clock"], profile.calls["leaf"]), ("cpu", 100000))
        self.assertLess(profile.tree["nap"], profile.report["info"]["elapsed"] - 199e6)
        times = [thread["user"] + thread["system"] for thread in profile.report["threads"]]
        self.assertEqual(len(times), 2)
        self.assertGreaterEqual(max(times), 0.5 * profile.tree["count"])

    @unittest.skipUnless(machine.has("x86-64"), "needs x86-64")
    def test_a_counter_that_the_kernel_withdrew_gives_way_to_the_wall_clock(self):
        (self.folder / "sources").write_text("hpet acpi_pm \n")
        hidden = ("unshare", "--map-root-user", "--mount", "sh", "-c",
                  f'mount --bind sources {SOURCES}/available_clocksource && exec "$@"', "sh")
        machine.require("user namespaces")
        self.execute(*hidden, TICKTREE, "record", "-o", "run.ticktree", self.program)
        report = self.report("run.ticktree").report
        self.assertEqual(report["info"]["clock"], "wall")
        self.assertIn("instead of “tsc”", " ".join(report["warnings"]))


if __name__ == "__main__":
    runner.main()
