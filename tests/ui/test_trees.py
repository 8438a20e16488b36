"""The call trees, and filtering a session."""

import runner
from driver import WindowCase
from profiles import STACKS, trace_log


class Trees(WindowCase):
    def expect_times(self, window, table, expected, column=2):
        window.expect(lambda: [f"{row[0]} {row[column].split()[0]}" for row in window.rows(table)],
                      expected)

    def test_the_tree_opens_on_the_hot_path_and_sorts_within_each_level(self):
        window = self.open_text(STACKS)
        window.show_view("tree")
        self.expect_times(window, "top-down", ["main 100", "draw 70", "copy 50", "load 25"])
        window.click("load", within="top-down", count=2)
        self.expect_times(window, "top-down",
                          ["main 100", "draw 70", "copy 50", "load 25", "copy 10"])
        window.expect(window.selection, "load")
        window.click("Tree time", within="top-down")
        self.expect_times(window, "top-down",
                          ["main 100", "load 25", "copy 10", "draw 70", "copy 50"])
        window.click("Collapse All")
        self.expect_times(window, "top-down", ["main 100"])
        window.click("main", within="top-down", at=(14, 12))
        self.expect_times(window, "top-down", ["main 100", "load 25", "draw 70"])
        window.click("Expand Hot Path")
        window.expect(window.selection, "copy")

    def test_keys_walk_the_tree(self):
        window = self.open_text(STACKS)
        window.show_view("tree")
        window.click("copy", within="top-down")
        window.key("Left")
        window.expect(window.selection, "draw")
        window.key("Left")
        self.expect_times(window, "top-down", ["main 100", "draw 70", "load 25"])
        window.key("Down", "asterisk")
        window.expect(lambda: window.names("top-down")[:3], ["main", "draw", "load"])
        window.key("Right")
        window.expect(lambda: window.names("top-down"), ["main", "draw", "load", "copy"])

    def test_bottom_up_splits_func_time_among_callers(self):
        window = self.open_text(STACKS)
        window.show_view("tree")
        window.click("Bottom-Up")
        window.click("copy", within="bottom-up", count=2)
        self.expect_times(window, "bottom-up",
                          ["copy 60", "draw 50", "load 10", "draw 20", "load 15", "main 5"])
        window.click("Expand Hot Path")
        window.expect(lambda: window.names("bottom-up")[:4], ["copy", "draw", "main", "load"])
        window.expect(window.selection, "copy")

    def test_a_selection_from_elsewhere_is_revealed_and_estimates_are_owned_up_to(self):
        window = self.open_text(trace_log())
        window.show_view("tree")
        window.shows("estimated from call counts", within="tree")
        window.click("lex", within="functions")
        window.expect(lambda: window.names("top-down", selected=True), ["lex"])

    def test_focus_and_fold_add_up_and_can_be_lifted(self):
        window = self.open_text(STACKS)
        window.click("draw", within="functions", button=3)
        window.click("Focus on Subtree")
        self.expect_times(window, "functions", ["copy 50", "draw 20"], column=3)
        window.click("copy", within="functions")
        window.click("Filter the Profile")
        window.click("Fold Selected Function")
        self.expect_times(window, "functions", ["draw 70"], column=3)
        window.click("Focused on draw")
        self.expect_times(window, "functions", ["draw 70", "load 25", "main 5"], column=3)
        window.click("Filter the Profile")
        window.click("Show Everything")
        window.gone("rules")
        window.expect(lambda: window.names("functions", selected=True), ["copy"])

    def test_grouping_by_namespace(self):
        window = self.open_text("a::x 1\na::x;a::y 2\na::x;b::z 4\n")
        window.click("Filter the Profile")
        window.click("Group by Namespace")
        self.expect_times(window, "functions", ["b 4", "a 3"], column=3)
        window.click("Grouped by namespace")
        window.shows("3 functions")


if __name__ == "__main__":
    runner.main()
