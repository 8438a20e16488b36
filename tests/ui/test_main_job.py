"""The main job from end to end: open a log, sort, follow the graph, profile, and export."""

import runner
from driver import WindowCase
from harness import BUILD
from profiles import trace_log


class MainJob(WindowCase):
    def test_open_sort_follow_profile_and_export(self):
        (self.folder / "trace.log").write_text(trace_log())
        window = self.open()
        window.click("Open…")
        window.choose_file(self.folder / "trace.log")
        window.expect(lambda: window.names("functions"), ["blit", "render", "lex", "parse", "main"])

        window.click("Calls", within="functions")
        window.expect(lambda: window.names("functions"), ["blit", "lex", "render", "parse", "main"])

        window.select("parse")
        window.show_view("graph")
        window.shows("parse → lex", within="graph-canvas")
        window.settle()
        window.click(window.shows("lex\n", within="graph-canvas"))
        window.expect(window.selection, "lex")
        window.expect(lambda: window.names("functions", selected=True), ["lex"])

        window.profile(BUILD / "app" / "demo" / "ticktree-demo")
        window.shows("Exited with status 0")
        window.shows("Checked 540000 words", within="terminal")
        # Each word is looked up once.
        window.wait(lambda: ("look_up", "540,000") in [(row[0].split()[0], row[1])
                                                       for row in window.rows("functions")])

        window.click("Export…")
        window.click("trace-def")
        window.shows("look_up", within="link-order")
        window.click("accept")
        window.choose_file(self.folder / "trace.def")
        window.shows("Saved “trace.def”")
        lines = (self.folder / "trace.def").read_text().splitlines()
        self.assertEqual(lines[:2], ["", "FUNCTIONS"])
        self.assertLessEqual({"\tmain", "\tlook_up", "\tcheck_page"}, set(lines))
        self.assertEqual(len(lines), len(set(lines)))


if __name__ == "__main__":
    runner.main()
