"""The exports, read by their real consumers, and the session file across versions."""

import json
import re
import zlib
from xml.etree import ElementTree

import runner
from cases import GO, RULE, WORK, FormatCase, figures, frame_session, needs, sample, varints

SVG = "{http://www.w3.org/2000/svg}"
SESSION = sample("version-1.ticktree")
HOSTILE = [b'"];evil[label="x', b"</title><script>alert(1)</script>", b"a;b 9", b"\\N&amp;\\",
           b"(1) fn=x", b"\x01\x1b[2J\xff\xef\xbf\xbf", b"w" * 20_000]
HOSTILE_LOG = b"".join(RULE + b"%s\t0\t10\t10\n" % name for name in HOSTILE)


class Sessions(FormatCase):
    def test_a_version_1_file_still_opens(self):
        profile = self.read(SESSION)
        self.assertEqual(figures(profile), {"main": (1, 9000, 1000), "_Z4worki": (3, 6000, 2000),
                                            "leaf": (30, 6000, 6000)})
        self.assertEqual(profile.edges["_Z4worki", "leaf"], 20)
        self.assertEqual(profile.report["info"]["title"], "./app --fast")
        self.assertEqual([thread["name"] for thread in profile.report["threads"]], ["app", "pool"])
        self.assertEqual(profile.report["sites"][0]["line"], 12)
        self.assertEqual(profile.report["skipped"][0]["symbol"], "tiny")

    def test_a_version_2_recording_still_opens_whole(self):
        run = sample("version-2-run.ticktree")
        profile = self.read(run)
        self.assertEqual(profile.edges["main", "step"], 500000)
        self.assertEqual(profile.report["processes"][0]["crash"]["line"], 34)
        self.assertEqual(max(profile.report["lines"], key=lambda row: row["func"])["line"], 16)
        [lock] = [wait for wait in profile.report["waits"] if wait["kind"] == "lock"]
        self.assertEqual((lock["target"], lock["held_in"], lock["time"]), ("big", "hold", 36970431))
        self.assertEqual(self.read(run, "--event", "leaked").report["total"], 1234)
        halves = [self.read(run, option, "0.12").calls["step"] for option in ("--to", "--from")]
        self.assertEqual((sum(halves), min(halves) > 0), (500000, True))

    def test_a_copy_with_converted_line_ends_is_reported_as_damaged(self):
        for old, new in (b"\n", b"\r\n"), (b"\r\n", b"\n"):
            self.assert_refused(sample("version-1.ticktree").replace(old, new), "checksum")

    def test_a_newer_version_is_refused(self):
        self.assert_refused(frame_session(b"anything", version=3), "version 3.*newer Ticktree")

    def test_later_tables_and_columns_are_skipped(self):
        body = zlib.decompress(SESSION[12:-12])
        start = body.rindex(varints(14, 3, 1))
        body = body[:start] + varints(14, 5, 1) + body[start + 3:] + varints(300, 7)
        body += varints(90, 2, 2, 1, 2, 3, 2**60)
        self.assertEqual(self.read(frame_session(body)).report, self.read(SESSION).report)


class Stacks(FormatCase):
    def test_folded_merges_threads_and_says_what_is_left_out(self):
        written, said = self.export("folded", SESSION)
        self.assertEqual(sorted(written.decode().splitlines()), [
            "main 1000", "main;leaf 2000", "main;work(int) 2000", "main;work(int);leaf 4000"])
        self.assertRegex(said, "Left out.*call counts.*thread.*call sites")

    def test_paths_estimated_from_counts_say_so_and_keep_the_total(self):
        written, said = self.export("folded", sample("recursion-ldc130.log"))
        self.assertEqual(sum(int(line.split()[-1]) for line in written.splitlines()), 148529)
        self.assertIn("estimated", said)

    def test_speedscope_has_a_profile_for_each_thread(self):
        document = json.loads(self.export("speedscope", SESSION)[0])
        names = [frame["name"] for frame in document["shared"]["frames"]]
        stacks = {}
        for profile in document["profiles"]:
            self.assertEqual((profile["type"], profile["unit"]), ("sampled", "nanoseconds"))
            self.assertEqual(profile["endValue"] - profile["startValue"], sum(profile["weights"]))
            stacks[profile["name"]] = {
                ";".join(names[frame] for frame in frames): weight
                for frames, weight in zip(profile["samples"], profile["weights"], strict=True)}
        self.assertEqual(stacks, {
            "app (41)": {"main": 1000, "main;work(int)": 2000, "main;work(int);leaf": 4000},
            "pool (42)": {"main;leaf": 2000}})

    @needs("go")
    def test_pprof_reads_times_calls_and_threads(self):
        self.export("pprof", SESSION)

        def pprof(*options):
            result = self.execute("go", "tool", "pprof", *options, "out", env=GO)
            self.assertEqual(result.stderr, b"")
            return result.stdout.decode()

        self.assertRegex(pprof("-top", "-unit=ns"), r"2000ns .* 6000ns .* work\(int\)")
        self.assertRegex(pprof("-top", "-sample_index=calls"), r"\n +30 .* leaf")
        self.assertRegex(pprof("-tags", "-unit=ns"), r"2000\S*ns .*pool \(42\)")


class Graphs(FormatCase):
    @needs("callgrind_annotate")
    def test_callgrind_annotate_reads_times_and_calls(self):
        self.export("callgrind", SESSION)
        result = self.execute("callgrind_annotate", "--auto=no", "--inclusive=yes",
                              "--tree=calling", "out")
        self.assertEqual(result.stderr, b"")
        for row in (r"9,000 .* PROGRAM TOTALS", r"6,000 .* \* +app.c:work\(int\) \[/opt/app\]",
                    r"4,000 .* > +leaf.c:leaf \(20x\)"):
            self.assertRegex(result.stdout.decode(), row)

    def test_unknown_counts_come_back_from_callgrind_as_unknown(self):
        written, said = self.export("callgrind", sample("work.folded"))
        self.assertIn("written as 1", said)
        self.assertEqual(figures(self.read(written)), figures(self.read(sample("work.folded"))))

    def test_callgrind_keeps_call_sites_with_and_without_counts(self):
        counted = sample("work.callgrind")
        for data in counted, counted.replace(b"cmd:", b"desc: Calls: unknown, written as 1\ncmd:"):
            sites = self.read(self.export("callgrind", data)[0]).report["sites"]
            self.assertEqual(sorted((site["line"], site["time"]) for site in sites),
                             [(6, 0), (22, 100), (23, 20), (24, 30)])

    def draw(self, data):
        self.export("dot", data)
        result = self.execute("dot", "-Tsvg", "out")
        self.assertEqual(result.stderr, b"")
        groups = list(ElementTree.fromstring(result.stdout).iter(SVG + "g"))
        return [[[text.text.strip() for text in group.iter(SVG + "text")]
                 for group in groups if group.get("class") == kind] for kind in ("node", "edge")]

    @needs("dot")
    def test_dot_draws_functions_and_counts(self):
        nodes, edges = self.draw(SESSION)
        self.assertIn(["work", "tree 6.00 µs (66.7%)", "func 2.00 µs (22.2%)", "3×"],
                      [[line.replace("\xa0", " ") for line in node] for node in nodes])
        self.assertEqual(sorted(edges), [["10×"], ["20×"], ["3×"]])

    @needs("dot")
    def test_hostile_names_stay_text_in_dot(self):
        nodes, _ = self.draw(HOSTILE_LOG)
        self.assertEqual(len(nodes), len(HOSTILE))
        self.assertIn("\\N&amp;\\", [node[0] for node in nodes])

    def test_a_large_graph_is_pruned_and_says_so(self):
        written, said = self.export("dot", b"".join(b"main;f%d 1\n" % i for i in range(1000)))
        self.assertEqual(written.count(b"tooltip"), 150)
        self.assertIn("functions: 851", said)

    def test_flame_boxes_are_as_wide_as_their_time(self):
        picture = ElementTree.fromstring(self.export("svg", sample("work.folded"))[0])
        boxes = {group[0].text.split(":")[0]: group[1]
                 for group in picture.find("*[@id='boxes']")}
        leaf, main = (float(boxes[name].get("width")) for name in ("leaf", "main"))
        self.assertAlmostEqual(leaf / main, 40 / 52, places=4)
        self.assertLess(float(boxes["leaf"].get("y")), float(boxes["work"].get("y")))


class Timeline(FormatCase):
    def test_long_calls_are_complete_events_in_microseconds(self):
        events = json.loads(self.export("chrome", SESSION)[0])["traceEvents"]
        self.assertEqual(
            [(e["name"], e["ts"], e["dur"], e["pid"], e["tid"], e["args"]) for e in events
             if e["ph"] == "X"],
            [("work(int)", 0.5, 3.25, 41, 41, {"callers": ["main"]}),
             ("leaf", 4, 0.9, 41, 42, {"unfinished": True, "callers": ["main"]})])
        self.assertIn(("thread_name", 42, {"name": "pool"}),
                      [(e["name"], e["tid"], e["args"]) for e in events if e["ph"] == "M"])

    def test_a_profile_without_single_calls_is_refused(self):
        name = self.write(sample("work.folded"))
        self.assertIn(b"timeline", self.ticktree("export", "-f", "chrome", name, status=2).stderr)


class Recordings(FormatCase):
    def setUp(self):
        super().setUp()
        self.write(b"static void leaf(void) {}\n"
                   b"__attribute__((constructor)) static void early(void) { leaf(); }\n",
                   "other.c")
        program = self.compile(WORK, "-O0", "-finstrument-functions", "other.c")
        self.recorded = self.record(program, 1_000_000)
        self.session = (self.folder / "run.ticktree").read_bytes()

    def test_trace_log_and_callgrind_keep_counts_times_and_statics(self):
        for form in "trace-log", "callgrind":
            profile = self.read(self.export(form, self.session)[0])
            for name, calls in ("leaf@work.c", 30), ("leaf@other.c", 1), ("fib", 531):
                self.assertEqual(profile.calls[name], calls)
            self.assertEqual(figures(profile)["is_even"], figures(self.recorded)["is_even"])
            self.assertEqual(profile.report["total"], self.recorded.report["total"])
            self.assert_warns(profile)

    def test_pprof_keeps_apart_the_static_functions_of_one_header(self):
        self.write(b"static void shared(void) { for (volatile int i = 0; i < 9999; i++); }\n",
                   "h.h")
        self.write(b'#include "h.h"\nvoid other(void) { shared(); shared(); }\n', "b.c")
        self.write(b'#include "h.h"\nvoid other(void);\nint main(void) { shared(); other(); }\n',
                   "a.c")
        self.record(self.compile(self.folder / "a.c", "-O0", "b.c"), options=["--time-every-call"])
        profile = self.read(self.export("pprof", (self.folder / "run.ticktree").read_bytes())[0])
        shared = [f for f in profile.functions if f["symbol"] == "shared"]
        self.assertEqual({f["name"]: f["calls"] for f in shared},
                         {"shared@a.c": 1, "shared@b.c": 2})

    def test_the_timeline_holds_every_long_call(self):
        events = json.loads(self.export("chrome", self.session)[0])["traceEvents"]
        durations = sorted(call["duration"] for call in self.recorded.report["slow_calls"])
        self.assertEqual(sorted(round(e["dur"] * 1000) for e in events if e["ph"] == "X"),
                         durations)


class HostileNames(FormatCase):
    def test_svg_holds_no_markup_from_a_name(self):
        picture = ElementTree.fromstring(self.export("svg", HOSTILE_LOG)[0])
        self.assertEqual({element.tag for element in picture.iter()},
                         {SVG + tag for tag in "svg style rect text g title defs script".split()})
        script = ElementTree.fromstring(self.export("svg", sample("work.folded"))[0])[-1]
        self.assertEqual([found.text for found in picture.iter(SVG + "script")], [script.text])
        self.assertIn(HOSTILE[1].decode(),
                      [t.text.split(": ")[0] for t in picture.iter(SVG + "title")])

    def test_json_keeps_the_names(self):
        frames = json.loads(self.export("speedscope", HOSTILE_LOG)[0])["shared"]["frames"]
        self.assertEqual([frame["name"].encode() for frame in frames[:5]], HOSTILE[:5])

    def test_folded_gains_no_frames(self):
        written, said = self.export("folded", HOSTILE_LOG)
        self.assertIn(b"a_b 9 10", written.splitlines())
        self.assertNotIn(b";", written)
        self.assertIn("“_” replaces", said)


class Locales(FormatCase):
    @needs("localedef")
    def test_a_decimal_comma_changes_no_export(self):
        self.execute("localedef", "-i", "de_DE", "-f", "UTF-8", self.folder / "de_DE.UTF-8")
        german = {"LOCPATH": str(self.folder), "LC_ALL": "de_DE.UTF-8"}
        name = self.write(SESSION)
        self.assertRegex(self.ticktree("report", name, env=german).stdout, re.compile(rb"66,7"))
        for form in ("ticktree trace-log callgrind folded pprof speedscope chrome dot svg").split():
            with self.subTest(form):
                self.assertEqual(self.ticktree("export", "-f", form, name, env=german).stdout,
                                 self.ticktree("export", "-f", form, name).stdout)


if __name__ == "__main__":
    runner.main()
