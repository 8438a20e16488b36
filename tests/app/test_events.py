"""Running and waiting in report, export and diff, on a session of each version."""

import csv
import gzip
import io
import json

import runner
from fixtures import CommandCase
from harness import TESTS

SAMPLES = TESTS / "data/formats" / "samples"
# main runs for 1 s and waits 0.2 s in write; a second thread waits 1.2 s. A sample is 1 ms.
SAMPLED = SAMPLES / "version-2.ticktree"
OLD = SAMPLES / "version-1-marks.ticktree"
MS = 1_000_000


class EventsCase(CommandCase):
    def json(self, *arguments, **options):
        return json.loads(self.text(*arguments, "--format", "json", **options))

    def figures(self, *options, fields=("calls", "tree", "func")):
        return {f["symbol"]: tuple(f[field] for field in fields)
                for f in self.json("report", SAMPLED, *options)["functions"]}


class Report(EventsCase):
    def test_text_ranks_by_running_with_waiting_beside_it(self):
        rows = self.rows("report", "--columns", "calls,func,error,waiting-tree", SAMPLED)
        self.assertEqual(rows[1], "Total 1.00 s running and 1.40 s waiting in 9 functions, "
                                  "over 3 threads; 1.20 s elapsed")
        self.assertEqual(rows[4:7], ["10 450 ms 45.0% 3.1% - parse",
                                     "6000 300 ms 30.0% 2.8% - compare",
                                     "unknown 100 ms 10.0% 1.9% - qsort"])
        self.assertIn("1 - 0.3% 1.20 s pause", rows)
        self.assertEqual([row for row in rows if "<" in row],
                         ["A dash is a time too short to be sampled (<3 ms)."])

    def test_a_limit_hides_no_sleep(self):
        self.assertIn("1.20 s 85.7% pause ← idle", self.rows("report", "--limit", "1", SAMPLED))

    def test_json_and_csv_are_elapsed_unless_an_event_is_named(self):
        report = self.json("report", SAMPLED)
        self.assertEqual((report["event"], report["total"], report["waiting"]),
                         ("elapsed", 2400 * MS, 1400 * MS))
        self.assertEqual((report["info"]["times"], report["info"]["sampling"]["source"],
                          report["info"]["sampling"]["samples"]), ("samples", "perf", 2400))
        self.assertEqual(self.figures()["emit"], (5, 300 * MS, 100 * MS))
        self.assertEqual(self.figures()["key"], (12003, 0, 0))
        self.assertEqual(self.figures("--event", "running")["emit"], (5, 100 * MS, 100 * MS))
        self.assertEqual(self.figures("--event", "waiting")["emit"], (5, 200 * MS, 0))
        first = next(csv.DictReader(io.StringIO(self.text("report", "-f", "csv", SAMPLED))))
        self.assertEqual((first["name"], first["func"], first["waiting-func"]),
                         ("pause", "1200000000", "1200000000"))

    def test_a_thread_keeps_its_exact_counts(self):
        self.assertEqual(self.figures("--thread", "second", fields=["calls"]),
                         {"idle": (1,), "pause": (1,), "key": (3,)})

    def test_a_counted_caller_has_the_time_that_passed_through_a_library(self):
        rows = self.rows("report", "--function", "compare", SAMPLED)
        self.assertIn("6000 300 ms 30.0% - parse (through other functions)", rows)

    def test_an_event_that_the_profile_lacks_is_refused(self):
        self.assertIn("Choose one of: elapsed, running, waiting",
                      self.refusal("report", "--event", "cycles", SAMPLED))
        for command in ["report"], ["export", "-f", "folded"], ["diff", SAMPLED], \
                ["merge", "-o", "sum.ticktree"]:
            self.assertIn("does not tell running from waiting",
                          self.refusal(*command, OLD, "--event", "waiting"))

    def test_version_1_keeps_its_marks(self):
        functions = {f["symbol"]: f for f in self.json("report", OLD)["functions"]}
        self.assertEqual({symbol: f["flags"] for symbol, f in functions.items()},
                         {"main": ["estimated"], "_Z4worki": ["untimed"],
                          "leaf": ["too-short", "local"]})
        self.assertIsNone(functions["main"]["waiting_tree"])
        self.assertIn("3 unknown unknown unknown unknown ? work(int)", self.rows("report", OLD))


class Export(EventsCase):
    def test_flame_graph_formats_hold_running_time(self):
        result = self.ticktree("export", "-f", "folded", SAMPLED)
        self.assertNotIn(b"pause", result.stdout)
        self.assertIn(b"main;emit 100000000\n", result.stdout)
        self.assertIn(b"running time", result.stderr)
        self.assertEqual(self.text("export", "-f", "folded", "--event", "waiting", SAMPLED),
                         "main;emit;write 200000000\nidle;pause 1200000000\n")
        self.assertIn("emit: 100 ms (10.0%), waiting 200 ms",
                      self.text("export", "-f", "svg", SAMPLED))

    def test_pprof_invents_no_path_counts(self):
        result = self.ticktree("export", "-f", "pprof", SAMPLED)
        self.assertNotIn(b"calls", gzip.decompress(result.stdout))
        self.assertIn(b"call counts", result.stderr)

    def test_a_log_folds_what_was_not_counted(self):
        self.assertIn("parse\t10\t850000000\t550000000\n\t 6000\tcompare\n",
                      self.text("export", "-f", "trace-log", SAMPLED))

    def test_callgrind_counts_no_time_twice(self):
        self.ticktree("export", "-f", "callgrind", "-o", "out", SAMPLED)
        trees = {f["symbol"]: f["tree"] for f in self.json("report", "out")["functions"]}
        self.assertEqual((trees["parse"], trees["compare"]), (850 * MS, 300 * MS))

    def test_callgrind_adds_no_call_for_an_edge_that_only_samples_saw(self):
        self.ticktree("export", "-f", "callgrind", "-o", "out", SAMPLED)
        calls = self.report("out").calls
        self.assertEqual([calls[name] for name in ("compare", "parse", "emit")], [6000, 10, 5])

    def test_a_session_keeps_every_event(self):
        self.ticktree("merge", "--event", "running", "-o", "sum.ticktree", SAMPLED, SAMPLED)
        self.assertEqual(self.json("report", "--event", "waiting", "sum.ticktree")["total"],
                         2800 * MS)


class Diff(EventsCase):
    def test_it_judges_running_time_and_takes_filters(self):
        diff = self.json("diff", "--focus", "emit", SAMPLED, SAMPLED)
        self.assertEqual((diff["event"], diff["total"]["new"], diff["waiting"]["new"]),
                         ("running", 100 * MS, 200 * MS))
        self.assertEqual({f["symbol"] for f in diff["functions"]}, {"emit", "write"})

    def test_a_version_1_baseline_is_compared_by_elapsed_time(self):
        diff = self.json("diff", OLD, SAMPLED)
        self.assertEqual((diff["event"], diff["total"]["new"]), ("elapsed", 2400 * MS))


if __name__ == "__main__":
    runner.main()
