"""The Overview's sentence leads to the wait, its holder and its source; processes form a tree."""

import runner
from views_case import ViewsCase


class Waits(ViewsCase):
    def test_the_overview_leads_to_the_lock_and_its_holder(self):
        self.record(self.compile("collector/sample/programs/waiting.c", "-pthread"), "mutex")
        window = self.open("run.ticktree")
        window.click("Waits", within="findings")
        window.wait(lambda: "Lock: big" in window.names("waits"), "the lock")
        self.assertNotIn("Condition: jobs", window.names("waits"))
        window.click("Lock: big", within="waits")
        window.expect(lambda: window.names("wait-details")[:1],
                      ["held while running in flush_log ← logger"])
        window.click("idle-waits")
        window.expect(lambda: window.names("waits")[:1], ["Condition: jobs"])
        window.click("called by pool_worker", within="wait-details", count=2)
        window.shows("waiting.c", within="source")

    def test_processes_stand_below_their_parents(self):
        self.record("sh", "-c", "sleep 0.05; sleep 0.3; true")
        window = self.open("--event", "waiting", "run.ticktree")
        window.show_view("waits")
        window.click("process-tree")
        window.expect(lambda: [name for name in window.names("processes") if "sh" not in name],
                      ["sleep 0.3", "sleep 0.05"])
        window.click("sleep 0.3", within="processes", count=2)
        window.expect(lambda: window.names("processes"), ["sleep 0.3"])


if __name__ == "__main__":
    runner.main()
