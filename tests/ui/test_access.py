"""Screen readers, the keyboard, small screens and other appearances."""

import json
import sys

import runner
from driver import VIEWS, WindowCase
from profiles import trace_log

LIST_ACCESSIBLES = """
import json, pyatspi
def walk(node):
    yield node.getRoleName(), node.name
    for child in node:
        yield from walk(child)
print(json.dumps([pair for program in pyatspi.Registry.getDesktop(0) for pair in walk(program)]))
"""
CONTROLS = "GtkButton", "GtkToggleButton", "GtkSwitch", "GtkSearchEntry", "GtkEntry"


class Access(WindowCase):
    screen_size = 2100, 1300

    def assert_labelled(self, window):
        nameless = [(widget, widget.parent) for widget in window.all()
                    if widget.type in CONTROLS and not widget.texts() and not widget.labelled]
        self.assertEqual(nameless, [])

    def test_a_screen_reader_gets_buttons_and_cells(self):
        window = self.open_text(trace_log(), environment={"GTK_A11Y": "atspi"})
        wanted = [["push button", "Previous Selection"], ["push button", "Save Session"],
                  ["label", "render"], ["label", "650 ticks 65.0%"]]

        def missing():
            seen = json.loads(self.desktop.run(sys.executable, "-c", LIST_ACCESSIBLES))
            return [pair for pair in wanted if pair not in seen]
        window.expect(missing, [])

    def test_every_control_has_a_label(self):
        window = self.open_text(trace_log())
        window.select("render")
        for view in VIEWS:
            window.show_view(view)
            window.settle()
            self.assert_labelled(window)
        for keys, part in ("ctrl+p", "program"), ("ctrl+shift+p", "processes"), ("ctrl+e", "pages"):
            window.key(keys)
            window.find(part)
            self.assert_labelled(window)
            window.key("Escape")
            window.gone(part)

    def test_tab_passes_a_table_in_one_step(self):
        window = self.open_text(trace_log())
        window.find(within="functions", focused=True)
        window.key("Tab")
        window.gone(within="functions", focused=True)
        window.key("shift+Tab")
        window.find(within="functions", focused=True)

    def test_the_shortcuts_and_about_windows_open(self):
        window = self.open()
        window.key("ctrl+question")
        window.find(type="GtkShortcutsShortcut")
        window.key("Escape")
        window.gone(type="GtkShortcutsShortcut")
        window.key("F10")
        window.click("About Ticktree")
        window.find(self.ticktree("--version").stdout.decode().split()[1])

    def test_every_view_fits_a_small_screen_at_double_scale(self):
        window = self.open_text(trace_log(), environment={"GDK_SCALE": "2"})
        window.select("render")
        window.resize(2048, 1200)
        frame = window.wait(lambda: [w for w in window.all(type="TtWindow") if w.height <= 1200])[0]
        for view in VIEWS:
            window.show_view(view)
            window.settle()
            now = window.find(type="TtWindow")
            self.assertEqual((now.width, now.height), (frame.width, frame.height), view)
        self.assertLessEqual(frame.width, 2048)

    def test_a_narrow_window_offers_the_views_in_a_list(self):
        window = self.open_text(trace_log())
        window.resize(800, 600)
        for title in "Flame", "Callers", "Overview":
            window.click("View")
            window.click(title, within="GtkPopover")
            window.find(name=title.lower())
            window.gone(css="popover")

    def test_dark_can_be_chosen(self):
        window = self.open_text(trace_log())

        def brightness():
            window.screenshot(self.folder / "list.png", "functions")
            return float(self.desktop.run("identify", "-format", "%[fx:mean]",
                                          self.folder / "list.png"))
        self.assertGreater(brightness(), 0.7)
        window.click("Main Menu")
        window.click("Dark")
        window.wait(lambda: brightness() < 0.3, "a dark list")
        window.gone(css="popover")
        window.show_view("flame")


if __name__ == "__main__":
    runner.main()
