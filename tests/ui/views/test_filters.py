"""Choosing threads and modules to filter by."""

import runner
from views_case import ViewsCase


class Filters(ViewsCase):
    def open_picker(self):
        window = self.open_profile("overview")
        window.click("Filter the Profile")
        window.click("Filter by Thread…")
        return window, window.shows("first", within="parts"), window.shows("second", within="parts")

    def expect_selected(self, *names):
        self.window.expect(lambda: set(self.window.names("parts", selected=True)), set(names))
        self.window.find("accept", sensitive=bool(names))

    def test_ctrl_click_adds_and_removes_threads_and_apply_follows(self):
        window, first, second = self.open_picker()
        window.click(first, within="parts")
        window.click_holding("ctrl", first, within="parts")
        self.expect_selected()
        window.click_holding("ctrl", first, within="parts")
        window.click_holding("ctrl", second, within="parts")
        self.expect_selected(first, second)
        window.click_holding("ctrl", first, within="parts")
        self.expect_selected(second)
        window.click("Name", within="parts")
        window.click("Name", within="parts")
        window.expect(lambda: window.names("parts"), [second, first])
        self.expect_selected(second)
        window.click("accept")
        window.shows("35.0 ms in all")

    def test_keys_select_several_threads_and_each_becomes_a_rule(self):
        window, first, second = self.open_picker()
        window.click(second, within="parts")
        window.key("Up")
        self.expect_selected(first)
        window.key("shift+Down")
        self.expect_selected(first, second)
        window.key("Return")
        window.expect(lambda: len(window.all("Remove This Rule")), 2)
        window.shows("1.00 s in all")


if __name__ == "__main__":
    runner.main()
