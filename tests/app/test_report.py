"""report, export and merge, on profiles that the tests write down."""

import csv
import gzip
import io
import json
import os
import resource

import runner
from fixtures import CommandCase, flat, trace_log
from harness import TESTS

HOSTILE = ['=cmd|"/c calc"!A1', "+1", "-2", "@SUM(A1)", 'a,"b"', "a;=1+1", "\x1b[2Jclear",
           "unit\x1fseparator", "back\\slash", "turn\u202eround", "byte\udcffs", "größe"]


class Text(CommandCase):
    def test_has_the_classic_columns(self):
        rows = self.rows("report", self.log("a.log", frequency=1000000))
        self.assertEqual(rows[1:8], [
            "Total 10.0 ms in 4 functions",
            "",
            "Calls Tree time % Func time % Per call Tree per call Function",
            "400 4.00 ms 40.0% 4.00 ms 40.0% 10.0 µs 10.0 µs lex",
            "2 7.00 ms 70.0% 3.00 ms 30.0% 1.50 ms 3.50 ms parse",
            "5 2.00 ms 20.0% 2.00 ms 20.0% 400 µs 400 µs emit",
            "1 10.0 ms 100.0% 1.00 ms 10.0% 1.00 ms 10.0 ms main",
        ])

    def test_ticks_become_seconds_only_at_a_known_frequency(self):
        for frequency in None, 3579545:
            self.log("a.log", frequency=frequency)
            self.assertIn("Total 10.0 k ticks in 4 functions", self.rows("report", "a.log"))
            self.assertIn("Total 5.00 µs in 4 functions",
                          self.rows("report", "--ticks-per-second", "2e9", "a.log"))

    def test_lists_callers_and_callees(self):
        rows = self.rows("report", "--function", "parse", self.log("a.log", frequency=1000))
        self.assertIn("Tree time 7.00 s (70.0%)", rows)
        self.assertEqual(rows[rows.index("Callers") + 1:][:2],
                         ["Calls Estimated time % Function", "2 7.00 s 70.0% main"])
        self.assertEqual(rows[rows.index("Callees") + 2], "400 4.00 s 40.0% lex")
        self.assertIn("nowhere", self.refusal("report", "--function", "nowhere", "a.log"))

    def test_indents_the_call_tree_and_says_that_it_is_estimated(self):
        lines = self.text("report", "--show", "tree", self.log("a.log")).splitlines()
        first = lines.index("Call tree, estimated from counts") + 1
        start = lines[first].index("Function")
        self.assertEqual([line[start:] for line in lines[first + 1:first + 5]],
                         ["main", "  parse", "    lex", "  emit"])
        pruned = self.text("report", "--show", "tree", "--min-percent", "30", "a.log")
        self.assertNotIn("emit", pruned)
        self.assertIn("less than 30.0% are left out", pruned)

    def test_a_deep_chain_takes_space_in_proportion(self):
        count = 20000
        blocks = [b"-" * 18 + b"\n" + (b"\t    1\tf%d\n" % (i - 1) if i else b"")
                  + b"f%d\t%d\t%d\t1\n" % (i, min(i, 1), count - i)
                  + (b"\t    1\tf%d\n" % (i + 1) if i + 1 < count else b"") for i in range(count)]
        (self.folder / "deep.log").write_bytes(b"".join(blocks))
        text = self.text("report", "--show", "tree,hot-path", "--min-percent", "0", "deep.log")
        self.assertIn("[19999] f19999", text)
        self.assertLess(len(text), 2 * 200 * count)

    def test_marks_figures_that_contradict_each_other(self):
        rows = self.rows("report", self.log("a.log", {"exits": (0, 10, 50, {})}))
        self.assertTrue(any(row.endswith(" ! exits") for row in rows), rows)
        self.assertTrue(any(row.startswith("! suspect:") for row in rows), rows)

    def test_a_call_that_began_before_the_profile_is_ongoing(self):
        (self.folder / "dump").write_text("# callgrind format\ncreator: callgrind-3.19.0\n"
                                          "events: Ir\n"
                                          "fn=main\ncfn=loop\ncalls=0 1\n1 9\nfn=loop\n1 9\n")
        self.assertIn("ongoing loop", self.rows("report", "-c", "calls", "dump"))
        self.assertEqual(self.report("dump").function("loop")["calls"], 0)

    def test_says_what_the_limit_left_out(self):
        rows = self.rows("report", "-n", "1", "-c", "calls", self.log("a.log"))
        self.assertEqual(rows[3:6],
                         ["Calls Function", "400 lex", "3 more are left out by --limit."])

    def test_a_number_may_touch_its_option(self):
        self.assertEqual(self.text("report", self.log("a.log"), "-n1"),
                         self.text("report", "-n", "1", "a.log"))
        self.ticktree("merge", "-ao", "-n1", "a.log")
        self.assertEqual(self.report("./-n1").calls["lex"], 400)

    def test_long_names_are_shortened_unless_they_would_look_alike(self):
        arguments = "RKSt6vectorIiSaIiEERKSt6vectorIlSaIlEE"
        symbols = [f"_ZN3geo4area{'E' + arguments}", f"_ZN3geo4load{'E' + arguments}",
                   f"_ZN3geo4load{'E' + arguments}i", "_ZN3geo4sizeEi"]
        self.log("a.log", flat(**{symbol: 9 - i for i, symbol in enumerate(symbols)}))
        names = [row.split(" ", 1)[1] for row in self.rows("report", "-c", "calls", "a.log")
                 if "geo::" in row]
        self.assertEqual(names,
                         ["geo::area", "geo::load(…)", "geo::load(…, int)", "geo::size(int)"])
        for command in ["report", "--show", "tree"], ["diff", "a.log"]:
            self.assertNotIn("vector", self.text(*command, "a.log"))
            self.assertIn("geo::area(std::vector", self.text(*command, "--full-names", "a.log"))
        self.assertIn("include: geo::load\n", self.refusal("report", "--function", "load", "a.log"))

    def test_a_sum_does_not_pass_for_its_first_input(self):
        self.assertEqual(self.rows("report", *map(self.log, "abc"))[0], "a, …")

    def test_help_takes_a_command(self):
        self.assertEqual(self.text("help", "report"), self.text("report", "--help"))

    def test_names_cannot_steer_the_terminal(self):
        text = self.text("report", "--show", "functions,tree",
                         self.log("a.log", flat(**dict.fromkeys(HOSTILE, 1))))
        self.assertIn("\\x1b[2Jclear", text)
        self.assertIn("größe", text)
        self.assertEqual({c for c in text if not c.isprintable()}, {"\n"})


class Csv(CommandCase):
    def table(self, *arguments, **dialect):
        text = self.text("report", "--format", "csv", *arguments)
        return list(csv.DictReader(io.StringIO(text), **dialect))

    def names(self, *arguments):
        return [row["name"] for row in self.table(*arguments, "a.log")]

    def test_has_exact_figures_and_blanks_for_unknown(self):
        row = self.table(self.log("a.log"))[1]
        self.assertEqual([row[key] for key in "name calls tree func per-call unit".split()],
                         ["parse", "2", "7000", "3000", "1500", "ticks"])
        self.assertEqual(row["median"], "")

    def test_sorts_by_each_key(self):
        self.log("a.log")
        for key, order in [("func", "lex parse emit main"), ("tree", "main parse lex emit"),
                           ("calls", "lex emit parse main"), ("per-call", "parse main emit lex"),
                           ("name", "emit lex main parse"), ("self", "lex parse emit main"),
                           ("total", "main parse lex emit")]:
            self.assertEqual(self.names("--sort", key), order.split())
            self.assertEqual(self.names("--sort", key, "--reverse"), order.split()[::-1])
        self.assertEqual(self.names("--search", "A"), ["parse", "main"])

    def test_hostile_names_stay_text_on_one_line(self):
        self.log("a.log", flat(**dict.fromkeys(HOSTILE, 1)))
        text = self.text("report", "--format", "csv", "a.log")
        self.assertEqual(len(text.splitlines()), len(HOSTILE) + 1)
        self.assertLessEqual({"'" + HOSTILE[0], "'+1", "'-2", "'@SUM(A1)", 'a,"b"', "größe"},
                             set(self.names()))
        for delimiter in ",;":
            for row in csv.reader(io.StringIO(text), delimiter=delimiter):
                self.assertEqual([cell for cell in row if cell.startswith(tuple("=+-@"))], [])

    def test_filters(self):
        self.log("a.log")

        def times(*arguments):
            return {row["name"]: int(row["func"]) for row in self.table(*arguments, "a.log")}

        self.assertEqual(times("--focus", "parse"), {"parse": 3000, "lex": 4000})
        self.assertEqual(times("--fold", "lex", "--fold", "em*"), {"parse": 7000, "main": 3000})
        self.assertIn("nowhere", self.refusal("report", "--focus", "nowhere", "a.log"))

    def test_filtering_twice_warns_once(self):
        self.ticktree("export", "-f", "ticktree", "-o", "part", "--module", "*",
                      TESTS / "data/formats/samples/work.perf")
        warnings = self.report("--module", "*", "part").report["warnings"]
        self.assertEqual(sum("other modules" in warning for warning in warnings), 1)


class Modules(CommandCase):
    def test_a_library_that_no_sample_hit_may_be_folded(self):
        self.ticktree("export", "-o", "own.ticktree", "--fold-module", "libz*",
                      TESTS / "data/formats/samples/work.perf")
        modules = self.report("own.ticktree").report["modules"]
        self.assertTrue(any("libz" in module["path"] for module in modules))
        self.assertEqual(self.report("--fold-module", "libz*", "own.ticktree").func,
                         self.report("own.ticktree").func)
        self.assertIn("no call or sample",
                      self.refusal("report", "--module", "libz*", "own.ticktree"))


class Json(CommandCase):
    def test_edges_follow_the_functions_in_any_order(self):
        self.log("a.log")
        for key in "func", "name", "calls":
            profile = self.report("--sort", key, "a.log")
            self.assertEqual(profile.edges,
                             {("main", "parse"): 2, ("main", "emit"): 5, ("parse", "lex"): 400})

    def test_unknown_is_null(self):
        profile = self.report(self.log("a.log"))
        self.assertEqual([profile.report[key] for key in ("unit", "ticks_per_second", "total")],
                         ["ticks", None, 10000])
        lex = profile.function("lex")
        self.assertEqual([lex[key] for key in ("calls", "tree", "func", "library")],
                         [400, 4000, 4000, False])
        for key in "raw_func", "file", "line", "module", "durations", "spread", "error":
            self.assertIsNone(lex[key], key)
        self.assertIsNone(profile.report["edges"][0]["time"])

    def test_hostile_names_come_back_as_they_were(self):
        profile = self.report(self.log("a.log", flat(**dict.fromkeys(HOSTILE, 1))))
        self.assertEqual(set(profile.func), {name.replace("\udcff", "\ufffd") for name in HOSTILE})


class Merge(CommandCase):
    def test_keeps_the_imbalance_between_inputs(self):
        logs = [self.log(f"{time}.log", flat(solve=time)) for time in (100, 200, 600)]
        self.ticktree("merge", "-o", "first.ticktree", *logs[:2])
        self.ticktree("merge", "-o", "all.ticktree", "first.ticktree", logs[2])
        for inputs in ["all.ticktree"], logs:
            spread = self.report(*inputs).function("solve")["spread"]["func"]
            self.assertEqual([spread[key] for key in ("min", "mean", "max")], [100, 300, 600])
            self.assertAlmostEqual(spread["stddev"], 70000 ** 0.5)
        self.assertIn("100 ticks 300 ticks 600 ticks solve", " ".join(self.rows("report", *logs)))

    def test_a_warning_names_the_first_file_that_had_it(self):
        logs = self.log("a"), *(self.log(name, frequency=3579545) for name in "bc")
        [warning] = self.report(*logs).report["warnings"]
        self.assertRegex(warning, r"^b: .*3579545")

    def test_streams_more_files_than_it_may_open(self):
        logs = [self.log(f"{i}.log") for i in range(1000)]
        self.ticktree("merge", "-o", "all.ticktree", *logs,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
        self.assertEqual(self.report("all.ticktree").calls["lex"], 400000)

    def test_refuses_mixed_units_and_keeps_the_output(self):
        earlier = (self.folder / self.log("out")).read_bytes()
        logs = self.log("known.log", frequency=1000), self.log("unknown.log")
        message = self.refusal("merge", "-o", "out", *logs)
        for word in "known.log", "unknown.log", "--ticks-per-second":
            self.assertIn(word, message)
        self.assertEqual((self.folder / "out").read_bytes(), earlier)
        self.ticktree("merge", "-o", "out", "--ticks-per-second", "1000", *logs)
        self.assertEqual(self.report("out").report["total"], 20000)

    def test_a_gzipped_session_stays_a_session_when_it_is_added_to(self):
        session = self.ticktree("merge", "-o", "-", self.log("a.log")).stdout
        (self.folder / "sum").write_bytes(gzip.compress(session))
        self.ticktree("merge", "--append", "-o", "sum", "a.log")
        self.assertEqual(self.report("sum").report["info"]["runs"], 2)

    def test_appends_that_end_together_lose_nothing(self):
        self.log("a.log")
        for output in "sum.log", "sum.ticktree":
            merges = [self.start("merge", "--append", "-o", output, "a.log") for _ in range(12)]
            self.assertEqual([merge.wait(100) for merge in merges], [0] * 12)
            self.assertEqual(self.report(output).calls["lex"], 4800)
        self.assertTrue((self.folder / "sum.log").read_bytes().startswith(b"-" * 18))
        self.assertEqual(sorted(os.listdir(self.folder)), ["a.log", "sum.log", "sum.ticktree"])


class Surroundings(CommandCase):
    def test_a_dash_is_a_standard_stream(self):
        log = trace_log(flat(only=7))
        session = self.ticktree("merge", "-o", "-", "-", input=log).stdout
        self.assertEqual(self.text("export", "--format", "trace-def", "-", input=session),
                         "\nFUNCTIONS\n\tonly\n")

    def test_paths_keep_their_bytes_in_any_locale(self):
        source, target = self.log("a b \udcff é.log"), b"out \xfe.ticktree"
        for locale in "C", "C.UTF-8":
            environment = os.environ | {"LC_ALL": locale}
            self.ticktree("merge", "-o", target, source, env=environment)
            self.assertIn("lex", self.text("report", target, env=environment))
            self.assertIn("gone ", self.refusal("report", b"gone \xff", env=environment))

    def test_a_decimal_comma_changes_only_text_for_people(self):
        self.execute("localedef", "-i", "de_DE", "-f", "UTF-8", self.folder / "de_DE.UTF-8")
        comma = os.environ | {"LOCPATH": str(self.folder), "LC_ALL": "de_DE.UTF-8"}
        logs = self.log("a.log", flat(f=1001), 1000), self.log("b.log", flat(f=2000), 1000)
        self.assertIn("3,00 s", self.text("report", *logs, env=comma))
        (self.folder / "a.log").write_bytes(b"------------------\ngarbled\n"
                                            + (self.folder / "a.log").read_bytes())
        self.assertNotEqual(self.report("a.log").report["warnings"], [])
        for command in (["report", "--format", "csv"], ["report", "--format", "json"],
                        ["diff", "--format", "json", "--fail-above", "100.5"]):
            self.assertEqual(self.text(*command, *logs, env=comma), self.text(*command, *logs))
        self.assertEqual(json.loads(self.text(*command, *logs, env=comma))["fail_above"], 100.5)

    def test_a_full_disk_is_an_error_and_leaves_the_old_file(self):
        self.log("a.log")
        with open("/dev/full", "wb") as full:
            for arguments in ["report"], ["export", "--format", "trace-log"]:
                process = self.start(*arguments, "a.log", stdout=full)
                self.assertIn(b"No space left", process.communicate()[1])
                self.assertEqual(process.returncode, 2)
        (self.folder / "out").write_text("earlier")
        self.assertIn("too large", self.refusal(
            "export", "--format", "trace-log", "-o", "out", "a.log",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))))
        self.assertEqual((self.folder / "out").read_text(), "earlier")
        self.assertEqual(sorted(os.listdir(self.folder)), ["a.log", "out"])

    def test_misuse_names_the_fault(self):
        self.log("a.log")
        for arguments, word in [
            ("reprot a.log", "neither a command nor a file"), ("report", "missing"),
            ("report --bogus a.log", "--bogus"), ("report --format xml a.log", "text, csv, json"),
            ("report --sort size a.log", "per-call"), ("report --limit 0 a.log", "--limit"),
            ("report --show all a.log", "hot-path"), ("report -f json -n 3 a.log", "--limit"),
            ("report --ticks-per-second nan a.log", "--ticks-per-second"),
            ("report --ticks-per-second 0 a.log", "--ticks-per-second"),
            ("export a.log", "--format"), ("export --format gif a.log", "trace-def"),
            ("export --format trace-log --order classic a.log", "--order"), ("merge a.log", "-o"),
            ("export -f svg -o no/folder gone", "no/folder"), ("merge -o no/way gone", "no/way"),
            ("diff a.log", "two profiles"), ("diff a.log a.log a.log", "too many"),
            ("diff --fail-above five a.log a.log", "--fail-above"), ("attach me", "process id"),
            ("attach --duration 0 1", "--duration"), ("clocks now", "too many"),
        ]:
            with self.subTest(arguments):
                self.assertIn(word, self.refusal(*arguments.split()))


class Diff(CommandCase):
    def runs(self, name, *times):
        logs = [self.log(f"{name}{i}.log", flat(hot=time, rest=8000 - 7 * i))
                for i, time in enumerate(times)]
        self.ticktree("merge", "-o", name, *logs)
        return name

    def diff(self, *arguments, status=0):
        report = json.loads(self.text("diff", "--format", "json", *arguments, status=status))
        return report, {function["symbol"]: function for function in report["functions"]}

    def test_self_and_total_sort_as_func_and_tree(self):
        old, new = self.log("old.log", flat(other=1)), self.log("new.log")
        for word, order in ("self", "lex parse emit main"), ("total", "main parse lex emit"):
            self.assertEqual(list(self.diff("--sort", word, old, new)[1])[:4], order.split())

    def test_shows_changed_new_and_vanished_functions(self):
        logs = (self.log("old.log", flat(hot=200, gone=30, same=5)),
                self.log("new.log", flat(hot=300, fresh=10, same=5)))
        report, functions = self.diff(*logs)
        self.assertEqual([(name, row["status"]) for name, row in functions.items()],
                         [("hot", "both"), ("gone", "vanished"), ("fresh", "new"),
                          ("same", "both")])
        self.assertEqual(functions["hot"]["func"],
                         {"old": 200, "new": 300, "percent": 50, "verdict": "real"})
        self.assertIn("--repeat", report["warnings"][0])
        rows = self.rows("diff", *logs)
        self.assertIn("200 ticks 300 ticks +100 ticks +50.0% real +100 ticks +50.0% real hot", rows)
        self.assertTrue(any(row.endswith("vanished gone") for row in rows), rows)

    def test_fails_only_for_a_real_slowdown_above_the_threshold(self):
        old = self.runs("old", 2000, 2010, 1990, 2005, 1995)
        slower = self.runs("slower", 2200, 2210, 2190, 2205, 2195, 2200)
        erratic = self.runs("erratic", 1500, 3000, 1700, 2900, 1900)
        report, functions = self.diff("--fail-above", "5", old, slower, status=1)
        self.assertTrue(report["regression"])
        self.assertEqual(functions["hot"]["func"],
                         {"old": 2000, "new": 2200, "percent": 10, "verdict": "real"})
        self.assertEqual([name for name, row in functions.items() if row["regression"]], ["hot"])
        self.assertRegex(self.text("diff", "--fail-above", "5%", old, slower, status=1),
                         r"Regression.*\n.*\n.*\+10\.0% +hot\n")
        self.diff("--fail-above", "15", old, slower)
        self.diff("--fail-above", "5", slower, old)
        self.diff("--fail-above", "0", old, old)
        self.diff(old, slower)
        report, functions = self.diff("--fail-above", "5", old, erratic)
        self.assertEqual(functions["hot"]["func"]["verdict"], "noise")
        self.assertIn("can hide real changes", " ".join(report["warnings"]))

    def test_the_gate_lists_only_what_is_slower(self):
        old = self.log("old", {"outer": (0, 1000, 800, {"inner": 1}), "inner": (1, 200, 200, {})})
        new = self.log("new", {"outer": (0, 3000, 100, {"inner": 1}), "inner": (1, 2900, 2900, {})})
        gate = self.text("diff", "--fail-above", "5", old, new, status=1).partition("Regression")[2]
        self.assertRegex(gate, r"\n +\+200\.0% +outer\n")
        self.assertNotIn("-", gate)

    def test_a_gate_with_nothing_to_compare_is_an_error(self):
        for old, new, word in (flat(a=5), flat(b=5), "in common"), (flat(a=0), flat(a=0), "time"):
            logs = self.log("old", old), self.log("new", new)
            self.assertIn(word, self.refusal("diff", "--fail-above", "5", *logs))
            self.diff(*logs)

    def test_compares_timers_of_known_frequencies_and_no_others(self):
        slow, fast = self.log("slow.log", flat(f=10), 1000), self.log("fast.log", flat(f=20), 2000)
        self.assertEqual(self.diff(slow, fast)[0]["total"]["verdict"], "same")
        self.assertIn("units differ", self.refusal("diff", slow, self.log("unknown.log")))


if __name__ == "__main__":
    runner.main()
