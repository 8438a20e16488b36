"""No way in which a tab or a window goes takes an unsaved recording with it."""

import itertools

import runner
from recording_case import RecordingCase


class Closing(RecordingCase):
    def record(self):
        """A window with an ended recording, in which alpha was called six times."""
        window = self.launch()
        self.tell(window, "a 6")
        self.tell(window, "x 0")
        window.shows("Exited")
        return window

    def drafts(self):
        return list((self.folder / "home/.local/state/ticktree").glob("*/**/*.ticktree"))

    def drag_tab(self, window, title, *destination):
        """Returns once the tab has left its bar, with the button still down."""
        tab = window.find(title, within="tabs")
        window.click(tab)  # After a drop, libadwaita's bar ignores one press.
        window.xdotool("mousedown", 1)
        depths = itertools.cycle([100, 200])

        def loose():  # GTK merges motions that come within a frame, and this takes several.
            window.hover(tab, at=(0, next(depths)))
            return not window.all(title, within="tabs")
        window.wait(loose, "the tab to come loose")
        for nudge in 1, -1:
            window.xdotool("mousemove", *destination, "mousemove_relative", "--", nudge, 0)
            window.settle()

    def test_closing_asks_and_saving_lets_the_window_go(self):
        window = self.record()
        window.key("ctrl+w")
        window.click("Cancel")
        window.gone("Discard")
        window.click("Close")
        window.find("Discard")
        window.key("Escape")
        window.gone("Discard")
        window.key("ctrl+q")
        window.click("Save…")
        window.choose_file(self.folder / "kept.ticktree")
        self.assertEqual(window.ended(), 0)
        self.assertEqual(self.report("kept.ticktree").calls["alpha"], 6)
        self.assertEqual(self.drafts(), [])

    def test_quitting_asks_once_for_all_tabs_and_recovery_is_one_notice(self):
        window = self.record()
        window.key("F5")
        window.shows("Recording process")
        window.shows("ready", within="terminal")
        window.type("x 0\n")
        window.shows("Exited")
        window.key("ctrl+q")
        window.shows("“subject 2” has not been saved")
        window.shows("“subject” has not been saved")
        window.click("Cancel")
        window.expect(lambda: len(self.drafts()), 2)
        window.kill()

        window = self.open()
        window.shows("Recovered 2 recordings that were not saved")
        window.click("Open", within="recovered")
        window.gone("recovered")
        window.expect(lambda: len(window.all(type="AdwTab")), 2)
        for title in "subject", "subject 2":
            window.profile(self.subject)
            window.shows("• " + title, within="tabs")
        window.key("ctrl+q")
        window.click("Discard All")
        self.assertEqual(window.ended(), 0)

    def test_a_save_that_fails_keeps_the_window_and_the_recording(self):
        (self.folder / "nowhere").symlink_to(self.folder / "missing" / "file")
        window = self.record()
        window.key("ctrl+q")
        window.click("Save…")
        window.choose_file(self.folder / "nowhere")
        window.find("Could Not Save the File")
        window.click("Close", within="AdwMessageDialog")
        window.find("• subject – Ticktree", type="TtWindow")
        window.wait(lambda: [d for d in self.drafts() if self.report(d).calls["alpha"] == 6])
        window.key("ctrl+s")
        window.choose_file(self.folder / "kept.ticktree")
        window.find("subject – Ticktree", type="TtWindow")

        # Exporting a part of it does not make it unsaved again.
        window.click(window.shows("alpha", within="functions"), within="functions", button=3)
        window.click("Focus on Subtree")
        window.find("rules")
        window.key("ctrl+e")
        window.click("ticktree", within="formats")
        window.click("accept")
        window.choose_file(self.folder / "part.ticktree")
        window.wait((self.folder / "part.ticktree").exists, "the export")
        window.settle()
        window.key("ctrl+q")
        self.assertEqual(window.ended(), 0)
        self.assertEqual(self.report("kept.ticktree").calls["alpha"], 6)

    def test_discarding_a_running_program_ends_it_and_leaves_nothing(self):
        window = self.launch()
        pid = int(window.shows("Recording process").split()[2])
        window.wait(self.drafts, "a draft")
        window.key("ctrl+w")
        window.click("Discard")
        window.find("start")
        window.wait(lambda: not is_running(pid), "the program to end")
        window.expect(self.drafts, [])

    def test_a_dragged_tab_always_lands(self):
        window = self.record()
        window.resize(1024, 600)
        window.key("ctrl+o")
        window.choose_file(self.drafts()[0])
        window.shows("ticktree", within="tabs")

        self.drag_tab(window, "• subject", 300, 70)  # Back onto its bar.
        window.xdotool("mouseup", 1)
        window.find("• subject", within="tabs")

        window.tolerated = "GDK_DRAG_PROTO_ROOTWIN"  # GTK's own remark on the next drop.
        self.drag_tab(window, "• subject", 1300, 800)  # Onto the bare root window.
        window.xdotool("mouseup", 1)
        window.find("• subject – Ticktree", type="TtWindow")
        self.assertEqual(len(window.all(type="TtWindow")), 2)
        window.key("ctrl+q")
        window.click("Save…")
        window.choose_file(self.folder / "kept.ticktree")
        self.assertEqual(window.ended(), 0)
        self.assertEqual(self.report("kept.ticktree").calls["alpha"], 6)

    def test_the_recording_of_a_killed_window_is_recovered_once(self):
        window = self.record()
        window.wait(lambda: [d for d in self.drafts() if self.report(d).calls["alpha"] == 6])
        self.assertEqual([draft.stat().st_mode & 0o777 for draft in self.drafts()], [0o600])
        bystander = self.open()
        bystander.settle()
        self.assertFalse([text for text in bystander.texts() if "Recovered" in text])
        window.kill()
        bystander.kill()

        window = self.open()
        window.shows("Recovered “subject")
        window.click("Open", within="recovered")
        self.expect_calls(window, "alpha", 6)
        window.key("ctrl+q")
        window.ended()
        window = self.open()
        window.shows("subject", within="start")
        self.assertFalse([text for text in window.texts() if "Recovered" in text])


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


if __name__ == "__main__":
    runner.main()
