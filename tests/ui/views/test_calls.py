"""Single calls: the histogram, the table of the slowest, and the timeline."""

import runner
from views_case import ViewsCase


class Calls(ViewsCase):
    def test_histogram_and_slowest_calls(self):
        window = self.open_profile("calls")
        window.find(name="histogram-caption", text="lex · 2,000 calls")
        window.find(name="duration-least", text="200 µs")
        window.find(name="duration-most", text="200 ms")
        # 200 µs lies in the bucket from 6 to 7 times 2^15 ns.
        self.assertIn("Calls: 1,999\n", self.thing("histogram", "197 µs – 229 µs").label)
        self.assertRegex(window.find(name="duration-p99").text, r"^2[012]\d µs$")

        window.expect(lambda: window.names("slow-calls"),
                      ["main", "parse", "lex", "emit", "<b>&work"])
        self.assertEqual(window.rows("slow-calls")[2],
                         ["lex", "200 ms", "150 ms", "first 11",
                          "parse ← main ← __libc_start_main ← _start"])
        window.click("Start", within="slow-calls")
        window.expect(lambda: window.names("slow-calls"),
                      ["main", "parse", "lex", "<b>&work", "emit"])
        window.click("Wrappers")
        window.wait(lambda: len(window.names("slow-calls")) == 6, "the wrapper")
        window.click("Selected Only")
        window.expect(lambda: window.names("slow-calls"), ["lex"])
        window.select("parse")
        window.find("No Timed Calls")

    def test_a_profile_without_samples_has_its_calls_on_the_timeline(self):
        window = self.open_profile("calls")
        window.shows("a gap is not idle time")
        window.click("All Calls")
        main, parse, lex, emit, work = (
            self.thing("timeline", name) for name in ("main", "parse", "lex", "emit", "<b>&work"))
        self.assertTrue(main.y < parse.y == emit.y < lex.y < work.y)
        self.assertAlmostEqual(parse.width / main.width, 300 / 965, delta=0.01)
        self.assertAlmostEqual((emit.x - main.x) / main.width, 800 / 965, delta=0.01)

        window.click(parse)
        window.expect(window.selection, "parse")
        window.key("Down")
        self.expect_announced("timeline", "lex\ncompiler.c:200\nDuration: 200 ms")
        window.click("200 ms", within="slow-calls", count=2)
        window.wait(lambda: "emit" not in self.drawn("timeline"), "the zoom")
        self.assertGreater(self.thing("timeline", "lex").width, main.width * 0.85)
        window.click("Show the Whole Run")
        self.thing("timeline", "emit")


if __name__ == "__main__":
    runner.main()
