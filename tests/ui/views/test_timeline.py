"""The strip above the views, with the profile of make-timeline.c."""

import runner
from harness import BUILD
from views_case import ViewsCase

MAIN, WORKER = "app · main", "worker · serve"


class Timeline(ViewsCase):
    def setUp(self):
        super().setUp()
        self.execute(BUILD / "tests/data/make-timeline", "run.ticktree")
        self.window = self.open("run.ticktree")

    def place(self, second, lane=MAIN):
        lane = self.thing("timeline", lane)
        return lane, (lane.width * second / 10, lane.height / 2)

    def select_range(self, start, end):
        lane, first = self.place(start)
        self.window.drag(lane, first, (lane.width * end / 10, first[1]))

    def expect_running(self, time):
        self.window.wait(lambda: f" {time} running" in self.window.find(name="totals").text,
                         lambda: f"{time}, not {self.window.find(name='totals').text}")

    def test_a_range_and_threads_apply_to_the_views_until_back_undoes_them(self):
        window = self.window
        window.shows("Ranges snap to steps of about 500 ms")
        self.select_range(0.9, 3.1)
        window.find("1.00 s to 3.00 s", within="rules")
        self.expect_running("3.00 s")
        window.wait(lambda: any(row[0] == "step" and "2,000" in row
                                for row in window.rows("functions")), "the calls of the range")

        window.click(self.thing("timeline", WORKER))
        self.expect_running("1.00 s")
        window.click_holding("ctrl", self.thing("timeline", MAIN))
        window.find("Thread app (100)", within="rules")
        self.expect_running("3.00 s")
        window.key("alt+Left")
        self.expect_running("1.00 s")
        window.key("alt+Left", "alt+Left")
        self.expect_running("15.0 s")
        window.gone(name="rules")

        self.select_range(0, 2)
        self.expect_running("2.00 s")
        window.click("Compare Range")
        self.select_range(6, 8)
        window.shows("0.00 s to 2.00 s", within="compare")
        window.shows("+2.00 s", within="compare")

    def test_calls_stacks_keys_and_a_thousand_threads(self):
        window = self.window
        lane = self.thing("timeline", MAIN)
        region = self.thing("timeline", "<frame>")
        self.assertAlmostEqual((region.x - lane.x) / lane.width, 0.7, delta=0.01)
        window.click(region)
        window.key("Up")
        window.wait(lambda: window.find(name="timeline").description.endswith(
            "Running in\nstep\n← save\n← main"), "the stack at that moment")

        window.click("All Calls")
        callee = self.thing("timeline", "step")
        [caller] = [w for w in window.all(within="timeline")
                    if w.label and w.label.startswith("load\n") and "Duration" in w.label]
        self.assertLess(caller.y, callee.y)
        self.assertEqual(caller.x + caller.width, callee.x + callee.width)

        self.assertNotIn("pool-0 · idle", self.drawn("timeline"))
        window.click(self.thing("timeline", "1,000 idle threads"))
        self.thing("timeline", "pool-0 · idle")
        window.key("plus", "plus", "Page_Down", "Page_Down")
        window.wait(lambda: "step" not in self.drawn("timeline"), "the end of the run")
        window.key("Home", *["shift+Right"] * 12)
        window.find(name="rules")
        window.key("Escape")
        window.gone(name="rules")


if __name__ == "__main__":
    runner.main()
