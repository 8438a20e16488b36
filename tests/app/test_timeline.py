"""Ranges of time, the text timeline, and samples over time in exports and imports."""

import json
from collections import Counter

import runner
from harness import BUILD, TESTS, Case

SECOND = 10**9
SAMPLES = TESTS / "data/formats/samples"
RUN = "run.ticktree"


class KnownRun(Case):
    """The profile of make-timeline.c."""

    def setUp(self):
        super().setUp()
        self.execute(BUILD / "tests/data/make-timeline", RUN)

    def export(self, form, *options):
        return json.loads(self.ticktree("export", "-f", form, *options, RUN).stdout)

    def test_a_range_snaps_to_readings_and_has_its_own_counts_and_times(self):
        part = self.report(RUN, "--from", "2.9", "--to", "7100ms")
        info = part.report["info"]
        self.assertEqual((info["from"], info["to"]), (3 * SECOND, 7 * SECOND))
        self.assert_calls(part, main=0, load=0, pause=1, save=1, step=4000, hash=2000)
        self.assertEqual([part.tree[name] / SECOND for name in ("load", "pause", "save", "hash")],
                         [1, 2, 1, 4])
        self.assert_calls(self.report(RUN, "--from", 1.1, "--to", 1.2), step=500)

    def test_ranges_last_through_filters_saving_and_merging(self):
        self.ticktree("export", "-f", "ticktree", "-o", "part", "--from", 3, "--thread", "app", RUN)
        part = self.report("part", "--to", 4)
        self.assert_calls(part, step=1000)
        self.assertNotIn("hash", part.tree)
        self.assert_calls(self.report(RUN, RUN, "--to", 1), step=2000)

    def test_two_ranges_of_one_run_are_compared(self):
        result = self.ticktree("diff", "-f", "json", "--before-to", 2, "--from", 6, "--to", 8, RUN)
        total = json.loads(result.stdout)["total"]
        self.assertEqual((total["old"], total["new"]), (2 * SECOND, 4 * SECOND))

    def test_a_bad_range_is_refused_with_its_cause(self):
        self.ticktree("merge", "-o", "sum", RUN, RUN)
        for cause, *words in (("lasts from 0.00 s to 10.00 s", RUN, "--from", 10),
                              ("must end later", RUN, "--from", 2, "--to", 1),
                              ("no moment", RUN, "--to", "-1"), ("no moment", RUN, "--to", "nan"),
                              ("no moment", RUN, "--from", "1:30"),
                              ("sum of runs", "sum", "--to", 1),
                              ("no timeline", SAMPLES / "version-1.ticktree", "--to", 1)):
            self.assertIn(cause, self.ticktree("report", *words, status=2).stderr.decode())

    def test_the_text_shows_threads_and_phases(self):
        text = self.ticktree("report", "--show", "timeline", "--thread", "app", RUN).stdout.decode()
        self.assertRegex(text, r"app · main +█+[▁-▇]?·+[▁-▇]?█+\n")
        self.assertRegex(text, r"A +0.00 s +4.00 s +1.0 +load → step\n"
                               r"B +4.00 s +6.00 s +0.0 +pause\n"
                               r"C +6.00 s +10.00 s +1.0 +save → step\n")
        text = self.ticktree("report", "--show", "timeline", RUN).stdout.decode()
        self.assertRegex(text, r"\n  worker · serve {5,}[▁-█]+\n  1,000 idle threads +·+\nchild")

    def test_firefox_has_a_stack_for_each_tick(self):
        profile = self.export("firefox", "--thread", "app")
        [thread] = profile["threads"]

        def names(stack):
            prefix, frame = thread["stackTable"]["data"][stack]
            name = thread["stringTable"][thread["frameTable"]["data"][frame][0]]
            return name if prefix is None else f"{names(prefix)};{name}"
        self.assertEqual(profile["meta"]["interval"], 1)
        self.assertEqual(Counter((names(stack), time // 2000)
                                 for stack, time, *_ in thread["samples"]["data"]),
                         {(stack, at): 2000 for at, stack in enumerate(
                             ["main;load;step"] * 2 + ["main;pause"] + ["main;save;step"] * 2)})
        self.assertEqual(sum(row[3] for row in thread["samples"]["data"]), 8 * 10**9)
        self.assertIn(("<frame>", 7000, 8000), [(thread["stringTable"][row[0]], *row[1:3])
                                                for row in thread["markers"]["data"]])

    def test_chrome_and_speedscope_have_the_samples_in_order(self):
        events = self.export("chrome", "--thread", "app", "--from", 3, "--to", 6)["traceEvents"]
        self.assertEqual(" ".join(f"{e['ph']}:{e['name']}:{e['ts'] / 1e6:g}"
                                  for e in events if e.get("cat") == "sample"),
                         "B:main:3 B:load:3 B:step:3 E:step:4 E:load:4 B:pause:4 B:[waiting]:4 "
                         "E:[waiting]:6 E:pause:6 E:main:6")
        document = self.export("speedscope", "--thread", "app", "--event", "elapsed")
        [profile], frames = document["profiles"], document["shared"]["frames"]
        self.assertEqual([(frames[stack[1]]["name"], weight / SECOND)
                          for stack, weight in zip(profile["samples"], profile["weights"])],
                         [("load", 4), ("pause", 2), ("save", 4)])


class Sources(Case):
    rests_on_chance = True

    def test_perf_script_has_a_timeline(self):
        for event in "1000000 cpu-clock:", "5 cycles:":
            (self.folder / "perf").write_text("".join(
                f"work 7 {500 + i / 1000:.6f}: {event}\n"
                f"\t    1169 {'early' if i < 30 else 'late'}+0x30 (/work)\n\n" for i in range(100)))
            weight = 5 if "cycles" in event else 1
            self.assertEqual(self.report("perf", "--from", "20ms", "--to", "50ms").func,
                             {"early": 10 * weight, "late": 20 * weight})

    def test_a_recording_has_exact_counts_on_both_sides_of_a_nap(self):
        library = BUILD / "collector/library"
        program = self.compile("app/programs/two-phases.c", "-O1", f"-L{library}", "-lticktree",
                               f"-I{TESTS.parent}/collector/include", f"-Wl,-rpath,{library}")
        for calls, source, *options in ((2_000_000, "samples"), (200, "timers"),
                                        (200, "timers", "--time-every-call")):
            with self.subTest(calls=calls, options=options):
                whole = self.record(program, calls, options=options).report
                self.assertEqual(whole["info"]["times"], source)
                slow = [(whole["functions"][call["function"]]["symbol"], call)
                        for call in whole["slow_calls"]]
                self.assertEqual(sum(name == "frame" for name, _ in slow), 200)
                [cut] = [(c["start"] + c["duration"] / 2) / SECOND for n, c in slow if n == "nap"]
                before, after = self.report(RUN, "--to", cut), self.report(RUN, "--from", cut)
                self.assert_calls(before, early=1, step=calls, nap=1, late=0)
                self.assert_calls(after, early=0, step=2 * calls, nap=0, late=1, frame=200)
                self.assertGreater(after.tree["frame"], 0)
                self.assertAlmostEqual(before.tree["nap"] / SECOND, 0.2, delta=0.15)


if __name__ == "__main__":
    runner.main()
