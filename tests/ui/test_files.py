"""Opening, reloading, saving and exporting files, and what the window remembers."""

import os
import shutil

import runner
from driver import WindowCase
from harness import BUILD
from profiles import EDGES, FUNCTIONS, STACKS, trace_log


class Files(WindowCase):
    def setUp(self):
        super().setUp()
        self.log = self.folder / "trace.log"
        self.log.write_text(trace_log())

    def title(self, window):
        return window.find(type="TtWindow").text

    def test_a_file_that_is_no_profile_gets_a_message_and_a_second_try(self):
        self.log.write_text("<b>Dear & near</b>\n")
        window = self.open("trace.log")
        window.shows(str(self.log), within="failure")
        self.log.write_text(trace_log())
        window.click("Try Again")
        window.shows("5 functions")

    def test_without_a_display_the_report_is_suggested(self):
        environment = self.desktop.environment | {"DISPLAY": "", "ASAN_OPTIONS": "detect_leaks=0"}
        result = self.ticktree("trace.log", env=environment, status=2)
        self.assertIn("ticktree report FILE", result.stderr.decode())

    def test_a_cut_log_opens_with_its_warning(self):
        self.log.write_text(trace_log()[:-100])
        [warning, *_] = self.report("trace.log").report["warnings"]
        window = self.open("trace.log")
        window.click("warnings")
        window.shows(warning[-30:], within="AdwMessageDialog")

    def test_several_files_are_merged_unless_tabs_are_asked_for(self):
        shutil.copy(self.log, self.folder / "other.log")
        window = self.open("trace.log", "other.log")
        window.expect(lambda: [row[:2] for row in window.rows("functions")[:1]], [["blit", "200"]])
        window.key("ctrl+q")
        self.assertEqual(window.ended(), 0)
        window = self.open("--tabs", "trace.log", "other.log")
        window.find("trace.log", within="tabs")
        window.expect(lambda: [row[:2] for row in window.rows("functions")[:1]], [["blit", "100"]])

    def test_files_of_different_units_can_be_opened_separately(self):
        (self.folder / "stacks").write_text(STACKS)
        window = self.open("trace.log", "stacks")
        window.click("Open Separately")
        window.shows("100 samples in all")
        window.key("ctrl+w")
        window.shows("5 functions")
        window.key("ctrl+w")
        window.find("start")

    def test_loading_can_be_cancelled(self):
        os.mkfifo(self.folder / "slow")
        self.addCleanup(os.close, os.open(self.folder / "slow", os.O_RDWR))
        window = self.open("slow")
        window.find("Progress")
        window.click("Cancel")
        window.find("start")

    def test_a_dropped_file_opens(self):
        window = self.open()
        target = window.find("start")
        self.desktop.start(BUILD / "tests" / "ui" / "drag-source", self.log)
        source = window.xdotool("search", "--sync", "--onlyvisible", "--name", "drag-source")

        def dropped():
            window.xdotool("mousemove", "--window", source.split()[0], 20, 20, "mousedown", 1)
            for step in 40, 80, 200, 300, 310, 320:
                window.xdotool("sleep", 0.1, "mousemove", "--window", target.surface, step, step)
            window.xdotool("sleep", 0.1, "mouseup", 1, "sleep", 0.3)
            return not window.all("start")
        window.wait(dropped, "the drop")
        window.shows("5 functions")

    def test_a_changed_file_is_offered_again_and_keeps_the_selection(self):
        window = self.open("trace.log")
        window.select("lex")
        self.log.write_text(trace_log(FUNCTIONS | {"aardvark": (0, 7, 7)}, EDGES))
        window.click("Reload")
        window.shows("6 functions")
        window.expect(lambda: window.names("functions", selected=True), ["lex"])
        window.gone("Reload")

    def test_a_frequency_turns_ticks_into_seconds(self):
        window = self.open("trace.log")
        window.click("Set Tick Frequency…")
        window.fill("frequency", "fast")
        window.find("Apply", sensitive=False)
        window.fill("frequency", "2 kHz")
        window.key("Return")
        window.shows("500 ms in all")
        window.gone("Set Tick Frequency…")

    def test_a_saved_session_is_among_the_recent_files(self):
        window = self.open("trace.log")
        window.click("Save Session")
        window.choose_file(self.folder / "a & b.ticktree")
        window.shows("Saved “a & b.ticktree”")
        self.assertEqual(self.report("a & b.ticktree").calls["lex"], 40)
        self.assertEqual((self.folder / "a & b.ticktree").stat().st_mode & 0o777, 0o600)
        window.key("ctrl+q")
        window.ended()
        window = self.open()
        window.click("a & b.ticktree", within="start")
        window.shows("5 functions")
        self.assertEqual(self.title(window), "a & b.ticktree – Ticktree")

    def test_only_profiles_that_open_are_among_the_recent_files(self):
        (self.folder / "letter.txt").write_text("Dear all,\n")
        spoiled = shutil.copy(self.log, self.folder / "spoiled.log")
        window = self.open("--tabs", "trace.log", "spoiled.log")
        window.shows("5 functions")
        window.key("ctrl+o")
        window.choose_file(self.folder / "letter.txt")
        window.click("Close Tab", within="failure")
        for title in "spoiled.log", "trace.log":
            window.find(f"{title} – Ticktree", type="TtWindow")
            window.key("ctrl+w")

        def recent():
            return {text for text in window.texts("start") if text.endswith((".log", ".txt"))}
        window.expect(recent, {"trace.log", "spoiled.log"})
        spoiled.write_text("Dear all,\n")
        window.click("spoiled.log", within="start")
        window.click("Close Tab", within="failure")
        window.expect(recent, {"trace.log"})

    def test_a_name_that_is_not_utf8_opens(self):
        name = os.fsencode(self.folder) + b"/caf\xe9.log"
        shutil.copy(self.log, name)
        window = self.open(name)
        window.shows("5 functions")
        self.assertEqual(self.title(window), "caf\ufffd.log – Ticktree")

    def test_every_format_of_the_command_is_offered(self):
        window = self.open("trace.log")
        window.click("Export…")
        offered = {row.name for row in window.find("formats").all(css="row")}
        self.assertEqual(offered, set("ticktree trace-log trace-def symbol-order section-order "
                                      "linker-script callgrind folded pprof speedscope chrome "
                                      "firefox dot svg".split()))
        window.click("chrome")  # A log has no single calls to draw.
        window.find("obstacle")
        window.find("accept", sensitive=False)
        window.click("trace-log")
        window.click("accept")
        window.choose_file(self.folder / "again.log")
        window.shows("Saved “again.log”")
        self.assertEqual(self.report("again.log").edges, EDGES)

    def test_an_export_has_the_programs_arguments_only_on_request(self):
        (self.folder / "run").write_text("cmd: app SECRET\nevents: Ir\nfn=main\n1 5\n")
        window = self.open("run")
        for name, wanted in ("bare.dot", False), ("whole.dot", True):
            window.click("Export…")
            window.click("dot")
            if wanted:
                window.click("with-arguments")
            window.click("accept")
            window.choose_file(self.folder / name)
            window.shows(f"Saved “{name}”")
            text = (self.folder / name).read_text()
            self.assertEqual(['label="app' in text, "SECRET" in text], [True, wanted])
            window.key("Escape")
            window.gone(f"Saved “{name}”")

    def test_an_export_spares_the_file_that_is_shown(self):
        window = self.open("trace.log")
        window.click("Export…")
        window.click("folded")
        window.click("accept")
        window.choose_file(self.log, replace=True)
        window.shows("is an input of this export")
        self.assertEqual(self.log.read_text(), trace_log())

    def test_the_link_order_is_shown_as_it_is_written(self):
        window = self.open("trace.log")
        window.click("Export…")
        window.click("symbol-order")
        window.shows("--symbol-ordering-file=symbol-order.txt", within="flags")
        window.shows("no addresses", within="pages")
        shown = window.wait(lambda: [row[1] for row in window.rows("link-order")])
        window.click("accept")
        window.choose_file(self.folder / "order.txt")
        window.shows("Saved “order.txt”")
        self.assertCountEqual(shown, FUNCTIONS)
        self.assertEqual((self.folder / "order.txt").read_text().split(), shown)

    def test_another_tab_can_be_the_baseline(self):
        (self.folder / "new.log").write_text(trace_log(FUNCTIONS | {"extra": (0, 70, 70)}, EDGES))
        window = self.open("--tabs", "trace.log", "new.log")
        window.shows("6 functions")
        window.settle()
        window.key("ctrl+d")
        window.click("trace.log", within="baselines")
        window.shows("extra", within="compare")

        # The baseline is filtered too, or all that is out of focus would seem to have vanished.
        window.click("parse", within="functions", button=3)
        window.click("Focus on Subtree")
        window.shows("2 functions")
        window.settle()
        self.assertEqual([text for text in window.texts("compare") if "render" in text], [])

    def test_the_layout_is_remembered(self):
        window = self.open("trace.log")
        window.resize(1200, 700)
        window.find(type="TtWindow", height=700)
        window.click("Function", within="functions")
        window.click("Function", within="functions", button=3)
        window.click("Columns")
        window.click("Per call")
        window.gone("Per call", within="functions")
        window.key("ctrl+q")
        window.ended()

        window = self.open("trace.log")
        window.expect(lambda: window.names("functions"), sorted(FUNCTIONS))
        window.gone("Per call", within="functions")
        window.find(type="TtWindow", height=700)
        window.key("F9")
        window.gone("functions")


if __name__ == "__main__":
    runner.main()
