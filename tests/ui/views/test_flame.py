"""The flame graph: widths, zoom, search, the inverted form, and estimates."""

import runner
from views_case import ViewsCase

CANVAS = "flame-canvas"


class Flame(ViewsCase):
    def share(self, name):
        return self.thing(CANVAS, name).width / (self.window.find(name=CANVAS).width - 32)

    def test_widths_are_times_and_it_zooms_by_pointer_and_keyboard(self):
        window = self.open_profile("flame")
        self.assertAlmostEqual(self.share("parse"), 0.7, delta=0.01)
        self.assertLess(self.thing(CANVAS, "lex").y, self.thing(CANVAS, "parse").y)
        window.shows("compiler", within="flame-legend")
        window.gone("Estimated from call counts: this profile holds no call paths.")

        window.click(self.thing(CANVAS, "parse"))
        window.expect(window.selection, "parse")
        self.expect_drawn(CANVAS, ["_start", "__libc_start_main", "main", "parse", "lex"])
        self.assertAlmostEqual(self.share("lex"), 6 / 7, delta=0.01)
        window.key("Up")
        self.expect_announced(CANVAS, "lex\ncompiler.c:200\nTime on this path: 600 ms (60.0%)")
        window.key("Return")
        window.expect(window.selection, "lex")
        window.key("Escape")
        self.assertAlmostEqual(self.share("emit"), 0.215, delta=0.01)

        window.key("0", "Down")
        self.expect_announced(CANVAS, "parse")
        window.find(name="search", text="", focused=False)
        window.fill("search", "tiny")
        window.find(name="flame-summary", text="Found by the search: 15.0 ms (1.5%)")

        window.click("Inverted")
        window.wait(lambda: abs(self.share("emit") - 0.2) < 0.005, "func times")
        self.assertAlmostEqual(self.share("lex"), 0.6, delta=0.01)
        self.assertLess(self.thing(CANVAS, "lex").y, self.thing(CANVAS, "parse").y)

    def test_it_says_when_paths_are_estimated(self):
        self.open_profile("flame")
        self.ticktree("export", "--format", "trace-log", "-o", "trace.log", "run.ticktree")
        self.window.key("ctrl+o")
        self.window.choose_file(self.folder / "trace.log")
        self.window.find(name="overview")
        self.window.show_view("flame")
        self.window.find("Estimated from call counts: this profile holds no call paths.")
        self.assertIn("Estimated from call counts", self.thing(CANVAS, "lex").label)
        self.window.show_view("calls")
        self.window.shows("This file holds only sums.")
        self.window.show_view("source")
        self.window.shows("The profile does not say which file")


if __name__ == "__main__":
    runner.main()
