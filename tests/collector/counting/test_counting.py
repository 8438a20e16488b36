"""Counts stay exact once the timers have given up on a call site, and the timers keep the rest."""

import shlex
import signal
from collections import Counter

import runner
from harness import BUILD, BUILDS, TESTS, Case

PROGRAMS = TESTS / "collector/counting" / "programs"
HOT, MS = 1000000, 1000000


class Counting(Case):
    def build(self, source, *flags, **keywords):
        return self.compile(PROGRAMS / source, "-pthread", *flags, **keywords)

    def counted(self, *command, options=(), **keywords):
        """Records a command whose times must come from samples. Returns its output too."""
        output = self.ticktree("record", "-o", "run.ticktree", *options, "--", *command,
                               **keywords).stdout
        profile = self.report("run.ticktree")
        self.assertEqual(profile.report["info"]["times"], "samples")
        return profile, output.split()

    def edges_into(self, profile, callee):
        return {caller: calls for (caller, to), calls in profile.edges.items()
                if to == callee and calls}


class Counts(Counting):
    def test_a_tail_jump_of_any_kind_names_its_own_function(self):
        for compiler, *flags in (["gcc"], ["gcc", "-fno-plt", "-fcf-protection"],
                                 ["clang", "-no-pie", "-fno-pie"]):
            with self.subTest(compiler=compiler, flags=flags):
                program = self.build("jumps.c", *flags, compiler=compiler)
                profile, output = self.counted(program)
                self.assertEqual(output, self.execute(program).stdout.split())
                self.assertEqual(profile.report["warnings"], [])
                half = HOT // 2
                for callee, callers in {
                    "odd": {"by_pointer": HOT, "after_a_frame": half, "alternate": half,
                            "bare_jump": HOT},
                    "even": {"by_pointer": half, "after_a_frame": half, "bare_jump": 2 * HOT},
                    "by_pointer": {"direct": HOT, "alternate": half},
                    "nearby": {"short_jump": HOT, "short_branch": half, "long_branch": half},
                    "strlen": {"length": HOT},
                    "sees_its_caller": {"hands_on": HOT},
                }.items():
                    self.assertEqual(self.edges_into(profile, callee), callers, callee)

    def test_a_frequent_direct_call_is_counted_by_its_stub_alone(self):
        for options in [], ["--include-module", "*"]:
            profile, [calls] = self.counted(self.build("tasks.c"), "slots", options=options)
            self.assert_calls(profile, leaf=10 * HOT)
            self.assertGreater(int(calls), 9 * HOT, options)

    def test_a_fault_in_a_stubs_copy_is_seen_where_it_would_be_alone(self):
        program = self.build("faults.c")
        profile, output = self.counted(program)
        self.assertEqual(output, [b"1000", b"1"])
        self.assert_calls(profile, load=HOT + 1000)

    def test_a_site_that_has_rested_stays_exact(self):
        profile, _ = self.counted(self.build("tasks.c"), "long")
        self.assert_calls(profile, leaf=300 * HOT)

    def test_each_thread_has_its_own_counts(self):
        for build in "plain", "hooks":
            profile, _ = self.counted(self.build("tasks.c", *BUILDS[build]), "threads")
            self.assertEqual(self.edges_into(profile, "leaf"), {"repeat": 19 * HOT}, build)
            calls = Counter(self.report("--thread", row["tid"], "run.ticktree").calls["leaf"]
                            for row in profile.report["threads"])
            self.assertEqual(calls, {3 * HOT: 1, HOT: 16}, build)

    def test_a_child_leaves_its_parents_counters_alone_however_it_is_made(self):
        profile, _ = self.counted(self.build("tasks.c"), "children")
        self.assertEqual(self.edges_into(profile, "leaf"),
                         {"repeat": 61 * HOT, "by_instruction": 2})
        parent = self.report("--process", profile.report["processes"][0]["pid"], "run.ticktree")
        self.assertEqual(parent.calls["leaf"], 31 * HOT + 1)

    def test_a_child_with_hooks_knows_its_callers_after_its_parent_has_ended(self):
        profile, _ = self.counted(self.build("tasks.c", *BUILDS["hooks"]), "orphan")
        self.assertEqual(self.edges_into(profile, "leaf"), {"repeat": HOT, "orphan": 1})

    def test_a_signal_handler_may_interrupt_the_site_that_it_uses(self):
        for build in "plain", "hooks":
            profile, [handled] = self.counted(self.build("tasks.c", *BUILDS[build]), "signals")
            self.assert_calls(profile, leaf=30 * HOT + 50000 * int(handled), on_alarm=int(handled))

    def test_a_program_that_is_killed_has_every_call(self):
        profile, _ = self.counted(self.build("tasks.c"), "killed", status=128 + signal.SIGKILL)
        self.assert_calls(profile, leaf=HOT + 234567)

    def test_a_call_from_uncounted_code_has_its_true_caller_or_none(self):
        profile, [comparisons] = self.counted(self.build("callbacks.c"),
                                              options=["--exclude", "left_out"])
        self.assertEqual(self.edges_into(profile, "compare"), {"qsort": int(comparisons)})
        self.assert_calls(profile, leaf=3 * HOT, left_out=0)
        callers = self.edges_into(profile, "leaf")
        self.assertLessEqual(set(callers), {"first", "second"})
        self.assertLessEqual(callers.get("first", 0), HOT)
        self.assertLessEqual(callers.get("second", 0), 2 * HOT)

    def test_calls_between_modules_go_where_the_loader_binds_them(self):
        for flags in [], ["-fno-plt"]:
            with self.subTest(flags):
                for name, *more in ["libsmall.so"], ["large.so", "-DLARGE"]:
                    self.build("library.c", "-shared", "-fPIC", *flags, *more, name=name)
                program = self.build("modules.c", *flags, "-L.", "-lsmall", "-Wl,-rpath,$ORIGIN")
                profile, [total, rounds] = self.counted(program)
                self.assertEqual(total, self.execute(program).stdout.split()[0])
                self.assertEqual(self.edges_into(profile, "own"),
                                 {"run": HOT, "forwards": HOT, "leaves_the_module": HOT,
                                  "many": 100 * 20000})
                [module] = [f["module"] for f in profile.functions
                            if f["symbol"] == "replaced" and f["calls"]]
                self.assertEqual(profile.report["modules"][module]["path"], str(program))
                self.assert_calls(profile, replaced=HOT, leaf=3 * HOT + 1000 * int(rounds))

    def test_a_program_keeps_the_gs_segment_if_it_wants_it(self):
        self.build("segment.c", "-DPLUGIN", "-shared", "-fPIC", name="segment.so")
        for flags in [], ["-DLOADER"]:
            with self.subTest(flags):
                self.assert_calls(self.counted(self.build("segment.c", *flags))[0], leaf=2 * HOT)

    def test_pauses_and_regions_hold_for_calls_that_are_only_counted(self):
        flags = shlex.split(self.execute("pkg-config", "--cflags", "--libs",
                                         BUILD / "collector/library/ticktree.pc").stdout.decode())
        for build in "plain", "hooks":
            profile, _ = self.counted(self.build("steering.c", *BUILDS[build], *flags))
            self.assert_calls(profile, leaf=2 * HOT + 100 * 1000, repeat=102, phase=1)
            self.assertGreater(profile.tree["phase"], 0.9 * profile.tree["usleep"], build)
            self.assertGreater(profile.function("phase")["durations"]["max"], 50 * MS, build)


class Timers(Counting):
    rests_on_chance = True

    def test_only_frequent_short_calls_lose_their_timers(self):
        for build in "plain", "hooks":
            with self.subTest(build):
                profile, _ = self.counted(self.build("waits.c", *BUILDS[build]))
                self.assert_calls(profile, leaf=400 * HOT)
                self.assertIsNone(profile.function("leaf")["durations"])
                for symbol in "repeat", "rare", "pthread_mutex_lock":
                    self.assertEqual(profile.function(symbol)["durations"]["timed"], 200, symbol)
                lock = profile.function("pthread_mutex_lock")
                self.assertLess(lock["durations"]["median"], lock["durations"]["p99"])
                self.assertGreater(lock["durations"]["p99"], 10 * MS)
                [site] = [row for row in profile.report["sites"]
                          if profile.functions[row["callee"]] is lock and row["calls"]]
                text = (PROGRAMS / "waits.c").read_text().splitlines()[site["line"] - 1]
                self.assertEqual((site["calls"], text.split()[-1]), (200, "waits"))
                self.assertGreater(site["time"], 100 * MS)

    def test_a_site_at_rest_gets_its_timer_back_when_its_calls_grow_long(self):
        profile, _ = self.counted(self.build("rests.c"), "later")
        self.assert_calls(profile, varies=30 * HOT + 150)
        self.assertIn("varies", [profile.functions[call["function"]]["symbol"]
                                 for call in profile.report["slow_calls"]
                                 if call["duration"] > 9 * MS])

    def test_the_calls_of_a_rest_count_as_short_ones(self):
        profile, _ = self.counted(self.build("rests.c"), "elsewhere")
        self.assertIsNone(profile.function("varies")["durations"])

    def test_among_very_many_call_sites_only_long_calls_keep_their_timers(self):
        profile, _ = self.counted(self.build("crowd.c", "-O0"))
        self.assert_calls(profile, leaf=1600000, brief=20)
        self.assertIsNone(profile.function("brief")["durations"])
        self.assertEqual(profile.function("naps")["durations"]["timed"], 20)

    def test_a_lock_never_rests(self):
        profile, _ = self.counted(self.build("rests.c"), "lock")
        durations = profile.function("mtx_lock")["durations"]
        self.assertGreater(durations["p99"], 40000)
        self.assertLess(durations["median"], 40000)

    def test_a_pattern_keeps_the_timer_on_a_short_function(self):
        for build in "plain", "hooks":
            profile, _ = self.counted(self.build("callbacks.c", *BUILDS[build]),
                                      options=["--time", "fir*"])
            self.assertEqual(profile.function("first")["durations"]["timed"], HOT, build)
            self.assertIsNone(profile.function("second")["durations"], build)

    def test_a_short_run_has_the_timers_times_and_a_count_for_each_path(self):
        profile = self.record("sort", "/etc/passwd")
        self.assertEqual(profile.report["info"]["times"], "timers")
        timed = [f for f in profile.functions if "untimed" not in f["flags"]]
        self.assertGreater(len(timed), 30)
        self.assertEqual([f["symbol"] for f in timed if not f["tree"] > 0], [])
        self.assertNotIn(None, [node["calls"] for node in profile.report["nodes"]])


if __name__ == "__main__":
    runner.main()
