"""No view recurses along a chain of calls, whether its source has call paths or only edges.

The stack of every thread is so small that 16 bytes for each function would overflow it. Set
TICKTREE_DEPTH to try a longer chain, such as a million.
"""

import os
import resource

import runner
from harness import BUILD
from views_case import ViewsCase

DEPTH = int(os.environ.get("TICKTREE_DEPTH", 50_000))
STACK = 768 << 10
LAST = f"f{DEPTH - 1}"


def limit_stack():
    resource.setrlimit(resource.RLIMIT_STACK, (STACK, STACK))


class Depth(ViewsCase):
    def setUp(self):
        super().setUp()
        (self.folder / "chain.c").write_text("void f(void) { f(); }\n")
        self.execute(BUILD / "tests/ui/views/make-chain", "paths", self.folder / "chain.c",
                     DEPTH)

    def test_with_call_paths(self):
        window = self.visit_every_view("paths")
        window.show_view("calls")
        window.click("All Calls")
        window.wait(lambda: "f0" in self.drawn("timeline"), "the outermost call")

    def test_with_only_edges(self):
        self.ticktree("export", "--format", "callgrind", "-o", "edges", "paths")
        window = self.visit_every_view("edges")
        window.show_view("calls")
        window.find("No Single Calls")

    def visit_every_view(self, file):
        window = self.window = self.open(file, preexec_fn=limit_stack)
        window.shows(LAST, within="hot-path")
        self.visit_trees(window)
        self.visit_graphs(window)
        window.show_view("callers")
        window.expect(lambda: window.names("callee-table"), [LAST])
        window.show_view("source")
        self.expect_announced("source-text", f"1: {window.selection()}\n")
        self.compare(window, file)
        self.export(window)
        self.filter(window)
        return window

    def visit_trees(self, window):
        window.show_view("tree")
        window.expect(lambda: window.names("top-down", selected=True), [LAST])
        window.click("Collapse All")
        window.expect(lambda: window.names("top-down"), ["f0"])
        window.click(LAST, within="functions")
        window.expect(lambda: window.names("top-down", selected=True), [LAST])
        window.click("Bottom-Up")
        window.expect(lambda: window.names("bottom-up", selected=True), [LAST])
        window.click("Expand Hot Path")
        window.expect(lambda: window.names("bottom-up")[1:2], [f"f{DEPTH - 2}"])

    def visit_graphs(self, window):
        window.show_view("graph")
        window.wait(lambda: LAST in self.drawn("graph-canvas"), "the neighbours")
        window.click("Whole Program")
        self.expect_drawn("graph-canvas", [LAST])
        window.show_view("flame")
        window.click(self.thing("flame-canvas", LAST))
        window.find("Show All", sensitive=True)
        window.click("Inverted")
        window.click(self.thing("flame-canvas", f"f{DEPTH - 2}"))
        window.expect(lambda: window.names("functions", selected=True), [f"f{DEPTH - 2}"])

    def compare(self, window, file):
        window.key("ctrl+d")
        window.choose_file(self.folder / file)
        window.wait(lambda: window.rows("changes"), "the changes")
        for form, canvas in [("Call Graph", "change-graph-canvas"),
                             ("Flame Graph", "change-flame-canvas")]:
            window.click(form, within="compare")
            window.wait(lambda name=canvas: self.drawn(name), form)
        window.click("Inverted", within="compare")
        window.shows("Func time along the top", within="compare")

    def export(self, window):
        window.key("ctrl+e")
        window.click("symbol-order")
        window.wait(lambda: window.rows("link-order"), "the order")
        window.click("svg")
        window.click("accept")
        window.choose_file(self.folder / "flames.svg")
        window.shows("Saved “flames.svg”")
        window.click("Close", within="AdwMessageDialog")

    def filter(self, window):
        """The comparison is on view, so the baseline is filtered and compared again too."""
        for item, left in ("Fold Into Callers", DEPTH - 1), ("Focus on Subtree", 1):
            window.settle()
            [first, *_] = window.wait(lambda: window.names("functions"), "the list")
            window.click(first, within="functions", button=3)
            window.click(item)
            window.wait(lambda n=left: window.find("totals").text.startswith(f"{n:,} function"),
                        item)
        window.settle()
        window.click("Filter the Profile")
        window.click("Show Everything")
        window.shows(f"{DEPTH:,} functions")


if __name__ == "__main__":
    runner.main()
