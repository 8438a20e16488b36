"""Other profilers' files: small ones worked out by hand, and real ones against their tools."""

import gzip
import re
import struct
import unittest
from collections import Counter

from cases import GO, WORK, FormatCase, field, figures, needs, sample, varints
from harness import TESTS

CALLS = {"work": 3, "leaf": 30, "fib": 531, "is_even": 6, "is_odd": 5}


class Callgrind(FormatCase):
    def test_compression_recursion_and_static_functions(self):
        profile = self.read(sample("work.callgrind"))
        self.assertEqual(
            sorted((f["symbol"], f["file"], f["line"], f["calls"], f["tree"], f["func"])
                   for f in profile.functions),
            [("fib", "work.c", 5, 12, 100, 100), ("helper", "other.c", 3, 3, 30, 30),
             ("helper", "work.c", 12, 1, 20, 20), ("main", "work.c", 20, 1, 165, 15)])
        self.assertEqual(profile.edges["fib", "fib"], 10)
        self.assertEqual(sorted(site["line"] for site in profile.report["sites"]), [6, 22, 23, 24])
        self.assertEqual(profile.report["unit"], "Ir")
        self.assert_warns(profile, "several events (Ir, Dr)")

    def test_another_event_can_be_chosen(self):
        profile = self.read(sample("work.callgrind"), "--event", "Dr")
        self.assertEqual((profile.report["unit"], figures(profile)["main"]), ("Dr", (1, 16, 1)))
        self.assert_warns(profile)
        self.assert_refused(sample("work.callgrind"), "one of: Ir, Dr", "--event", "Dw")

    def test_unmarked_recursion_is_capped_and_flagged(self):
        profile = self.read(b"events: t\nfn=main\ncfn=a\ncalls=1 0\n0 9\nfn=a\n0 5\n"
                            b"cfn=b\ncalls=1 0\n0 8\nfn=b\n0 4\ncfn=a\ncalls=1 0\n0 4\n")
        self.assertEqual(figures(profile)["a"], (2, 9, 5))
        self.assertIn("suspect", profile.function("a")["flags"])

    def test_a_quote_within_a_name_is_no_suffix(self):
        profile = self.read(b"creator: callgrind-3\nevents: Ir\nfn=Iter<'a>::next'2'main\n1 5\n")
        self.assertEqual(list(figures(profile)), ["Iter<'a>::next"])

    def test_damage_is_reported(self):
        data, event = sample("work.callgrind"), ("--event", "Ir")
        self.assert_warns(self.read(data[:-40], *event), "cut short")
        self.assert_warns(self.read(data.replace(b"12 20 2", b"12 21 2"), *event), "add up to 166")
        self.assert_refused(data.replace(b"(2) fib", b"(9) fib"), "before it is defined")

    def annotate(self, *options, tool="callgrind_annotate"):
        text = self.execute(tool, "--auto=no", *options, "out").stdout.decode()
        rows = re.findall(r"^ *([\d,]+) \(.*?%\) +(PROGRAM TOTALS|\S+work\.c:\S+)", text, re.M)
        return Counter({name.split(":")[-1]: int(cost.replace(",", "")) for cost, name in rows})

    @needs("valgrind")
    def test_real_files_agree_with_callgrind_annotate(self):
        program = self.compile(WORK, "-O0")
        detailed = ["--dump-instr=yes", "--collect-jumps=yes", "--cache-sim=yes",
                    "--separate-callers=2", "--separate-recs=3"]
        own = inclusive = None
        for options in [], detailed, ["--compress-strings=no", "--compress-pos=no"]:
            self.execute("valgrind", "--tool=callgrind", "--callgrind-out-file=out", *options,
                         program)
            own = own or self.annotate("--threshold=100")
            inclusive = inclusive or self.annotate("--threshold=100", "--inclusive=yes")
            profile = self.report("--event", "Ir", "out")
            self.assert_warns(profile)
            self.assertEqual([f for f in profile.functions if "suspect" in f["flags"]], [])
            totals = re.search(rb"^totals: (\d+)", (self.folder / "out").read_bytes(), re.M)
            self.assertEqual(profile.report["total"], int(totals[1]))
            for name, calls in CALLS.items():
                self.assertEqual(figures(profile)[name],
                                 (calls, inclusive[name], own[name] + own[name + "'2"]))

    @needs("valgrind")
    def test_several_parts_are_summed(self):
        self.execute("valgrind", "--tool=callgrind", "--callgrind-out-file=out",
                     "--combine-dumps=yes", "--dump-before=work", self.compile(WORK, "-O0"))
        profile = self.report("out")
        self.assertEqual({name: profile.calls[name] for name in CALLS}, CALLS)
        self.assert_warns(profile)

    @needs("valgrind")
    def test_cachegrind_has_costs_and_no_calls(self):
        self.execute("valgrind", "--tool=cachegrind", "--cachegrind-out-file=out",
                     self.compile(WORK, "-O0"))
        profile = self.report("out")
        summary = re.search(rb"^summary: (\d+)", (self.folder / "out").read_bytes(), re.M)
        self.assertEqual(profile.report["total"], int(summary[1]))
        self.assertEqual(figures(profile)["leaf"][:2], (None, None))


class Gmon(FormatCase):
    @needs("gprof")
    def test_real_files_agree_with_gprof(self):
        for placement in "-pie", "-no-pie":
            program = self.compile(WORK, "-O0", "-pg", placement)
            self.execute(program, 3_000_000)
            profile = self.report("--symbols", program, "gmon.out")
            self.assert_warns(profile)
            self.assertEqual({name: profile.calls[name] for name in CALLS}, CALLS)
            self.assertEqual(profile.edges["fib", "fib"], 528)
            self.assertEqual((profile.report["unit"], profile.report["ticks_per_second"]),
                             ("samples", 100))
            flat = self.execute("gprof", "-b", "-p", program).stdout.decode()
            rows = re.findall(r"^ *[\d.]+ +([\d.]+) +([\d.]+) .* (\w+)$", flat, re.M)
            self.assertAlmostEqual(profile.report["total"], float(rows[-1][0]) * 100, delta=1)
            for _, seconds, name in rows:
                self.assertAlmostEqual(profile.func[name], float(seconds) * 100, delta=2)

    def test_the_word_size_is_the_programs(self):
        self.write(b"void leaf(void) {}\nvoid _start(void) { leaf(); }\n", "tiny.c")
        if self.execute("gcc", "-m32", "-static", "-nostdlib", "-fno-pie", "-falign-functions=32",
                        "tiny.c", status=None).returncode != 0:
            self.skipTest("gcc builds no 32-bit programs here")
        rows = re.findall(rb"(\w+) T (\w+)", self.execute("nm", "a.out").stdout)
        leaf, start = (int(address, 16) for name in (b"leaf", b"_start")
                       for address, found in rows if found == name)
        data = b"gmon" + struct.pack("<I12x", 1)
        data += struct.pack("<B4I15sc2H", 0, leaf, leaf + 4, 2, 250, b"seconds", b"s", 7, 60000)
        data += struct.pack("<B3I", 1, start, leaf + 1, 4_000_000_000)
        profile = self.read(data, "--symbols", "a.out")
        self.assertEqual(figures(profile),
                         {"leaf": (4_000_000_000, None, 60007), "_start": (1, None, 0)})
        self.assertEqual(profile.report["ticks_per_second"], 250)

    def test_a_missing_or_wrong_program_and_a_cut_file_are_reported(self):
        program = self.compile(WORK, "-O0", "-pg")
        self.execute(program)
        data = (self.folder / "gmon.out").read_bytes()
        self.assert_refused(data, "--symbols PROGRAM")
        self.assert_refused(data, "absent", "--symbols", "absent")
        self.assert_warns(self.read(data[:-3], "--symbols", program), "cut short")
        rebuilt = self.compile(WORK, "-O1", "-pg", name="rebuilt")
        self.assert_warns(self.read(data, "--symbols", rebuilt), "do not fit")


def sample_with_perf(case, program, *options):
    """Leaves a perf.data, and returns the count and the name in each row of perf's report."""
    if case.execute("perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-F", 500, "-o",
                    "perf.data", *options, program, 1_000_000, status=None).returncode != 0:
        case.skipTest("perf may not sample here")
    text = case.execute("perf", "report", "--stdio", "-n", "--no-children", "-g", "none",
                        "--sort", "symbol").stdout.decode()
    return re.findall(r"^ +[\d.]+% +(\d+) +\[.\] (\S+)", text, re.M)


class Folded(FormatCase):
    def test_stacks_are_summed_and_recursion_counts_once(self):
        profile = self.read(sample("work.folded"))
        self.assertEqual(figures(profile), {
            "main": (None, 52, 1), "work": (None, 46, 0), "leaf": (None, 40, 40),
            "fib": (None, 6, 6), "std::vector<int, 2>::at(unsigned long)": (None, 5, 5)})
        self.assertEqual(profile.report["unit"], "samples")
        self.assert_warns(profile)

    def test_perfs_own_folding_agrees_with_perf_report(self):
        program = self.compile(WORK, "-O0")
        rows = sample_with_perf(self, program, "-g")
        profile = self.read(self.execute("perf", "script", "report", "stackcollapse", "-i",
                                         "perf.data").stdout)
        self.assert_warns(profile)
        self.assertEqual(profile.report["total"], sum(int(count) for count, _ in rows))
        self.assertIn((str(profile.func["leaf"]), "leaf"), rows)
        self.assertIn(("work", "leaf"), profile.edges)

    def test_two_weights_on_every_line_are_reported(self):
        self.assert_warns(self.read(b"main;a 10 20\nmain 1 1\n"), "differential")
        self.assert_warns(self.read(b"main;stage 2 20\nmain 1\n"))

    def test_fractions_and_bad_lines_are_reported(self):
        profile = self.read(b"# interval: 100\na;b 2.5\na;c 3.0\na;d\n")
        self.assertEqual(profile.func, {"a": 0, "b": 3, "c": 3})
        self.assert_warns(profile, "rounded", "line 4")


class PerfScript(FormatCase):
    def test_periods_threads_inlining_and_odd_names(self):
        profile = self.read(sample("work.perf"))
        self.assertEqual(figures(profile), {
            "main": (None, 1500, 500), "leaf": (None, 1000, 0), "square": (None, 1000, 1000),
            "Task::operator()(int) const": (None, 3000, 0), "[unknown]": (None, 3000, 3000)})
        self.assertEqual(profile.report["unit"], "cycles")
        self.assertEqual([(t["name"], t["tid"], t["total"]) for t in profile.report["threads"]],
                         [("my work 2", 100, 1500), ("helper", 101, 3000)])
        self.assertEqual([module["path"] for module in profile.report["modules"]],
                         ["/opt/my work (deleted)", "/usr/lib/libz.so.1"])
        self.assert_warns(profile, "several events")
        self.assertEqual(self.read(sample("work.perf"), "--event", "page-faults").func, {"main": 7})

    def test_a_cut_sample_is_left_out(self):
        profile = self.read(sample("work.perf")[:-30], "--event", "cycles")
        self.assertEqual(profile.report["total"], 4000)
        self.assert_warns(profile, "cut short")

    @needs("perf")
    def test_real_files_agree_with_perf_report(self):
        program = self.compile(WORK, "-O0")
        for stacks in [], ["-g"]:
            rows = sample_with_perf(self, program, *stacks)
            for fields in [], ["--header", "-F", "+pid"], ["-F", "comm,tid,event,ip,sym,dso"]:
                profile = self.read(self.execute("perf", "script", *fields).stdout)
                self.assert_warns(profile)
                self.assertEqual(profile.report["unit"], "samples")
                self.assertEqual(profile.report["total"], sum(int(count) for count, _ in rows))
                self.assertIn((str(profile.func["leaf"]), "leaf"), rows)
                self.assertEqual(("work", "leaf") in profile.edges, bool(stacks))


def small_pprof(location=1, name=3):
    """One sample of 7 widgets, in inner inlined into outer, called from a nameless address."""
    strings = b"", b"widgets", b"count", b"inner", b"outer", b"/opt/app"
    return b"".join([
        field(1, field(1, 1) + field(2, 2)),
        field(2, field(1, varints(location, 2)) + field(2, 7)),
        field(3, field(1, 1) + field(2, 0x1000) + field(5, 5)),
        field(4, field(1, 1) + field(4, field(1, 2**40)) + field(4, field(1, 2))),
        field(4, field(1, 2) + field(2, 1) + field(3, 0x1234)),
        field(5, field(1, 2**40) + field(2, name)), field(5, field(1, 2) + field(2, 4)),
        *(field(6, string) for string in strings)])


class Pprof(FormatCase):
    def test_inlined_and_nameless_frames(self):
        for data in small_pprof(), gzip.compress(small_pprof()):
            profile = self.read(data)
            self.assertEqual(figures(profile), {"inner": (None, 7, 7), "outer": (None, 7, 0),
                                                "app+0x234": (None, 7, 0)})
            self.assertEqual(profile.report["unit"], "widgets")
            self.assert_warns(profile, "no names")

    def test_damage_is_refused(self):
        self.assert_refused(small_pprof(location=9), "“location”")
        self.assert_refused(small_pprof(name=99), "“string_table”")
        self.assert_refused(small_pprof()[:-3], "cut short")

    @needs("go")
    def test_real_files_agree_with_pprof(self):
        self.execute("go", "run", TESTS / "formats/programs/busy.go", env=GO)
        for name, event, suffix, unit, function in [
                ("cpu.pprof", "cpu", "ns", "ns", "main.spin"),
                ("heap.pprof", "alloc_space", "B", "bytes", "main.hoard")]:
            text = self.execute("go", "tool", "pprof", "-top", "-nodefraction=0", "-symbolize=none",
                                f"-sample_index={event}", f"-unit={suffix}", name,
                                env=GO).stdout.decode()
            profile = self.report("--event", event, name)
            self.assertEqual(profile.report["unit"], unit)
            self.assertIn(f"of {profile.report['total']}{suffix} total", text)
            flat, cumulative = re.search(rf"(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +{function}$",
                                         text, re.M).groups()
            self.assertEqual(figures(profile)[function], (None, int(cumulative), int(flat)))


if __name__ == "__main__":
    unittest.main()
