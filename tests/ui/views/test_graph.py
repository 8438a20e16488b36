"""The call graph: following calls, opening what was pruned, zoom, export and a missing dot."""

import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import runner
from views_case import ViewsCase

CANVAS = "graph-canvas"


class Graph(ViewsCase):
    def test_it_starts_at_the_hottest_function_and_follows_clicks_and_keys(self):
        window = self.open_profile("graph")
        self.assertIn("Calls: 2,000\nTime: 600 ms (60.0%)", self.thing(CANVAS, "parse → lex").label)
        window.expect(window.selection, "lex")
        self.assertLess(self.thing(CANVAS, "parse").y, self.thing(CANVAS, "lex").y)
        self.assertNotIn("emit", self.drawn(CANVAS))

        window.click(self.thing(CANVAS, "main"))
        window.expect(window.selection, "main")
        self.assertIn("Calls: 4\nRecursive", self.thing(CANVAS, "emit → emit").label)
        window.key("alt+Left")
        window.expect(window.selection, "lex")
        window.wait(lambda: "emit" not in self.drawn(CANVAS), "the earlier graph")
        window.key("alt+Right")
        self.thing(CANVAS, "emit")

        window.key("Down")
        self.expect_announced(CANVAS, "parse\n")
        window.key("Return")
        window.expect(window.selection, "parse")

    def test_pruned_callees_open_in_place_and_the_graph_zooms_and_pans(self):
        window = self.open_profile("graph")
        window.select("emit")
        window.click(self.thing(CANVAS, "15 more callees of emit"))
        window.shows("15 of 22 functions", within="graph-summary")
        window.click("Fit to Window")
        self.thing(CANVAS, "3 more callees of emit")
        self.assertEqual(sum(name.startswith("tiny_") for name in self.drawn(CANVAS)), 12)

        before = self.thing(CANVAS, "emit")
        window.click("Zoom In")
        window.wait(lambda: self.thing(CANVAS, "emit").width > before.width * 1.2, "the zoom")
        before = self.thing(CANVAS, "emit")
        window.drag(CANVAS, (20, 20), (50, 60))
        window.expect(lambda: self.thing(CANVAS, "emit").y - before.y, 40)

        window.click("Whole Program")
        self.thing(CANVAS, "<b>&work")
        self.thing(CANVAS, "The start of the program and of its threads")
        window.shows("7 of 22 functions", within="graph-summary")

    def test_a_wide_fan_opens_whole_and_legible_with_the_heaviest_first(self):
        window = self.window = self.open_text("main;hub 900\n" + "".join(
            f"main;hub;a_callee_with_a_long_name_{n} {100 + n * 7 % 25}\n" for n in range(25)))
        window.show_view("graph")
        canvas = window.find(name=CANVAS)
        self.thing(CANVAS, "hub")
        callees = sorted((box.y, box.x, box, int(name.rpartition("_")[2]) * 7 % 25)
                         for name, box in self.drawn(CANVAS).items() if name.startswith("a_"))
        self.assertGreater(len(callees), 7)
        self.assertEqual([extra for *_, extra in callees], list(range(24, 24 - len(callees), -1)))
        for y, x, box, _ in callees:
            self.assertGreater(box.height, 30)
            self.assertTrue(canvas.x <= x and x + box.width <= canvas.x + canvas.width)
            self.assertTrue(canvas.y <= y and y + box.height <= canvas.y + canvas.height)

    def test_options_set_depth_and_direction_and_the_minimap_pans(self):
        window = self.open_profile("graph")
        self.thing(CANVAS, "main")
        window.click("Graph Options")
        window.click(window.find("Levels of callers", type="GtkSpinButton"), at=(10, 10))
        window.key("Down")
        window.click(window.find("Direction", type="GtkDropDown"))
        window.click("Left to Right")
        window.gone("Top to Bottom")
        window.key("Escape")
        self.expect_drawn(CANVAS, ["parse", "lex"])
        window.wait(lambda: self.thing(CANVAS, "parse").y == self.thing(CANVAS, "lex").y, "a row")

        window.click(CANVAS, at=(5, 5))
        window.key(*["plus"] * 6, *["shift+Left"] * 8)
        window.wait(lambda: "lex" not in self.drawn(CANVAS), "lex to leave the view")
        canvas = window.find(name=CANVAS)
        window.click(CANVAS, at=(canvas.width - 20, canvas.height - 20))
        self.thing(CANVAS, "lex")
        window.expect(window.selection, "lex")

    def test_it_exports_svg_png_and_dot(self):
        window = self.open_profile("graph")
        self.thing(CANVAS, "lex")
        for kind in "svg", "png", "dot":
            window.click("Export Graph")
            window.click(f"Export as {kind.upper()}…")
            window.choose_file(self.folder / f"out.{kind}")
            window.wait((self.folder / f"out.{kind}").exists, "the file")
        self.assertTrue(ElementTree.parse(self.folder / "out.svg").findall(".//{*}path"))
        colours = self.execute("identify", "-format", "%m %k", "out.png").stdout.split()
        self.assertEqual(colours[0], b"PNG")
        self.assertGreater(int(colours[1]), 20)
        drawn = ElementTree.fromstring(self.execute("dot", "-Tsvg", "out.dot").stdout)
        words = {text.text for text in drawn.iterfind(".//{*}text")}
        self.assertLessEqual({"main", "parse", "lex"}, words)
        self.assertNotIn("emit", words)

    def test_a_missing_dot_is_explained_and_a_slow_one_can_be_cancelled(self):
        tools = self.folder / "tools"
        tools.mkdir()
        window = self.open_profile("graph", environment={"PATH": str(tools)})
        window.shows("Install the package “graphviz”")

        dot, pid = tools / "dot", self.folder / "dot.pid"
        dot.write_text(f"#!/bin/sh\necho $$ >'{pid}'\nexec {shutil.which('sleep')} 600\n")
        dot.chmod(0o755)
        window.click("Try Again")
        process = Path("/proc", window.wait(lambda: pid.exists() and pid.read_text().strip()))
        window.click("Cancel", within="graph")
        window.find("Layout Cancelled")
        window.wait(lambda: not process.exists(), "dot to end")

        dot.unlink()
        os.symlink(shutil.which("dot"), dot)
        window.click("Try Again")
        self.thing(CANVAS, "lex")

    def test_the_time_of_an_untimed_function_is_unknown(self):
        window = self.open_profile("graph")
        window.select("__libc_start_main")
        window.find("not timed", within="marks")
        self.assertIn("Time: unknown", self.thing(CANVAS, "_start → __libc_start_main").label)
        window.show_view("flame")
        self.assertIn("Func time: unknown", self.thing("flame-canvas", "__libc_start_main").label)


if __name__ == "__main__":
    runner.main()
