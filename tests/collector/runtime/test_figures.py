"""Memory stays constant, and the figures for single calls, sites and clocks are right."""

import signal

import runner
from recorded import MS, PROGRAMS, SUBJECTS, Recorded


class Memory(Recorded):
    def sizes(self, program, options, kind, count):
        """Kilobytes in the program, bytes in the file, and the profile."""
        output = self.ticktree("record", "-o", "run.ticktree", *options, "--", program, kind,
                               count).stdout
        # A sum has no timeline, which grows up to a bound of its own.
        self.ticktree("merge", "-o", "sum.ticktree", "run.ticktree", "run.ticktree")
        size = (self.folder / "sum.ticktree").stat().st_size
        return int(output), size, self.checked("run.ticktree")

    def assert_constant(self, kind, count, counted, each=1):
        for build, *options in ["hooks"], ["plain"], ["plain", "--time-every-call"]:
            with self.subTest(build=build, options=options):
                program = self.subject("scale.c", build)
                memory, size, few = self.sizes(program, options, kind, count)
                more_memory, more_size, many = self.sizes(program, options, kind, 10 * count)
                self.assertEqual(few.calls[counted], count * each)
                self.assertEqual(many.calls[counted], 10 * count * each)
                self.assertLess(more_memory, memory + 256)
                # More samples find more paths, until they have found them all.
                if not options:
                    continue
                self.assertLess(len(many.report["nodes"]), len(few.report["nodes"]) + 16)
                # The list of slow calls is bounded, but a loaded machine fills it sooner.
                extra_calls = len(many.report["slow_calls"]) - len(few.report["slow_calls"])
                self.assertLessEqual(len(many.report["slow_calls"]), 1000 + len(many.functions))
                self.assertLess(more_size, size + 1024 + 16 * max(extra_calls, 0))

    def test_ten_times_the_calls_take_no_more(self):
        self.assert_constant("calls", 300000, "leaf")

    def test_ten_times_the_threads_take_no_more(self):
        self.assert_constant("threads", 200, "leaf")

    def test_ten_times_the_processes_take_no_more(self):
        self.assert_constant("processes", 80, "leaf")

    def test_mutual_recursion_folds(self):
        self.assert_constant("recursion", 1000, "tangle", each=41)

    def test_processes_share_a_segment_too_small_for_them_all(self):
        profile = self.record(self.subject("scale.c"), "processes", 1500, **self.limited(1000000))
        self.assert_calls(profile, main=1, work=1500)
        self.assertEqual(sum(row["count"] for row in profile.report["processes"]), 1501)
        self.assertEqual(profile.report["warnings"], [])

    def test_a_full_segment_spares_the_program_and_is_reported(self):
        profile = self.record(self.subject("scale.c"), "crowd", 2500, **self.limited(1000000))
        self.assert_warns(profile, "shared memory was full")
        self.assertGreaterEqual(profile.report["info"]["lost"], 2500 - profile.calls["gather"])
        self.assertTrue(1000 < profile.calls["gather"] < 2500, profile.calls)

    def test_beyond_the_cap_counts_stay_exact_and_times_sensible(self):
        for build in "hooks", "plain":
            program = self.subject("paths.c", build)
            whole = self.record(program)
            self.assertIsNone(whole.report["info"]["path_cap"])
            self.assert_calls(whole, bottom=1024, left0=256, right8=1, recurse=21, nap=2)
            for cap in 1, 7, 100:
                with self.subTest(build=build, cap=cap):
                    capped = self.record(program, options=["--max-paths", cap])
                    self.assertEqual(capped.report["info"]["path_cap"], cap)
                    self.assertIn(b"--max-paths", self.ticktree("report", "run.ticktree").stdout)
                    self.assertEqual(capped.calls, whole.calls)
                    self.assertEqual(+capped.edges, +whole.edges)
                    self.assertLessEqual(len(capped.report["nodes"]), cap + len(whole.functions))
                    tree = capped.tree
                    for symbol, naps in ("recurse", 1), ("nap", 2), ("unfinished", 2), ("main", 3):
                        self.assertGreater(tree[symbol], naps * 29 * MS, symbol)
                    parts = tree["left9"] + tree["recurse"] + tree["unfinished"]
                    self.assertLess(parts, tree["main"] * 1.01)

    def test_counts_stay_exact_beyond_the_cap_through_jumps_and_threads(self):
        for name in "jump_forms.c", "coroutine_switcher.c", "fork_forms.c", "tail_calls.c":
            for flags in ["-finstrument-functions"], []:
                with self.subTest(name=name, flags=flags):
                    program = self.compile(PROGRAMS / name, "-pthread", *flags)
                    whole = self.record(program)
                    capped = self.record(program, options=["--max-paths", 2])
                    self.assertEqual(capped.calls, whole.calls)
                    self.assertEqual(+capped.edges, +whole.edges)


class Calls(Recorded):
    rests_on_chance = True

    def test_a_function_has_its_extremes_percentiles_slowest_calls_and_sites(self):
        lines = (SUBJECTS / "durations.c").read_text().splitlines()
        line = {text.split("// ")[1]: number for number, text in enumerate(lines, 1)
                if "; // " in text}
        for build in "hooks", "plain":
            with self.subTest(build):
                profile = self.record(self.subject("durations.c", build))
                report, nap = profile.report, profile.function("nap")
                durations = nap["durations"]
                self.assertEqual(durations["timed"], 100)
                self.assertEqual(sum(row["calls"] for row in durations["histogram"]), 100)
                self.assertTrue(durations["min"] <= durations["median"] < durations["p90"])
                self.assertTrue(1.5 * MS < durations["p90"] < durations["p99"], durations)
                self.assertTrue(80 * MS < durations["p99"] <= durations["max"], durations)
                self.assertTrue(99 * MS < durations["max"] < nap["tree"], durations)

                sites = {row["line"]: row for row in report["sites"]
                         if profile.functions[row["callee"]] is nap}
                self.assertEqual({number: row["calls"] for number, row in sites.items()},
                                 {line["instant"]: 70, line["short"]: 27, line["long"]: 3})
                self.assertGreater(sites[line["short"]]["time"], 53 * MS)
                self.assertGreater(sites[line["long"]]["time"], 299 * MS)
                self.assertAlmostEqual(sum(row["time"] for row in sites.values()), nap["tree"],
                                       delta=10)

                slow = sorted((row for row in report["slow_calls"]
                               if profile.functions[row["function"]] is nap
                               and report["threads"][row["thread"]]["name"] == "sleeper"),
                              key=lambda row: row["start"])
                self.assertEqual([[profile.functions[i]["symbol"] for i in row["path"]]
                                  for row in slow], [["rarely", "nap"]] * 3)
                self.assertGreater(slow[0]["start"], 53 * MS)
                for first, second in zip(slow, slow[1:]):
                    self.assertGreater(first["duration"], 99 * MS)
                    self.assertGreater(second["start"] + MS, first["start"] + first["duration"])

    def test_a_call_that_never_returned_is_marked(self):
        profile = self.record(self.subject("paths.c"))
        [call] = [row for row in profile.report["slow_calls"]
                  if profile.functions[row["function"]]["symbol"] == "last"]
        self.assertTrue(call["unfinished"])
        self.assertGreater(call["duration"], 59 * MS)

    def test_the_wall_clock_counts_waiting_and_the_cpu_clock_does_not(self):
        program = self.subject("durations.c")
        for clock in "wall", "cpu":
            with self.subTest(clock):
                profile = self.record(program, "busy", options=["--clock", clock])
                self.assertEqual(profile.report["info"]["clock"], clock)
                for symbol in "compute", "copy":
                    self.assertGreater(profile.function(symbol)["raw_tree"], 90 * MS)
                if clock == "wall":
                    self.assertGreater(profile.tree["nap"], 299 * MS)
                else:
                    self.assertLess(profile.tree["main"], profile.tree["compute"] / 2)
                threads = {row["name"]: row for row in profile.report["threads"]}
                self.assertGreater(threads["user"]["user"], threads["user"]["system"])
                self.assertGreater(threads["kernel"]["system"], threads["kernel"]["user"])

    def test_cpu_time_is_counted_once_across_exec_and_goes_on_after_a_failed_one(self):
        profile = self.record(self.subject("durations.c"), "exec")
        before, after = (row["user"] + row["system"] for row in profile.report["threads"])
        self.assertGreater(before, 190 * MS)
        self.assertLess(after, before / 2)

    def test_the_child_of_a_vfork_does_not_upset_the_cpu_clock(self):
        profile = self.record(self.subject("durations.c"), "vfork", options=["--clock", "cpu"])
        self.assertEqual(profile.edges["spawn", "leave"], 1)
        self.assertLess(profile.tree["spawn"], profile.tree["compute"] / 2)

    def test_frames_left_without_returning_are_counted_as_repairs(self):
        for name, repairs in ("recursion.c", False), ("coroutines.c", False), ("longjmp.c", True):
            with self.subTest(name):
                program = self.compile(PROGRAMS / name, "-finstrument-functions")
                found = self.record(program).report["info"]["stack_repairs"]
                self.assertTrue(found >= 2000 if repairs else found < 10, found)


class EveryCall(Recorded):
    rests_on_chance = True

    def profiles(self, ending, status=0):
        for build in "hooks", "plain":
            self.ticktree("record", "-o", "run.ticktree", "--time-every-call",
                          self.subject("brief.c", build), ending, status=status)
            yield self.checked("run.ticktree")

    def test_every_call_is_in_the_histogram_and_the_times_agree_with_it(self):
        for profile in self.profiles("end"):
            for symbol, calls in ("light", 20000), ("heavy", 20000), ("spin", 40000):
                function = profile.function(symbol)
                durations = function["durations"]
                self.assertEqual((function["calls"], durations["timed"]), (calls, calls))
                self.assertEqual(sum(row["calls"] for row in durations["histogram"]), calls)
                least = sum(row["calls"] * row["from"] for row in durations["histogram"])
                self.assertTrue(least * 0.8 < function["tree"] < least * 1.6, (least, function))
            medians = [profile.function(name)["durations"]["median"] for name in ("light", "heavy")]
            self.assertLess(*medians)
            self.assertLess(profile.report["total"], profile.report["info"]["elapsed"])

    def test_a_pause_within_a_short_call_is_left_out(self):
        for profile in self.profiles("pause"):
            idles, heavy = (profile.function(name) for name in ("idles_unseen", "heavy"))
            self.assertEqual(idles["calls"], 2000)
            self.assertLess(idles["durations"]["median"], heavy["durations"]["median"])

    def test_a_call_that_is_open_at_a_sudden_death_keeps_its_time(self):
        for profile in self.profiles("hang", status=128 + signal.SIGALRM):
            self.assertGreater(profile.func["hangs"], 150 * MS)
            [call] = [row for row in profile.report["slow_calls"] if row["unfinished"]
                      and profile.functions[row["function"]]["symbol"] == "hangs"]
            self.assertGreater(call["duration"], 150 * MS)


if __name__ == "__main__":
    runner.main()
