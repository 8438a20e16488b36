"""trace.log as the D runtime writes it, as people mangle it, and as Ticktree writes it."""

import gzip
import json

import runner
from cases import RULE, FormatCase, figures, needs, sample
from harness import TESTS, Profile

CLEAN = sample("recursion-ldc130.log")
FIB, LEAF = "_D9recursion3fibFiZi", "_D9recursion4leafFiZi"
TIMER = b"\n======== Timer Is 1000 Ticks/Sec, Times are in Microsecs ========\n"


def log(*blocks):
    return b"".join(RULE + block + b"\n" for block in blocks) + TIMER


class Reading(FormatCase):
    def test_figures_are_the_files_own_and_a_root_has_one_call(self):
        profile = self.read(CLEAN)
        self.assertEqual(figures(profile)[FIB], (1973, 92889, 92889))
        self.assertEqual(figures(profile)["_Dmain"], (1, 148529, 38672))
        self.assertEqual(profile.edges[FIB, FIB], 1972)
        self.assertEqual(profile.edges["_Dmain", LEAF], 1000)
        self.assertEqual([profile.report[key] for key in ("unit", "total", "ticks_per_second")],
                         ["ticks", 148529, None])
        self.assert_warns(profile)

    def test_variants_give_the_same_result(self):
        for data in CLEAN, sample("unicode-ldc142.log"):
            text, clean = data.decode(), self.read(data).report
            variants = {
                "CRLF": data.replace(b"\n", b"\r\n"),
                "BOM": text.encode("utf-8-sig"),
                "UTF-16": text.replace("\n", "\r\n").encode("utf-16"),
                "UTF-16BE in gzip": gzip.compress(("\ufeff" + text).encode("utf-16-be")),
                "gzip in two members": gzip.compress(data[:99]) + gzip.compress(data[99:]),
                "underlined title": b"Run 3 of 4 5 6 7\n" + RULE + b"\n" + data,
                "blank lines": data.replace(b"\n", b"\n\n"),
                "trailing blanks": data.replace(b"\n", b" \t \n"),
                "tabs as spaces": data.replace(b"\t", b" "),
                "tab stops": data.expandtabs(),
                "indented": b"    " + data.expandtabs().replace(b"\n", b"\n    "),
                "no table": data.split(b"\n\n====")[0],
            }
            for name, variant in variants.items():
                with self.subTest(name):
                    self.assertEqual(self.read(variant).report, clean)

    def test_standard_input_is_read(self):
        result = self.ticktree("report", "--format", "json", "-", input=gzip.compress(CLEAN))
        self.assertEqual(Profile(json.loads(result.stdout)).calls[FIB], 1973)

    def test_a_name_runs_to_the_end_of_its_field(self):
        names = [b"12 monkeys 1 2 3", b"?f@@YAXXZ", b"$x", b"@y", b"n" * 300_000]
        data = log(*(b"\t    2\tmain\n%s\t2\t5\t5" % name for name in reversed(names)),
                   b"main\t0\t26\t1" + b"".join(b"\n\t    2\t" + name for name in names))
        for variant in data, data.replace(b"\t", b"    "):
            profile = self.read(variant)
            self.assertEqual(profile.edges, {("main", name.decode()): 2 for name in names})
            self.assert_warns(profile)

    def test_3579545_is_not_a_frequency(self):
        data = sample("sleep1s-dmd2065.log")
        profile = self.read(data)
        self.assertIsNone(profile.report["ticks_per_second"])
        self.assert_warns(profile, "3579545")
        profile = self.read(data, "--ticks-per-second", "2445600000")
        self.assertEqual(profile.report["ticks_per_second"], 2445600000)
        self.assert_warns(profile)
        self.assertEqual(self.read(log(b"f\t0\t1\t1")).report["ticks_per_second"], 1000)

    def test_counts_exceed_32_bits_and_wrapped_ones_are_restored(self):
        for written, calls, warnings in [(8000000000, 8000000000, []),
                                         (-1294967296, 3000000000, ["32 bits"]),
                                         (2**64 - 1294967296, 3000000000, ["32 bits"])]:
            profile = self.read(log(b"\t%d\tm\nf\t%d\t1\t1" % (written, written),
                                    b"m\t0\t2\t1\n\t%d\tf" % written))
            self.assertEqual((profile.calls["f"], profile.edges["m", "f"]), (calls, calls))
            self.assert_warns(profile, *warnings)

    def test_contradictory_times_are_kept_and_flagged(self):
        for tree, func, phrase in (5, -3, "negative"), (5, 9, "exit"), (900, 5, "recursion"):
            profile = self.read(log(b"f\t0\t%d\t%d" % (tree, func), b"g\t0\t7\t7", b"h\t0\t7\t7"))
            self.assertEqual(figures(profile)["f"], (1, tree, func))
            self.assertEqual([f["symbol"] for f in profile.functions if "suspect" in f["flags"]],
                             ["f"])
            self.assert_warns(profile, phrase)
        profile = self.read(sample("exitcall-ldc130.log"))
        self.assertIn("suspect", profile.function("_Dmain")["flags"])

    def test_joined_logs_are_summed_unless_their_timers_differ(self):
        profile = self.read(CLEAN + CLEAN)
        self.assertEqual(figures(profile)[LEAF], (2000, 18842, 18842))
        self.assert_warns(profile, "several logs")
        self.assert_refused(CLEAN + log(b"f\t0\t1\t1"), "timers differ")


class Damage(FormatCase):
    def test_a_cut_anywhere_is_reported_and_leaves_no_wrong_figure(self):
        clean = figures(self.read(CLEAN))
        for size in range(64, CLEAN.index(b"\n\n===="), 3):
            with self.subTest(size):
                profile = self.read(CLEAN[:size])
                self.assert_warns(profile, "cut short")
                for symbol, found in figures(profile).items():
                    for figure, right in zip(found, clean[symbol]):
                        self.assertIn(figure, (right, None))

    def test_a_cut_gzip_file_opens_and_a_changed_one_does_not(self):
        packed = gzip.compress(CLEAN)
        self.assert_warns(self.read(packed[:-20]), "gzip data is cut short")
        self.assert_refused(packed[:-8] + bytes(8), "gzip data is damaged")

    def test_overwritten_names_leave_the_rest_intact(self):
        garbage = [b"", b"", b"\x03\x9e\t", b"a\0b", b"======== Timer Is 1000 Tick"]
        profile = self.read(log(*(b"\t    1\tmain\n%s\t1\t5\t5" % name for name in garbage),
                                b"\t    3\tmain\na\t3\t9\t9", b"main\t0\t40\t6\n\t    3\ta"))
        self.assertEqual(figures(profile)["a"], (3, 9, 9))
        self.assertEqual(profile.report["total"], 40)
        self.assert_warns(profile, "Delete trace.log between runs")

    @needs("ldc2")
    def test_a_log_that_the_real_runtime_merged_into(self):
        self.execute("ldc2", "-fdmd-trace-functions", TESTS / "data/formats/programs/merging.d")
        self.execute("./merging", "early")
        self.assert_warns(self.report("trace.log"))
        self.execute("./merging")
        profile = self.report("trace.log")
        self.assertEqual(profile.calls["_D7merging6alwaysFiZi"], 2)
        # What replaces the name is whatever was in freed memory, which may be the name itself.
        if "_D7merging5earlyFiZi" not in profile.calls:
            self.assertIn("Delete trace.log", " ".join(profile.report["warnings"]))

    def test_lost_and_garbled_lines_are_reported(self):
        profile = self.read(CLEAN.replace(b"\t 1000\t_Dmain\n", b"?!\n"))
        self.assertEqual(profile.edges["_Dmain", LEAF], 1000)
        self.assert_warns(profile, "disagree", "line 7")

    def test_the_table_is_not_read_when_the_timer_line_is_garbled(self):
        profile = self.read(CLEAN.replace(b"Timer freq", b"Timer\xc2\xa0freq"))
        self.assertEqual(figures(profile), figures(self.read(CLEAN)))
        self.assert_warns(profile, "line 24")

    def test_a_log_in_a_tar_archive_is_not_read_as_a_damaged_one(self):
        self.write(sample("recursion-ldc130.log"), "trace.log")
        for options in "-c", "-cz":
            self.assert_refused(self.execute("tar", options, "trace.log").stdout, "tar archive")

    def test_what_is_no_profile_gets_a_message(self):
        for data, phrase in [(b"", "empty"), (b"Notes\n" + RULE + b"Chapter 1\n", "not a profile"),
                             (b"\nFUNCTIONS\n\t_Dmain\n", "link order"), (TIMER, "no functions"),
                             (b"\x7fELF\2\1\1\0", "is a program"), (b"PERFILE2h\0", "perf script"),
                             (b"name;calls\nmain;1\n", "not a profile"),
                             (b"a;b 1\ra;c 2\r", "carriage returns"),
                             (b"Version 2\nBuilt on day 3\n", "not a profile"),
                             (b"\n\nhello\n", "not a profile"),
                             (bytes(range(256)), "not a profile")]:
            with self.subTest(data[:20]):
                self.assert_refused(data, phrase)
        self.assertIn(b"directory", self.ticktree("report", ".", status=2).stderr)


class Writing(FormatCase):
    def test_the_layout_is_the_runtimes(self):
        blocks = log(b"\t    4\tmain\nleaf\t4\t30\t30", b"main\t0\t32\t2\n\t    4\tleaf")
        self.assertEqual(self.export("trace-log", blocks), (blocks + b"""
  Num          Tree        Func        Per
  Calls        Time        Time        Call

      4       30000       30000        7500     leaf
      1       32000        2000        2000     main
""", ""))

    def test_names_keep_their_bytes_also_through_a_session(self):
        data = log(b"_D3std5stdio\x80\x85\x91Zv\t0\t-1\t-7")
        session, _ = self.export("ticktree", data)
        self.assertTrue(self.export("trace-log", session)[0].startswith(data))

    def test_static_functions_of_one_name_stay_apart(self):
        written, said = self.export("trace-log", sample("work.callgrind"))
        profile = self.read(written)
        self.assertEqual(figures(profile)["helper@work.c"], (1, 20, 20))
        self.assertEqual(figures(profile)["helper@other.c"], (3, 30, 30))
        self.assert_warns(profile)
        self.assertIn("share a name", said)

    def test_a_profile_without_counts_is_refused(self):
        name = self.write(sample("work.folded"))
        result = self.ticktree("export", "--format", "trace-log", "-o", "out", name, status=2)
        self.assertIn(b"call counts", result.stderr)
        self.assertFalse((self.folder / "out").exists())


if __name__ == "__main__":
    runner.main()
