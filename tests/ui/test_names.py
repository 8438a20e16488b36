"""Names get room, differ where functions do and rank a search; percentages follow the selection."""

import runner
from driver import WindowCase
from profiles import trace_log

STACKS = """main;double tax<double>(double) 40
main;float tax<float>(float) 30
main;sort(std::vector<ledger::Entry>&) 20
main;ledger::add(int) 10
"""


class Names(WindowCase):
    def test_instances_differ_and_a_match_in_sight_comes_first(self):
        window = self.open_text(STACKS)
        window.expect(lambda: window.names("functions")[:3], ["tax<double>", "tax<float>", "sort"])
        window.fill("search", "ledger")
        window.expect(lambda: window.names("functions"), ["ledger::add", "sort"])

    def test_in_a_narrow_window_the_list_and_the_views_take_turns(self):
        window = self.open_text(trace_log())
        window.resize(800, 600)
        window.gone("functions")
        self.assertGreater(window.find(name="overview").width, 750)
        window.key("ctrl+f")
        window.type("lex")
        window.expect(lambda: window.names("functions"), ["lex"])
        window.gone("overview")
        window.show_view("overview")
        window.gone("functions")
        window.resize(1360, 820)
        window.find(name="functions")

    def test_percentages_can_be_of_the_selection(self):
        window = self.open_text(trace_log())
        window.select("parse")
        window.show_view("callers")
        window.shows("20.0%", within="callee-table")
        window.click("Percentages of the Selection")
        window.shows("66.7%", within="callee-table")
        window.shows(">100%", within="functions")
        window.select("render")
        window.shows("61.5%", within="callee-table")
        window.shows("100% is the selection’s 650 ticks")
        window.click("Percentages of the Selection")
        window.shows("40.0%", within="callee-table")


if __name__ == "__main__":
    runner.main()
