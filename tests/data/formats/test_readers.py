"""Other profilers' files: small ones worked out by hand, and real ones against their tools."""

import gzip
import re
import struct
from collections import Counter

import machine
import runner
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

    def test_a_file_that_counts_no_call_has_unknown_counts_and_no_roots(self):
        profile = self.read(b"events: t\nfl=a.c\nfn=main\n1 3\ncfn=work\ncalls=0 5\n2 100\n"
                            b"fn=work\n5 100\n\nfn=work\n5 20\n")
        self.assertEqual(figures(profile), {"main": (None, 103, 3), "work": (None, 120, 120)})
        self.assertEqual([f["flags"] for f in profile.functions], [[], []])
        self.assertEqual([(row["calls"], row["time"]) for table in ("edges", "sites")
                          for row in profile.report[table]], [(None, 100)] * 2)

    def test_a_call_that_began_before_the_dump_counts_0(self):
        profile = self.read(b"creator: callgrind-3\nevents: Ir\nfn=main\ncfn=work\ncalls=0 5\n"
                            b"2 100\nfn=work\n5 100\ntotals: 100\n")
        self.assertEqual(figures(profile), {"main": (1, 100, 0), "work": (0, 100, 100)})
        self.assertEqual(profile.function("work")["flags"], [])

    def test_a_callee_is_found_where_the_call_does_not_say(self):
        profile = self.read(
            b"events: t\nob=app\nfl=a.c\nfn=main\n1 1\n"
            b"cfl=z.c\ncfn=inflate\ncalls=2 0\n1 20\ncfn=crc\ncalls=3 0\n1 300\n"
            b"cob=other.so\ncfn=crc\ncalls=4 0\n1 0\n"
            b"ob=libz.so\nfl=z.c\nfn=inflate\n1 20\n"
            b"fn=crc\n1 300\nfi=inline.h\ncfn=crc\ncalls=5 0\n1 200\n")
        modules = [module["path"] for module in profile.report["modules"]]
        self.assertCountEqual(
            [(f["symbol"], modules[f["module"]], f["calls"], f["tree"]) for f in profile.functions],
            [("main", "app", 1, 321), ("inflate", "libz.so", 2, 20), ("crc", "libz.so", 8, 300),
             ("crc", "other.so", 4, 0)])

    def test_names_may_be_defined_ahead_and_places_in_any_order(self):
        profile = self.read(b"events: t\nfl=(1) a.c\nfl=(2) b.c\nfn=(1) main\nfn=(2) f\n"
                            b"fn=(3) idle\nfn=(1)\nfl=(1)\n7 1\ncfn=(2)\ncfi=(2)\ncalls=2 0\n8 4\n"
                            b"calls=1 0\n9 1\nfl=(2)\nfn=(2)\n3 5\n")
        self.assertEqual(figures(profile), {"main": (1, 6, 1), "f": (3, 5, 5)})
        self.assertCountEqual([(f["file"], f["line"]) for f in profile.functions],
                              [("a.c", 7), ("b.c", 3)])

    def test_an_events_unit_is_read(self):
        for event, unit, total in [("cpu(ms)", "ns", 3_000_000), ("Time_(10ns)", "ns", 30),
                                   ("space(kB)", "bytes", 3072), ("objects(count)", "objects", 3),
                                   ("heat(J)", "heat(J)", 3)]:
            report = self.read(f"events: {event}\nfn=f\n1 3\ntotals: 3\n".encode()).report
            self.assertEqual([report[key] for key in ("unit", "total", "warnings")],
                             [unit, total, []])

    def test_a_dump_with_no_costs_opens_and_says_so(self):
        for data in (b"events: Ir\n", b"version: 1\ncmd: a\nevents: Ir\nsummary: 0\n\ntotals: 0\n",
                     b"# callgrind format\ncreator: callgrind-3\nevents: Ir\ntotals: 0\n"):
            profile = self.read(data)
            self.assertEqual((profile.report["unit"], profile.functions), ("Ir", []))
            self.assert_warns(profile, "no costs")
        self.assert_refused(b"version: 1\nevents: push\njobs: none\n", "not a profile")

    def test_an_empty_file_does_not_spoil_a_set(self):
        self.write(b"", "cg"), self.write(b"", "lost")
        threads = [self.write(b"events: Ir\nfn=f\n1 5\n", name) for name in ("cg-01", "cg.1-02")]
        profile = self.report("cg", *threads, "lost")
        self.assertEqual([profile.report["total"], profile.report["info"]["runs"]], [10, 2])
        self.assert_warns(profile, "lost: The file is empty")
        self.assertIn(b"is empty", self.ticktree("report", "cg", "lost", status=2).stderr)

    def test_callgrinds_private_dialects_are_refused(self):
        head = b"creator: callgrind-3\nevents: Ir\n"
        self.assert_refused(head + b"frfn=(1) main\nfn=(2) f\n1 1\n", "--mangle-names=no")
        self.assert_refused(head + b"fn=(1) f\nfn=(2) (1)'2\n1 1\n", "--compress-mangled=yes")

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
    def test_periodic_dumps_of_each_thread_add_up_to_the_run(self):
        self.execute("valgrind", "--tool=callgrind", "--callgrind-out-file=out",
                     "--separate-threads=yes", "--dump-every-bb=20000",
                     self.compile(WORK, "-O0"), 3000)
        profile = self.report(*self.folder.glob("out*"))
        self.assert_calls(profile, main=1, **CALLS)
        self.assert_warns(profile)

    @needs("valgrind")
    def test_allocation_trees_have_bytes_and_no_counts(self):
        self.write(b"#include <stdlib.h>\nvoid *get(int n) { return malloc(n); }\n"
                   b"int main(void) { free(get(100)); free(get(20)); free(malloc(3)); }\n", "a.c")
        self.execute("valgrind", "--xtree-memory=full", "--xtree-memory-file=out",
                     self.compile(self.folder / "a.c", "-O0", "-fno-builtin"))
        self.assertEqual(figures(self.report("--event", "totB", "out")),
                         {"main": (None, 123, 3), "get": (None, 120, 120)})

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
        machine.require("x86-64")
        self.execute("gcc", "-m32", "-static", "-nostdlib", "-fno-pie", "-falign-functions=32",
                     "tiny.c")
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
    machine.require("perf events")
    case.execute("perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-F", 500, "-o",
                 "perf.data", *options, program, 1_000_000)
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

    def test_each_field_is_told_from_the_others(self):
        address, frame = "     55f7d018d241", "add+0x21 (/tmp/app)"
        access = "     7ffd8bb57649 [unknown] ([stack])"
        for line, thread, weight in [
            (f"  app 2016  778.181141:  2004008  55f7d018d241 {frame}", ("app", 2016), 2004008),
            (f"             app        700 {address} add", ("app", None), 700),
            (f"              dd {address} add", ("dd", None), 1),
            (f" 2016 {address} add", (None, 2016), 1),
            (f"       700 {address} {frame}", None, 700),
            (f"{address} add", None, 1),
            (f"    tmux: server  2016        700 e: {address} add", ("tmux: server", 2016), 700),
            (f"        worker 2  2016 [001] U     faults: {address} add", ("worker 2", 2016), 1),
            (f"app 2016 2024-05-01 12:30:00.123456        700 {address} add", ("app", 2016), 700),
            (f"app 2016 7.5: 700 faults: {access}              30{address} {frame}",
             ("app", 2016), 700),
            (f"app 2016 7.5: e: {address} add ABI:2    AX:0x3924c", ("app", 2016), 1),
            (f"app 2016 7.5: e: {address} {frame}        1f3a4018 4K\n  a.c:9 ilen: 1 insn: 90",
             ("app", 2016), 1),
            (f"app 2016 7.5: sched:wake: pid=1 CPU 1234 of {address} {frame}", ("app", 2016), 1),
        ]:
            with self.subTest(line):
                profile = self.read(f"{line}\n".encode() * 2)
                self.assertEqual(profile.func, {"add": 2 * weight})
                self.assertEqual([(t["name"], t["tid"]) for t in profile.report["threads"]],
                                 [thread] if thread else [])
                self.assert_warns(profile)

    def test_stacks_read_alike_however_they_are_indented(self):
        for header in "app 20  7.5: 1 e: ", "app 20  7.5: ", "cc1    20 ", "   20 ", "dd ", "":
            for indent in "\t            ", " " * 20, "  ", "":
                with self.subTest(header=header, indent=indent):
                    text = (f"{header}\n{indent}1169 leaf (/a)\n{indent}a2ed main (/a)\n\n"
                            f"{header}\n{indent}a2f0 main (/a)\n\n")
                    profile = self.read(text.encode())
                    self.assertEqual(figures(profile), {"main": (None, 2, 1), "leaf": (None, 1, 1)})
                    self.assert_warns(profile)

    def test_a_name_that_resembles_a_field_stays_whole(self):
        names = "ABI::get", "IPC::send", "Lazy: f a.js:12", "void (anonymous namespace)::f", "face"
        for layout in "app 1 7.5: e:      55f7d018d241 {}\n", "app 1 7.5: e:\n\t1169 {} (/a)\n\n":
            profile = self.read("".join(map(layout.format, names)).encode())
            self.assertEqual(profile.func, dict.fromkeys(names, 1))

    def test_an_inlined_frame_keeps_its_module_beside_source_lines(self):
        profile = self.read(b"app 1 7.5: e: \n\t1169 square\n  a.c:3 (inlined)\n"
                            b"\t1169 main (/a)\n  a.c:9\n\n|3   return x * x;\n")
        self.assertEqual([(f["symbol"], f["module"]) for f in profile.functions],
                         [("square", 0), ("main", 0)])
        self.assert_warns(profile)

    def test_a_number_is_part_of_the_command_where_threads_have_none(self):
        profile = self.read(b"app 7.5: e: 1169 f (/a)\nworker 2 7.6: e: 1169 f (/a)\n")
        self.assertEqual([t["name"] for t in profile.report["threads"]], ["app", "worker 2"])

    def test_samples_without_symbols_say_which_fields_to_add(self):
        self.assert_refused(b"app 2016 [001] 7.5: sched:wake: pid=1\n", "ip and sym")
        self.assert_warns(self.read(b"     55f7d018d241 (/tmp/app)\n"), "ip and sym")

    def test_other_text_with_addresses_is_not_taken_for_it(self):
        for data in (b"0000000000401136 T main\nffffffff81000000 T _text\n",
                     b"main:\n\tadd eax, ebx\n\tdec ecx\n"):
            self.assert_refused(data, "not a profile")
        self.assertEqual(self.read(b"f 1000000000000000\n").func, {"f": 10 ** 15})
        self.assertEqual(self.read(b"pid 1234 f (/a.py:3) 7\n").func, {"pid 1234 f (/a.py:3)": 7})

    @needs("perf")
    def test_real_files_agree_with_perf_report(self):
        program = self.compile(WORK, "-O0")
        for stacks in [], ["-g"]:
            rows = sample_with_perf(self, program, *stacks)
            for fields in ([], ["--header", "-F", "+pid"], ["-F", "comm,tid,event,ip,sym,dso"],
                           ["-F", "ip,sym"], ["-F", "comm,ip,sym,symoff"], ["-F", "tid,ip,sym"],
                           ["-F", "+misc,+insn,-time", "--show-task-events"]):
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


def stacks_pprof(stacks, unit="count", drop="", keep="", more=b""):
    """A sample of 3 for each stack, which is a list of names from the root on."""
    names = sorted({name for stack in stacks for name in stack})
    strings = ["", "cpu", unit, drop, keep, *names]
    return b"".join([
        field(1, field(1, 1) + field(2, 2)),
        *(field(2, field(1, varints(*(names.index(name) + 1 for name in reversed(stack))))
                + field(2, 3)) for stack in stacks),
        *(field(4, field(1, i) + field(4, field(1, i)))
          + field(5, field(1, i) + field(2, i + 4) + field(3, i + 4))
          for i in range(1, len(names) + 1)),
        *(field(6, string.encode()) for string in strings), field(7, 3), field(8, 4), more])


class Pprof(FormatCase):
    def test_fields_that_ticktree_does_not_use_are_skipped(self):
        for more in field(15, 1), field(13, 1), field(13, b"\1\2"), field(16, b"later"):
            self.assertEqual(self.read(stacks_pprof([["f"]], more=more)).func, {"f": 3})

    def test_units_of_time_and_size_are_converted(self):
        for unit, expected in [("microseconds", ("ns", 3000)), ("ms", ("ns", 3 * 10 ** 6)),
                               ("Seconds", ("ns", 3 * 10 ** 9)), ("μs", ("ns", 3000)),
                               ("hours", ("ns", 10800 * 10 ** 9)), ("kilobytes", ("bytes", 3072)),
                               ("bs", ("bs", 3))]:
            report = self.read(stacks_pprof([["f"]], unit)).report
            self.assertEqual((report["unit"], report["total"]), expected)
        period = field(6, b"milliseconds") + field(11, field(2, 6)) + field(12, 4)
        report = self.read(stacks_pprof([["f"]], "samples", more=period)).report
        self.assertEqual(report["ticks_per_second"], 250)

    def test_dropped_frames_give_their_time_to_their_callers(self):
        stacks = [["main", "malloc", "inner"], ["main", "mallocate"], ["main", "tc_keep"],
                  ["main", "f", "tc_new(unsigned long)"], ["main", "f", "_Z6tc_newm"],
                  ["malloc", "hook", "malloc"]]
        profile = self.read(stacks_pprof(stacks, drop="malloc|tc_\\w+", keep="tc_k.*"))
        self.assertEqual(profile.func, {"main": 3, "mallocate": 3, "tc_keep": 3, "f": 6,
                                        "malloc": 0, "hook": 3})
        self.assertNotIn("inner", figures(profile))

    def test_a_bad_or_slow_pattern_drops_nothing(self):
        stack = ["main", "a" * 60]
        profile = self.read(stacks_pprof([stack], drop="(a"))
        self.assert_warns(profile, "drop_frames")
        self.assertCountEqual(figures(profile), stack)
        self.assertCountEqual(figures(self.read(stacks_pprof([stack], drop="(a|aa)+[bc]"))), stack)

    def test_a_legacy_profile_is_told_to_go_through_pprof(self):
        for data in (struct.pack("<8Q", 0, 3, 0, 10000, 0, 0, 1, 0),
                     struct.pack(">8I", 0, 3, 0, 10000, 0, 0, 1, 0),
                     b"heap profile: 1: 8 [1: 8] @ heap/1048576\n1: 8 [1: 8] @ 0x4011a6\n",
                     gzip.compress(b"goroutine profile: total 1\n1 @ 0x4011a6\n"),
                     b"--- mutex:\ncycles/second=2400000000\n"):
            self.assert_refused(data, "pprof -proto")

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
        self.execute("go", "run", TESTS / "data/formats/programs/busy.go", env=GO)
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
            for shape in [], ["-call_tree"]:
                converted = self.read(self.execute(
                    "go", "tool", "pprof", "-callgrind", *shape, "-symbolize=none",
                    f"-sample_index={event}", f"-unit={suffix}", name, env=GO).stdout)
                self.assertEqual(converted.report["unit"], unit)
                self.assertEqual(figures(converted)[function], figures(profile)[function])
                self.assertLessEqual(set(figures(converted)), set(figures(profile)))


if __name__ == "__main__":
    runner.main()
