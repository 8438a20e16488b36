"""The overview answers first: the hot path, the top functions and what was not covered."""

import runner
from views_case import ViewsCase


class Overview(ViewsCase):
    def rows(self, name):
        return [row.label for row in self.window.all(within=name, css="row")]

    def test_hot_path_collapses_wrappers_and_leads_to_the_call_site(self):
        window = self.open_profile("overview")
        steps = ["main, 965 ms, 96.5%, 1 call · 5.0% in itself · compiler.c:12",
                 "parse, 700 ms, 70.0%, 100 calls · 10.0% in itself · compiler.c:127",
                 "lex, 600 ms, 60.0%, 2,000 calls · 60.0% in itself · compiler.c:200"]
        wrappers = "2 steps that pass the time on"
        window.expect(lambda: self.rows("hot-path")[:4], [wrappers, *steps])
        window.find(name="overview-total", text="1.00 s")
        window.click(wrappers)
        window.expect(lambda: [row.split(",")[0] for row in self.rows("hot-path")][:5],
                      ["_start", "__libc_start_main", "main", "parse", "lex"])
        window.click(steps[1])
        self.expect_announced("source-text", "127: → lex · 1,500 calls · 500 ms (50.0%)")
        window.expect(window.selection, "parse")

    def test_a_finding_leads_to_its_evidence(self):
        window = self.open_profile("overview")
        window.click("Durations", within="findings")
        window.find(name="calls")
        window.expect(window.selection, "lex")
        window.show_view("overview")
        window.click("hot-path", button=5, count=6)
        window.expect(lambda: [row.split(",")[0] for row in self.rows("top-functions")],
                      ["lex", "emit", "parse", "main", "<b>&work", "Show More"])

    def test_it_names_what_was_not_measured(self):
        window = self.open_profile("overview")
        window.click("hot-path", button=5, count=30)
        window.shows("“libplain.so” was not counted: it has no hooks", within="trust")
        window.click("Skipped Functions")
        window.click("Coverage", button=5, count=30)
        window.expect(lambda: window.rows("skipped"),
                      [["stray", "", "it has no code"], ["stub", "compiler", "it is too short"]])
        window.click("Modules")
        window.expect(lambda: [row[:3] for row in window.rows("modules")][:1],
                      [["compiler", "22 of 23", "hooks"]])


if __name__ == "__main__":
    runner.main()
