"""Launching and attaching from the window, and the live view."""

import os
import shutil
import signal
import subprocess

import runner
from harness import TESTS
from recording_case import RecordingCase


class Recording(RecordingCase):
    def test_the_program_gets_its_arguments_folder_and_environment_and_they_are_remembered(self):
        (self.folder / "else where").mkdir()
        fields = {"arguments": "one 'two words'", "folder": str(self.folder / "else where"),
                  "environment": "GREETING='a b'"}
        window = self.launch(**fields)
        for line in "argument <two words>", "greeting <a b>", "else where>":
            window.shows(line, within="terminal")
        self.tell(window, "x 3")
        window.shows("Exited with status 3")
        window.key("ctrl+p")
        for name, text in fields.items():
            window.find(name=name, text=text)

    def test_the_planning_of_a_large_program_shows_its_progress(self):
        window = self.open(environment={"XDG_CACHE_HOME": str(self.folder / "cache")})
        window.profile("clang", arguments="--version")
        window.shows("%) to count the calls of “libclang-cpp")
        window.shows("Exited with status 0")

    def test_a_folder_whose_name_has_a_space_and_is_not_utf8(self):
        folder = self.folder / os.fsdecode(b"caf\xe9 noir")
        folder.mkdir()
        self.execute("gcc", "-g", shutil.copy(TESTS / "ui/subject.c", folder), "-o",
                     folder / "program")
        window = self.open(cwd=folder)
        window.key("ctrl+p")
        window.click("Choose a Program")
        window.choose_file("program")
        window.click("accept")
        window.shows("ready", within="terminal")
        self.tell(window, "a 2")
        self.tell(window, "x 0")
        window.shows("Exited")
        window.key("ctrl+s")
        window.choose_file("kept.ticktree")
        window.shows("Saved")
        window.key("ctrl+q")
        window.ended()

        window = self.open()
        window.click("kept.ticktree", within="start")
        window.select("alpha")
        window.show_view("source")
        window.shows("caf\ufffd noir/subject.c")
        window.shows("int main(", within="source-text")
        window.key("ctrl+e")
        window.click("trace-log")
        window.click("accept")
        window.choose_file("run.log")
        window.shows("Saved")
        self.assertEqual(self.report(folder / "run.log").calls["alpha"], 2)

    def test_the_dialog_says_what_the_program_will_get(self):
        window = self.open()
        window.key("ctrl+p")
        window.find("accept", sensitive=False)
        window.fill("program", "no-such-program")
        window.click("accept")
        window.shows("no-such-program", within="verdict")
        window.fill("program", str(self.subject))
        window.shows("-finstrument-functions hooks", within="verdict")
        window.fill("program", str(self.compile("ui/subject.c", "-static", name="static")))
        window.shows("times by sampling", within="verdict")
        window.fill("environment", "VALUE")
        window.shows("NAME=value", within="verdict")

    def test_options_reach_the_recording(self):
        window = self.open()
        window.key("ctrl+p")
        window.fill("program", str(self.subject))
        window.click("More Options")
        window.click("More Options", button=5, count=6)
        window.fill("exclude", "bet*")
        window.click("accept")
        window.shows("ready", within="terminal")
        self.tell(window, "b 2")
        self.tell(window, "a 3")
        self.expect_calls(window, "alpha", 3)
        self.assertNotIn("beta", self.calls(window))

    def test_live_updates_keep_the_selection_the_sort_and_the_scroll(self):
        window = self.launch()
        self.tell(window, "m 0")
        window.click("Function", within="functions")
        window.click("Function", within="functions")
        window.select("main")
        window.key("End")
        window.select("many000")
        window.settle()
        window.show_view("tree")
        window.expect(lambda: self.calls(window, "top-down", selected=True), {"many000": "1"})
        before = window.wait(lambda: list(self.calls(window)), "rows")
        self.assertEqual(before, sorted(before, reverse=True))
        self.assertNotIn("many143", before)

        self.tell(window, "m 0")
        window.expect(lambda: self.calls(window, selected=True), {"many000": "2"})
        window.expect(lambda: self.calls(window, "top-down", selected=True), {"many000": "2"})
        window.expect(lambda: list(self.calls(window)), before)

    def test_pause_reset_and_snapshot(self):
        window = self.launch()
        self.tell(window, "a 5")
        window.click("Pause")
        window.shows("Paused")
        self.tell(window, "a 100")
        window.click("Resume")
        window.shows("Recording")
        self.tell(window, "a 2")
        self.expect_calls(window, "alpha", 7)

        window.click("Pause")
        window.shows("Paused")
        self.tell(window, "r 0")
        window.shows("Recording")

        window.click("Snapshot")
        window.gone("run")
        window.key("ctrl+Page_Up")
        window.click("Reset")
        window.wait(lambda: self.calls(window).get("alpha", "0") == "0", "the reset")
        self.tell(window, "a 1")
        self.expect_calls(window, "alpha", 1)
        window.click(window.shows("subject after", within="tabs"), within="tabs")
        self.expect_calls(window, "alpha", 7)

    def test_end_program_asks_first_and_then_kills_without_a_warning(self):
        window = self.launch()
        self.tell(window, "i 0")
        window.click("End Program")
        self.tell(window, "a 4")
        window.click("Kill Program")
        window.shows("Ended at your request")
        self.expect_calls(window, "alpha", 4)
        self.assertEqual(window.all("Warnings"), [])

    def test_only_a_signal_that_the_user_did_not_ask_for_is_named(self):
        window = self.launch()
        window.click("terminal")
        window.key("ctrl+c")
        window.shows("Ended at your request")
        window.key("F5")
        os.kill(int(window.shows("Recording process").split()[2]), signal.SIGINT)
        window.shows("Ended by signal 2")

    def test_after_stop_recording_the_program_runs_on_in_its_terminal(self):
        window = self.launch()
        self.tell(window, "a 3")
        window.click("Stop Recording")
        window.shows("Recording stopped: the program runs on")
        self.tell(window, "a 100")
        window.key("F6", "ctrl+s")
        window.choose_file(self.folder / "kept.ticktree")
        window.find("subject – Ticktree", type="TtWindow")
        window.key("ctrl+w")
        window.shows("“subject” is still running")
        window.click("Cancel")
        window.gone("Cancel")
        self.tell(window, "x 7")
        window.shows("Exited with status 7")
        window.find("subject – Ticktree", type="TtWindow")
        self.expect_calls(window, "alpha", 3)
        self.assert_calls(self.report("kept.ticktree"), alpha=3)

    def test_a_sampled_program_can_be_ended_after_its_recording(self):
        # A program with dmd's exception tables cannot be patched.
        tables = self.folder / "tables.c"
        tables.write_text('__attribute__((section(".deh_eh"))) int table;\n')
        self.subject = self.compile("ui/subject.c", tables, name="sampled")
        window = self.launch()
        window.click("Stop Recording")
        window.shows("Recording stopped")
        self.tell(window, "a 1")
        window.click("End Program")
        window.shows("Ended at your request")

    def test_profile_again_has_the_earlier_run_as_its_baseline(self):
        window = self.launch()
        self.tell(window, "b 1")
        self.tell(window, "x 0")
        window.click("Profile Again")
        window.shows("subject 2", within="tabs")
        window.shows("ready", within="terminal")
        self.tell(window, "x 0")
        window.click("Compare", within="switcher")
        window.fill("search", "beta")  # Its row may be out of sight.
        window.shows("beta", within="compare")

    def test_a_library_call_is_marked(self):
        window = self.launch()
        cell = window.shows("(library)", within="functions")
        window.click(cell, within="functions")
        window.find("library", within="marks")

    def test_a_program_that_cannot_start_gets_a_message(self):
        window = self.open()
        window.key("ctrl+p")
        script = self.folder / "script"
        script.write_text("#!/bin/sh\n")
        script.chmod(0o755)
        window.fill("program", str(script))
        window.key("Return")
        window.shows("Exited with status 0")
        script.unlink()
        window.click("Profile Again")
        window.shows(str(script), within="failure")
        window.click("Close Tab", within="failure")
        window.shows("Exited with status 0")

    def test_the_demo_can_be_filtered_to_a_thread(self):
        window = self.open()
        window.click("Try the Demo")
        window.shows("Exited with status 0")
        self.expect_calls(window, "look_up", 540000)
        window.click("Filter the Profile")
        window.click("Filter by Thread…")
        window.fill("chooser-search", "ticktree-demo")
        window.expect(lambda: len(window.rows("parts")), 1)
        window.key("Return")
        self.expect_calls(window, "look_up", 180000)

    def test_no_other_process_takes_the_place_of_a_chosen_one_that_ends(self):
        marker = f"marker-{self.folder.name}"
        for _ in range(3):
            chosen = self.desktop.start(self.subject, marker, stdin=subprocess.PIPE,
                                        stdout=subprocess.DEVNULL)
            self.addCleanup(chosen.stdin.close)
        window = self.open()
        window.click("Attach…")
        window.fill("chooser-search", marker)
        window.expect(lambda: len(window.rows("processes")), 3)
        window.click(str(chosen.pid), within="processes")
        window.find("accept", sensitive=True)
        chosen.kill()
        chosen.wait()
        window.expect(lambda: len(window.rows("processes")), 2)
        self.assertFalse(window.find("accept").sensitive)

    def test_attach_finds_a_process_and_leaves_it_running(self):
        marker = f"marker-{self.folder.name}"
        target = self.desktop.start(self.subject, marker, stdin=subprocess.PIPE,
                                    stdout=subprocess.DEVNULL)
        with target.stdin:
            target.stdin.write(b"s 0\n")
        window = self.open()
        window.click("Attach…")
        window.fill("chooser-search", marker)
        window.expect(lambda: [row[:2] for row in window.rows("processes")],
                      [["subject", str(target.pid)]])
        window.click("accept")
        window.shows(f"Recording process {target.pid}")
        window.wait(lambda: "alpha" in self.calls(window), "alpha")
        window.click("Detach")
        window.shows("Detached")
        self.assertIsNone(target.poll())


if __name__ == "__main__":
    runner.main()
