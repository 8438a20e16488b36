"""Allocations are recorded from the dialog, and shown in a view of their own and in all others."""

import runner
from views_case import ViewsCase


class Memory(ViewsCase):
    def setUp(self):
        super().setUp()
        self.program = self.compile("collector/heap/programs/family.c")

    def test_the_dialog_records_allocations_and_a_path_leads_to_its_line(self):
        window = self.open()
        window.click("Profile")
        window.fill("program", str(self.program))
        window.click("memory")
        window.click("accept")
        window.leave_terminal()
        window.find("Profile Again", within="run")
        window.key("alt+0")
        window.wait(lambda: window.names("allocations"), "the paths")
        path = next(name for name in window.names("allocations") if name.startswith("grows"))
        self.assertRegex(path, r"grows \(family\.c:\d+\) ← main")
        window.click(window.find(within="allocations", label=path), count=2)
        window.shows("family.c", within="source")

    def test_an_event_of_the_heap_takes_the_place_of_time(self):
        self.record(self.program, options=["--memory"])
        window = self.window = self.open("--event", "allocations", "run.ticktree")
        window.expect(lambda: window.names("functions")[:2], ["each_once", "grows"])
        window.show_view("flame")
        self.thing("flame-canvas", "each_once")


if __name__ == "__main__":
    runner.main()
