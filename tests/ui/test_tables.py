"""The function list, the callers and callees, and the selection that they share."""

import runner
from driver import WindowCase
from profiles import many_functions, trace_log

LONG = "_ZN5outer5inner6WidgetISt6vectorIiSaIiEEE6renderERKS4_"


class Tables(WindowCase):
    def expect_names(self, window, names, table="functions"):
        window.expect(lambda: window.names(table), names.split())

    def test_every_column_sorts_both_ways(self):
        window = self.open_text(trace_log())
        self.assertEqual(window.rows("functions")[1],
                         ["render", "5", "650 ticks 65.0%", "250 ticks 25.0%", "50 ticks"])
        for title, order in (("Function", "blit lex main parse render"),
                             ("Calls", "blit lex render parse main"),
                             ("Tree time", "main render blit parse lex"),
                             ("Func time", "blit render lex parse main")):
            window.click(title, within="functions")
            self.expect_names(window, order)
            window.click(title, within="functions")
            self.expect_names(window, " ".join(reversed(order.split())))
        window.click("Per call", within="functions")
        window.expect(lambda: window.names("functions")[3:], ["lex", "blit"])

    def test_ctrl_click_selects_a_function_and_never_unselects_it(self):
        window = self.open_text(trace_log())
        for name in "lex", "lex", "blit":
            window.click_holding("ctrl", name, within="functions")
            window.settle()
            self.assertEqual((window.names("functions", selected=True), window.selection()),
                             ([name], name))

    def test_the_first_jump_of_the_scroll_bar_shows_rows(self):
        window = self.open_text(many_functions(20_000))
        table = window.find(name="functions")

        def at_the_end():
            window.click(table, at=(table.width - 6, table.height - 12))
            window.settle()
            return window.names("functions")[:1] != ["f20000"]
        window.wait(at_the_end, "the jump")
        self.assertEqual(window.names("functions")[-1:], ["f1"])

    def test_typing_searches_and_escape_returns_to_the_selection(self):
        window = self.open_text(many_functions(20_000))
        window.type("F1234")
        self.expect_names(window, " ".join(f"f1234{i}" for i in range(9, -1, -1)) + " f1234")
        window.key("Return")
        window.expect(window.selection, "f12349")
        window.key("ctrl+f")
        window.type("nothing")
        window.find("No function matches the search")
        window.key("Escape")
        window.expect(lambda: window.names("functions", selected=True), ["f12349"])
        window.key("Down")
        window.expect(window.selection, "f12348")

    def test_the_last_of_many_rows_can_be_reached(self):
        window = self.open_text(many_functions(20_000))
        window.key("End")
        window.expect(lambda: window.names("functions")[-1:], ["f1"])
        window.expect(window.selection, "f1")

    def test_no_quick_click_is_lost_while_frames_are_drawn(self):
        window = self.open_text(many_functions(200))
        window.key(*["Down"] * 150)
        window.expect(window.selection, "f51")
        window.hover("Previous Selection")
        for pause in range(60):
            window.xdotool("mousedown", 1, "sleep", pause % 6 / 1000, "mouseup", 1, "sleep", 0.01)
        window.expect(window.selection, "f111")

    def test_keys_go_on_from_the_selection_after_a_sort(self):
        window = self.open_text(trace_log())
        window.click("lex", within="functions")
        window.key("shift+F10")
        window.click("Sort By")
        window.click("Function")
        self.expect_names(window, "blit lex main parse render")
        window.key("Down")
        window.expect(window.selection, "main")

    def test_a_long_name_is_short_with_the_whole_at_hand(self):
        window = self.open_text(trace_log({LONG: (0, 9, 9), "<b>&amp;": (0, 5, 5)}))
        self.assertEqual(window.names("functions"), ["outer::inner::Widget<…>::render", "<b>&amp;"])
        window.click("outer::inner::Widget<…>::render", within="functions", button=3)
        window.click("Copy Symbol")
        window.expect(window.clipboard, LONG)
        self.assertIn("Widget<std::vector<int, std::allocator<int> > >::render", window.selection())

    def test_rows_are_copied(self):
        window = self.open_text(trace_log())
        window.click("lex", within="functions")
        window.key("ctrl+c")
        window.shows("Copied")
        self.assertEqual(window.clipboard(), "Function\tCalls\tTree time\tFunc time\tPer call\n"
                                             "lex\t40\t200 ticks\t200 ticks\t5 ticks\n")
        window.key("Menu")
        window.click("Copy All Rows")
        window.expect(lambda: [line.split("\t")[0] for line in window.clipboard().splitlines()],
                      ["Function", "blit", "render", "lex", "parse", "main"])

    def test_a_copied_name_is_no_formula(self):
        window = self.open_text(trace_log({"+SUM(1)": (0, 9, 9)}))
        window.key("Down", "ctrl+c")
        window.shows("Copied")
        self.assertTrue(window.clipboard().splitlines()[1].startswith("'+SUM"))

    def test_each_column_explains_itself(self):
        window = self.open_text(trace_log())
        titles = window.all(within="functions", type="GtkColumnViewTitle")
        self.assertEqual(len(titles), 5)
        self.assertEqual(len({title.tooltip for title in titles} - {""}), 5)

    def test_callers_and_callees_lead_on_and_history_leads_back(self):
        window = self.open_text(trace_log())
        window.click("main", within="functions")
        window.show_view("callers")
        window.expect(lambda: window.rows("callee-table"),
                      [["render", "5", "650 ticks 65.0%"], ["parse", "2", "300 ticks 30.0%"]])
        window.find("No callers")
        window.shows("estimated from call counts")
        window.click("parse", within="callee-table", count=2)
        self.expect_names(window, "lex", "callee-table")
        self.expect_names(window, "main", "caller-table")
        window.expect(lambda: window.names("functions", selected=True), ["parse"])
        window.click("Previous Selection")
        window.expect(window.selection, "main")
        window.key("alt+Right")
        window.expect(window.selection, "parse")


if __name__ == "__main__":
    runner.main()
