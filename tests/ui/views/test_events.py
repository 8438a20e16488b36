"""The window ranks by running time, shows waiting beside it, and lets the user choose the event."""

import runner
from harness import TESTS
from views_case import ViewsCase

SAMPLED = TESTS / "data/formats" / "samples" / "version-2.ticktree"


class Events(ViewsCase):
    def test_waiting_stands_beside_running_until_it_is_chosen(self):
        window = self.open(SAMPLED)
        window.expect(lambda: window.names("functions")[:2], ["parse", "compare"])
        window.find(name="overview-total", text="1.00 s")
        window.find(name="overview-waiting", text="1.40 s")
        window.click("hot-path", button=5, count=12)
        window.expect(lambda: [row.label for row in window.all(within="top-waits", css="row")],
                      ["pause, 1.20 s, 85.7%, called by idle",
                       "write, 200 ms, 14.3%, called by emit"])
        window.shows("<3 ms", within="functions")
        window.click("top-waits", button=4, count=20)
        window.click("event")
        window.key("Down", "Return")
        window.expect(lambda: window.names("functions")[:2], ["pause", "write"])
        window.find(name="overview-total", text="1.40 s")

    def test_the_command_line_names_the_event(self):
        window = self.open("--event", "elapsed", SAMPLED)
        window.expect(lambda: window.names("functions")[:2], ["pause", "parse"])


if __name__ == "__main__":
    runner.main()
