"""Inlined functions, lines and instructions, from a recording to each kind of output."""

import os
import re

import runner
from lines_case import LinesCase, by_line, line_of

LIGHT = line_of("helper.h", "light")
HEAVY, DEEP, LEAF, WRAPPER, NEAR, FAR, HOST = (
    line_of("inlined.c", mark) for mark in "heavy deep leaf wrapper near far host".split())
SELF = {LIGHT: 10, HEAVY: 40, DEEP: 30, LEAF: 20}
INLINED = {"light", "heavy", "wrapper", "near", "far"}
ROUNDS = 4000


def inlined_names(profile):
    return {row["name"] for row in profile.functions if "inlined" in row["flags"]}


class Lines(LinesCase):
    def record_inlined(self, *flags, **options):
        self.record(self.build("inlined.c", *flags, **options), ROUNDS)

    def check_inlined(self, profile):
        self.assertLessEqual(INLINED, inlined_names(profile))
        whole = profile.tree["host"]
        self.assert_shares(profile.func, whole, {"light": 10, "heavy": 40})
        self.assert_shares(profile.tree, whole, {"wrapper": 40, "near": 20, "far": 30})
        self.assert_shares(by_line(profile, "func"), whole, SELF)

    def test_inlined_functions_are_rows_only_on_request_and_keep_every_count(self):
        self.record_inlined()
        plain, inlined = self.running(), self.running("--inline")
        self.assertEqual(inlined_names(plain), set())
        self.assert_shares(by_line(plain, "func"), plain.tree["host"], SELF)
        self.assert_shares(by_line(plain, "tree"), plain.tree["host"], {HOST: 50, WRAPPER: 40})
        self.check_inlined(inlined)
        self.assertEqual(inlined.report["total"], plain.report["total"])
        self.assertEqual(+inlined.calls, +plain.calls)
        self.assertEqual([inlined.function(name)["calls"] for name in INLINED], [None] * 5)
        self.assertEqual([inlined.edges[caller, "leaf"] for caller in ("near", "far", "host")],
                         [2 * ROUNDS, ROUNDS, 0])
        sites = {(inlined.functions[site["caller"]]["name"], site["line"]): site["calls"]
                 for site in inlined.report["sites"]}
        self.assertEqual((sites["near", NEAR[1]], sites["far", FAR[1]]), (ROUNDS, ROUNDS))

        # What lies below a shared callee belongs to the right inlined caller.
        self.assertEqual(self.running("--inline", "--focus", "near").func["deep"], 0)
        far = self.running("--inline", "--focus", "far")
        self.assertEqual(far.func["deep"], inlined.func["deep"])
        self.assertEqual(by_line(far, "func")[HEAVY], 0)
        folded = self.running("--fold", "deep", "--fold", "leaf")
        self.assert_shares(by_line(folded, "func"), folded.tree["host"], {FAR: 30})

        self.assert_row(self.text("report", "run.ticktree"), r" i +heavy$")
        self.assertNotIn("heavy", self.text("report", "--no-inline", "run.ticktree"))
        self.assertNotIn("heavy", self.text("report", "--format", "csv", "run.ticktree"))
        self.assertNotIn("heavy", self.text("export", "-f", "symbol-order", "--inline",
                                            "run.ticktree"))
        self.ticktree("report", "--inline", "--no-inline", "run.ticktree", status=2)

        middle = plain.report["info"]["elapsed"] / 2e9
        halves = [self.running("--inline", option, middle) for option in ("--to", "--from")]
        for half in halves:
            self.assertLess(0, half.func["heavy"])
        self.assertAlmostEqual(sum(by_line(half, "func")[HEAVY] for half in halves),
                               by_line(inlined, "func")[HEAVY], delta=10000)
        self.assertEqual(sum(half.edges["near", "leaf"] for half in halves), 2 * ROUNDS)
        both = self.running("--inline", "run.ticktree")
        self.assertEqual(by_line(both, "func")[HEAVY], 2 * by_line(inlined, "func")[HEAVY])

    def test_other_kinds_of_debug_information(self):
        for compiler, *flags in (("clang",), ("clang", "-gsplit-dwarf", "-ffunction-sections"),
                                 ("gcc", "-gsplit-dwarf"), ("gcc", "-flto", "-gdwarf-4", "-gz")):
            with self.subTest(compiler=compiler, flags=flags):
                self.record_inlined(*flags, compiler=compiler)
                self.check_inlined(self.running("--inline"))

    def test_a_short_run_keeps_the_times_of_its_timers_and_gains_lines(self):
        self.record(self.build("inlined.c"), 300, "no ticks", options=["--rate", "10000"])
        plain, inlined = self.running(), self.running("--inline")
        self.assertEqual(plain.report["info"]["times"], "timers")
        self.assertEqual(inlined.report["total"], plain.report["total"])
        self.assertEqual((inlined.calls["leaf"], inlined.edges["far", "leaf"]), (900, 300))
        self.assertGreater(inlined.func["heavy"], inlined.func["light"])
        self.assertLessEqual(by_line(plain, "func")[DEEP], plain.func["deep"])
        self.assertGreater(by_line(plain, "func")[DEEP], 0.9 * plain.func["deep"])

    def test_exports_carry_lines_and_inlined_functions(self):
        self.record_inlined()
        original = self.running("--inline")
        for name in "pprof", "callgrind", "ticktree":
            with self.subTest(name):
                self.ticktree("export", "-f", name, "-o", name, "--inline", "--event", "running",
                              "run.ticktree")
                event = ["--event", "running"] if name == "ticktree" else []
                copy = self.report(*event, name)
                self.assertLessEqual(INLINED, inlined_names(copy))
                self.assertIsNone(copy.function("heavy")["calls"])
                for line in SELF:
                    self.assertEqual(by_line(copy, "func")[line], by_line(original, "func")[line])
                self.assertEqual(inlined_names(self.report("--no-inline", name)), set())
        top = self.execute("go", "tool", "pprof", "-symbolize=none", "-top", "-lines", "pprof",
                           env=os.environ | {"HOME": str(self.folder)}).stdout.decode()
        self.assert_row(top, rf"heavy \S*inlined.c:{HEAVY[1]} \(inline\)")
        self.ticktree("export", "-f", "callgrind", "-o", "plain", "run.ticktree")
        for name in "ticktree", "pprof":  # Lines without paths, beside the filter's estimated ones.
            self.ticktree("export", "-f", name, "-o", f"folded.{name}", "--fold", "deep", "plain")
            self.assertGreater(self.report(f"folded.{name}").func["leaf"], 0)
        annotated = self.execute("callgrind_annotate", "plain").stdout.decode()
        self.assert_row(annotated, r"^ *[\d,]{7,} .*SPIN\(x, 10000\) // light")
        self.assertIn("host;wrapper (inlined);heavy (inlined) ",
                      self.text("export", "-f", "folded", "run.ticktree"))

    def test_annotate_shows_only_what_still_matches(self):
        self.record_inlined()
        text = self.text("annotate", "host", "run.ticktree")
        self.assert_row(text, rf"ms +\d+\.\d% +{HEAVY[1]} +SPIN\(x, 40000\)")
        self.assert_row(text, rf"ms +\d+\.\d% +{LIGHT[1]} +SPIN\(x, 10000\)")
        self.assert_row(text, rf"% +4,?000 +{FAR[1]} +return leaf")
        self.assert_row(text, r"┌─*> ")
        # The patch has changed the targets of the calls in memory.
        listing = self.execute("objdump", "--disassemble=host", "inlined").stdout.decode()
        calls = re.findall(r"^ *(\w+):.*\tcall +(\w+) <leaf>", listing, re.M)
        self.assertEqual(len(calls), 3)
        for address, target in calls:
            self.assert_row(text, rf"4,?000 +{address} .* call 0x{target} +→ leaf$")
        alone = self.text("annotate", "light", "--context", "100", "run.ticktree")
        self.assertIn("light (inlined)", alone)
        self.assertNotIn("call ", alone)
        self.assertIn(b"No function", self.ticktree("annotate", "nope", "run.ticktree",
                                                    status=2).stderr)

        moved = (self.folder / "src").rename(self.folder / "else where")
        (moved / "inlined.c").touch()
        self.assertIn("not there", self.text("annotate", "host", "run.ticktree"))
        text = self.text("annotate", "host", "--source-dir", moved, "run.ticktree")
        self.assertIn("SPIN(x, 40000)", text)
        self.assertNotIn("newer", text)

        self.build("inlined.c", "-O1")
        source = self.folder / "src" / "inlined.c"
        source.write_text("\n" + source.read_text())
        text = self.text("annotate", "host", "run.ticktree")
        self.assertIn("has changed since", text)
        self.assertIn("is not the build that was recorded", text)
        self.assertNotIn("SPIN(x, 40000)", text)
        self.assert_row(text, rf"ms +\d+\.\d% +{HEAVY[1]}$")
        self.check_inlined(self.running("--inline"))

    def test_the_standard_library_stays_in_the_lines_that_call_it(self):
        self.record(self.build("library.cpp", "-fno-optimize-sibling-calls"))
        usual = self.text("report", "--full-names", "run.ticktree")
        self.assert_row(usual, r" i +order::\{lambda:\d+\}::operator\(\)")
        self.assertNotRegex(usual, r" i +(\w+ )?(std|__gnu_cxx)::")
        whole = self.running("--inline")
        self.assertTrue([name for name in inlined_names(whole) if "std::" in name])
        [descend] = [row for row in whole.functions if "descend" in row["name"]]
        visit = whole.function("(anonymous namespace)::visit")
        self.assertEqual((descend["calls"], visit["tree"]), (22, descend["tree"]))

        mine = self.running("--only-my-code")
        self.assertEqual([row["name"] for row in mine.functions
                          if re.match(r"(void )?std::|mem|operator", row["name"])], [])
        [order] = [row for row in mine.functions if row["name"].startswith("order(")]
        self.assertEqual(order["func"], order["tree"])
        self.assertEqual(mine.report["total"], whole.report["total"])
        self.assertGreater(by_line(mine, "tree")[line_of("library.cpp", "sort")],
                           0.95 * order["tree"])


if __name__ == "__main__":
    runner.main()
