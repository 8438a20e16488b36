"""--memory gives exact figures, which the comments in programs/ work out by hand."""

import json
import re
import shutil
import sys
import unittest
from collections import Counter, defaultdict

import runner
from harness import BUILDS, TESTS, TICKTREE, Case

sys.path.insert(0, str(TESTS / "collector" / "attach"))
from subject import Attach, Subject  # noqa: E402

PROGRAMS = TESTS / "collector" / "heap" / "programs"
EVENTS = "allocations", "allocated", "peak", "leaked", "temporary"
FAMILY = {
    "each_once": (7, 127, 0, 0, 7),
    "fails": (0, 0, 0, 0, 0),
    "fails_to_grow": (1, 100, 100, 100, 0),
    "begins": (1, 10, 0, 0, 1),
    "grows": (3, 3003000, 3000000, 0, 3),
    "overlaps": (2, 10, 0, 0, 1),
    "copies": (1, 6, 0, 6, 0),
    "jumps": (1, 7, 0, 7, 0),
}
OPERATORS = {"each_once": (5, 436, 0, 0, 5), "leaks": (1000, 4000, 4000, 4000, 0)}


def preloading(library):
    """For the program alone, since a sanitized Ticktree has to keep its own allocator."""
    return ["env", f"LD_PRELOAD={library}"] if library else []


class Heap:
    """The heap of a JSON report, summed over the paths that hold each function."""

    def __init__(self, profile):
        self.profile, self.json = profile, profile.report["heap"]
        self.warnings = "\n".join(profile.report["warnings"])
        self.below, self.paths = defaultdict(Counter), defaultdict(Counter)
        for row in self.json["blocks"]:
            path = self.path(row["frame"])
            figures = {key: row[key] or 0 for key in (*EVENTS, "kept")}
            self.paths[path].update(figures)
            for symbol in set(path):
                self.below[symbol].update(figures)

    def path(self, frame):
        symbols = []
        while frame is not None:
            row = self.json["frames"][frame]
            symbols.insert(0, self.profile.functions[row["function"]]["symbol"])
            frame = row["parent"]
        return tuple(symbols)


class Recorded(Case):
    def build(self, source, *flags, **keywords):
        return self.compile(PROGRAMS / source, "-pthread", *flags, **keywords)

    def heap(self, *command, options=(), **keywords):
        return Heap(self.record(*command, options=["--memory", *options], **keywords))

    def assert_figures(self, heap, wanted):
        """Each function's figures are in the order of EVENTS, and may stop short."""
        self.assertEqual({symbol: tuple(heap.below[symbol][event] for event in EVENTS[:len(row)])
                          for symbol, row in wanted.items()}, wanted)


class Allocators(Recorded):
    def test_each_function_of_the_family_counts_once_however_calls_are_counted(self):
        for flags, options in (([], []), (BUILDS["hooks"], []), (["-no-pie", "-fno-plt"], []),
                               ([], ["--time-every-call"]), ([], ["--include-module", "libc.*"])):
            with self.subTest(flags=flags, options=options):
                heap = self.heap(self.build("family.c", *flags), options=options)
                self.assert_figures(heap, FAMILY)
                self.assertEqual(heap.profile.calls["each_once"], 1)
                self.assertEqual(heap.warnings, "")

    def test_what_the_c_library_keeps_is_no_leak(self):
        heap = self.heap(self.build("family.c"))
        self.assertGreater(heap.below["prints"]["kept"], 0)
        self.assertEqual((heap.json["leaked"], heap.json["leaked_blocks"], heap.json["kept"]),
                         (113, 3, heap.below["prints"]["allocated"]))

    def test_new_and_delete_count_once_with_any_allocator_linked_or_preloaded(self):
        plain = self.build("operators.cpp")
        linked = self.build("operators.cpp", "-l:libjemalloc_pic.a", "-static-libstdc++",
                            name="linked")
        for program, preload in ((plain, ""), (plain, "libjemalloc.so.2"), (linked, ""),
                                 (plain, "libtcmalloc_minimal.so.4")):
            with self.subTest(program=program.name, preload=preload):
                heap = self.heap(*preloading(preload), program)
                self.assert_figures(heap, OPERATORS)
                self.assertEqual(heap.paths["main", "leaks"]["allocations"], 1000)
                self.assertEqual(heap.below["main"]["leaked"], 4000)
                self.assertEqual(heap.warnings, "")
                if not preload:
                    self.assertEqual(heap.json["leaked"], 4000)

    def test_the_family_of_jemalloc_and_tcmalloc_counts_as_that_of_the_c_library(self):
        program = self.build("family.c")
        for preload in "libjemalloc.so.2", "libtcmalloc_minimal.so.4":
            with self.subTest(preload):
                self.assert_figures(self.heap(*preloading(preload), program), FAMILY)

    @unittest.skipUnless(shutil.which("rustc"), "rustc is not installed")
    def test_the_default_allocator_of_rust(self):
        self.execute("rustc", "-O", "-g", PROGRAMS / "boxes.rs")
        heap = self.heap("./boxes")
        self.assert_figures(heap, {"leaks": (100, 2400, 2400, 2400), "grows": (2, 1100, 1000, 0)})
        self.assertEqual(heap.warnings, "")

    def test_an_allocator_that_cannot_be_seen_is_named(self):
        self.assertRegex(self.heap(self.build("operators.cpp", "-DPOOL")).warnings,
                         r"operator new.* 1,00\d times.*cannot be seen")
        self.assertRegex(self.heap(self.build("tasks.c"), "arena").warnings,
                         "maps_arena took 8.00.MB")

    def test_without_the_option_the_c_library_s_allocator_is_left_alone(self):
        program = self.build("family.c")
        self.assertIsNone(self.record(program).report["heap"])
        said = self.ticktree("report", "--event", "peak", "run.ticktree", status=2).stderr
        self.assertIn(b"--memory", said)
        said = self.ticktree("record", "--memory", "--method", "sample", program, status=125).stderr
        self.assertIn(b"cannot record allocations", said)


class Paths(Recorded):
    def test_stacks_that_differ_only_far_out_are_told_apart(self):
        for compiler, *flags in ["gcc"], ["clang", "-fno-omit-frame-pointer"]:
            with self.subTest(compiler):
                heap = self.heap(self.build("stacks.c", *flags, compiler=compiler))
                self.assertEqual(heap.profile.report["info"]["times"], "samples")
                got = {path: row["allocated"] for path, row in heap.paths.items()}
                for path, size in {
                    ("main", "left", "shared", "leaf"): 100000,
                    ("main", "right", "shared", "leaf"): 200000,
                    ("main", "shallow", "stretches", "shared", "leaf"): 300,
                    ("main", "realigns", "stretches", "shared", "leaf"): 400,
                    ("coroutine", "leaf"): 70,
                    ("main", "switches", "leaf"): 80,
                    ("[unknown callers]", "undescribed", "shared", "leaf"): 9,
                }.items():
                    self.assertEqual(got.get(path), size, path)
                self.assert_figures(heap, {"branches": (2**17 - 1,), "descends": (20000, 100000),
                                           "is_interrupted": (1, 6), "handles": (1, 6)})
                self.assertLess(len(heap.json["frames"]), 100)

    def test_paths_beyond_the_cap_keep_their_innermost_function(self):
        heap = self.heap(self.build("family.c"), options=["--max-paths", "2"])
        self.assertGreater(heap.below["[other paths]"]["allocations"], 0)
        self.assert_figures(heap, {name: FAMILY[name] for name in ("each_once", "grows")})

    def test_a_call_site_has_its_calls_beside_its_bytes(self):
        self.heap(self.build("stacks.c"))
        profile = self.report("--event", "allocated", "run.ticktree")
        [site] = [row for row in profile.report["sites"]
                  if profile.functions[row["caller"]]["symbol"] == "right"]
        self.assertEqual((site["calls"], site["time"]), (profile.edges["right", "shared"], 200000))

    def test_each_line_has_its_own_figures_and_sizes(self):
        heap = self.heap(self.build("family.c"))
        source = (PROGRAMS / "family.c").read_text().splitlines()
        sizes = {source[heap.json["frames"][row["frame"]]["line"] - 1].strip():
                 (row["smallest"], row["largest"])
                 for row in heap.json["blocks"] if heap.path(row["frame"])[-1] == "grows"}
        self.assertEqual(sizes, {"block = keep(realloc(block, 1000));": (1000, 1000),
                                 "block = keep(reallocarray(block, 2, 1000));": (2000, 2000),
                                 "block = keep(realloc(block, 3000000));": (3000000, 3000000)})


class Tasks(Recorded):
    def setUp(self):
        super().setUp()
        self.program = self.build("steered.c" if "attach" in self.id() else "tasks.c")

    def test_the_peak_is_exact_while_threads_free_each_other_s_blocks(self):
        self.assert_figures(self.heap(self.program, "trade"),
                            {"trades": (160000, 8000 * sum(range(100, 120)), 8000 * 119, 0, 0)})

    def test_peaks_of_threads_at_different_times_do_not_add_up(self):
        heap = self.heap(self.program, "turns")
        self.assert_figures(heap, {"takes_turn": (600, 300 * 100001, 100299, 300, 300)})
        self.assertEqual(heap.json["leaked"], 300)

    def test_fork_exec_and_a_kill_count_each_block_once(self):
        heap = self.heap(self.program, "child")
        self.assert_figures(heap, {"before_fork": (1, 1000, 1000, 1000),
                                   "in_child": (1, 200, 200, 200), "after_exec": (1, 30, 30, 30)})
        self.assertEqual(heap.json["allocations"], 3)

    def test_recording_goes_on_after_a_handler_has_jumped_out_of_it(self):
        self.assert_figures(self.heap(self.program, "jump"), {"afterwards": (1000, 11000)})

    def test_the_curve_rises_to_the_peak_and_falls_again(self):
        heap = self.heap(self.program, "swell").json
        at_peak = [point for point in heap["curve"] if point["bytes"] >= 990000]
        self.assertEqual((heap["peak"], heap["curve"][-1]["bytes"]), (1000000, 0))
        self.assertGreaterEqual(heap["peak_time"], 100e6)
        self.assertLess(at_peak[0]["time"], heap["peak_time"] + 50e6)
        fall = next(point for point in heap["curve"]
                    if point["time"] > at_peak[0]["time"] and point["bytes"] < 10000)
        self.assertGreater(fall["time"], heap["peak_time"] + 50e6)

    def test_a_range_of_time_has_its_own_allocations_but_no_peak(self):
        peak_time = self.heap(self.program, "swell").json["peak_time"]
        middle = f"{peak_time / 1e9 + 0.1:.6f}s"
        for option, wanted in ("--to", (100, 1000000)), ("--from", (2, 2)):
            heap = Heap(self.report(option, middle, "run.ticktree"))
            self.assert_figures(heap, {"swells": wanted})
            self.assertIsNone(heap.json["peak"])
        self.ticktree("report", "--event", "peak", "--to", middle, "run.ticktree", status=2)

    def test_after_an_attach_earlier_blocks_are_no_error(self):
        subject = Subject(self.program)
        self.addCleanup(subject.kill)
        subject.ask("aaa")
        for _ in range(2):
            attach = Attach(TICKTREE, subject.pid, self.folder / "run.ticktree", "--memory")
            self.addCleanup(attach.kill)
            attach.ready()
            subject.ask("fgaaaf")
            attach.detach()
            heap = Heap(self.report("run.ticktree"))
            self.assert_figures(heap, {"allocates": (3, 3000), "grows": (1, 5000, 5000, 5000)})
            self.assertEqual(heap.below["allocates"]["leaked"], 2000)
            self.assertLessEqual(heap.below["churns"]["leaked"], 2000)
            self.assertEqual(heap.warnings, "")
            self.assertEqual(subject.changed_code(), set())
        self.assertEqual(subject.end(), 0)

    def test_an_attach_can_be_paused_and_reset(self):
        subject = Subject(self.program)
        self.addCleanup(subject.kill)
        attach = Attach(TICKTREE, subject.pid, self.folder / "run.ticktree", "--memory")
        self.addCleanup(attach.kill)
        attach.ready()
        for commands, then in ("aaaa", "reset"), ("faaa", "pause"), ("faa", "resume"):
            subject.ask(commands)
            self.ticktree("control", then, attach.process.pid)
        subject.ask("f")
        attach.detach()
        self.assert_figures(Heap(self.report("run.ticktree")),
                            {"allocates": (3, 3000, 3000, 2000)})


class Reading(Recorded):
    def setUp(self):
        super().setUp()
        self.whole = self.heap(self.build("family.c"))

    def text(self, *arguments, **options):
        return re.sub(r"\s+", " ", self.ticktree(*arguments, **options).stdout.decode())

    def test_each_event_is_a_profile_like_any_other(self):
        for index, event in enumerate(EVENTS):
            profile = self.report("--event", event, "run.ticktree")
            self.assertEqual({name: profile.tree[name] for name in FAMILY},
                             {name: row[index] for name, row in FAMILY.items()}, event)
            self.assertEqual((profile.report["event"], profile.report["unit"]),
                             (event, "bytes" if 0 < index < 4 else "allocations"))
            self.assertEqual(profile.report["total"], self.whole.json[event])
            self.assertEqual(profile.calls["grows"], 1)

    def test_filters_and_sums_keep_the_heap_also_in_a_saved_file(self):
        def leaked(*options):
            self.ticktree("export", "--force", "-o", "part.ticktree", *options, "run.ticktree")
            func = self.report("--event", "leaked", "part.ticktree").func
            return {symbol.removeprefix("__"): size for symbol, size in func.items() if size}

        self.assertEqual(leaked("--focus", "copies"), {"strdup": 6})
        self.assertEqual(leaked("--fold-module", "libc.*"),
                         {"copies": 6, "jumps": 7, "fails_to_grow": 100})
        self.assertEqual(sorted(leaked("--group", "module").values()), [6, 107])
        self.ticktree("merge", "-o", "sum.ticktree", "run.ticktree", "run.ticktree")
        self.assertEqual(self.report("--event", "peak", "sum.ticktree").tree["grows"], 6000000)

    def test_the_report_names_the_top_allocator_the_peak_and_the_leaks(self):
        text = self.text("report", "--show", "summary", "run.ticktree")
        self.assertIn("The heap peaks at 3.00 MB", text)
        self.assertRegex(text, r"113 B in 3 blocks was not freed\. 88\.5% .* fails_to_grow")
        text = self.text("report", "--show", "allocations", "--event", "leaked", "run.ticktree")
        self.assertRegex(text, r"fails_to_grow \(family.c:\d+\) ← main .* Sizes: 100 B.*"
                               r"copies \(family.c:\d+\), through _*strdup")
        self.assertIn("Func bytes", self.text("report", "--event", "peak", "run.ticktree"))

    def test_the_report_of_leaks_lists_only_functions_that_have_some(self):
        listed = self.text("report", "--event", "leaked", "--show", "functions", "run.ticktree")
        self.assertEqual({name for name in FAMILY if f" {name} " in listed},
                         {name for name, row in FAMILY.items() if row[3]})

    def test_the_gate_sees_one_more_allocation_and_no_noise(self):
        self.ticktree("record", "--memory", "-o", "same.ticktree", "./family")
        gate = "diff", "--event", "allocations", "--fail-above", "0", "run.ticktree"
        self.assertIn("Passed", self.text(*gate, "same.ticktree"))
        self.ticktree("record", "--memory", "-o", "more.ticktree", "./family", "more")
        report = json.loads(self.ticktree(*gate, "-f", "json", "more.ticktree", status=1).stdout)
        self.assertEqual(report["total"]["new"] - report["total"]["old"], 1)

    def test_exports_are_in_bytes(self):
        self.ticktree("export", "--event", "leaked", "-o", "leaks.folded", "run.ticktree")
        self.assertIn("main;fails_to_grow 100\n", (self.folder / "leaks.folded").read_text())

    @unittest.skipUnless(shutil.which("go"), "go is not installed")
    def test_pprof_reads_the_usual_types_of_a_heap_profile(self):
        self.ticktree("export", "--event", "leaked", "-o", "heap.pb.gz", "run.ticktree")
        raw = self.execute("go", "tool", "pprof", "-raw", "heap.pb.gz").stdout.decode()
        self.assertIn("alloc_objects/count alloc_space/bytes inuse_objects/count "
                      "inuse_space/bytes[dflt]", raw)
        rows = re.findall(r"^ +(\d+) +(\d+) +(\d+) +(\d+)[ \d]*: ", raw, re.MULTILINE)
        self.assertEqual([sum(map(int, column)) for column in zip(*rows)],
                         [self.whole.json[key]
                          for key in ("allocations", "allocated", "leaked_blocks", "leaked")])


if __name__ == "__main__":
    runner.main()
