"""Menus work at the pace of a hand, keep the keyboard while figures change, and leave no trace."""

import re
import time

import runner
from views_case import ViewsCase


class Menus(ViewsCase):
    def each_menu(self):
        """Opens the menu of a function in each kind of widget, and yields the function's name."""
        window = self.open_profile("overview")
        for view, widget, name in [("overview", "functions", "lex"),
                                   ("overview", "hot-path", "main"),
                                   ("graph", "graph-canvas", "parse"),
                                   ("flame", "flame-canvas", "lex"),
                                   ("tree", "top-down", "parse")]:
            window.show_view(view)
            window.settle()
            on_canvas = widget.endswith("canvas")
            window.click(self.thing(widget, name) if on_canvas else name, within=widget, button=3,
                         slow=True)
            yield name

    def popups(self):
        """The number of menus and tooltips on the screen."""
        shown = self.desktop.run("xdotool", "search", "--onlyvisible", "--name", ".*",
                                 "getwindowgeometry", "--shell", "%@", check=False)
        return sum(1 < int(width) < 1000 for width in re.findall(r"WIDTH=(\d+)", shown))

    def test_an_item_acts_after_a_slow_click(self):
        for name in self.each_menu():
            self.window.click("Copy Full Name", slow=True)
            self.window.expect(self.window.clipboard, name)

    def test_arrow_keys_walk_a_menu(self):
        for name in self.each_menu():
            self.window.find("Copy Full Name")
            self.window.key(*["Down"] * 6, "Return")
            self.window.expect(self.window.clipboard, name)

    def test_a_tooltip_waits_until_the_menu_has_closed(self):
        for _ in self.each_menu():
            self.window.find("Copy Full Name")
            time.sleep(0.8)  # Longer than a tooltip takes.
            self.window.expect(self.popups, 1)
            self.window.key("Escape")
            self.window.gone("Copy Full Name")
            self.window.xdotool("mousemove_relative", 1, 0)
            self.window.expect(self.popups, 1)

    def test_an_item_of_an_entry_acts_after_a_slow_click(self):
        window = self.open_profile("overview")
        for text in "le", "pa":
            window.fill("search", text)
            window.key("ctrl+a")
            window.click("search", at=(40, 15), button=3, slow=True)
            window.click("Cut")
            window.expect(window.clipboard, text)

    def test_a_closed_menu_takes_no_click(self):
        window = self.open_profile("overview")
        window.settle()
        for name in "parse", "emit", "parse", "emit":
            row = window.find(name, within="functions")
            window.click("lex", within="functions", button=3)
            window.expect(window.selection, "lex")
            window.find("Show Callers")
            window.hover(row, at=(row.width - 5, row.height / 2))
            window.key("Down")
            window.settle()
            window.key("Escape")
            window.gone("Show Callers")
            window.settle()
            window.xdotool("click", 1)
            window.expect(window.selection, name)

    def test_a_menu_keeps_the_keyboard_through_live_updates(self):
        window = self.window = self.open()
        window.profile(self.compile("ui/views/steady.c", "-finstrument-functions"),
                       folder=self.folder)
        window.click(window.shows("right", within="functions"), within="functions", button=3)
        window.find("Show in Call Graph")
        for _ in range(3):
            window.gone(name="totals", text=window.find("totals").text)
        window.key("Down", "Return")
        window.find(name="graph")


if __name__ == "__main__":
    runner.main()
