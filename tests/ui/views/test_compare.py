"""Compare: the table of changes, and the differential call graph and flame graph."""

import runner
from views_case import ViewsCase


class Compare(ViewsCase):
    def runs(self, name, **samples):
        """Merges five runs. Only `jitter` varies between them, by much more than it changes."""
        for run, jitter in enumerate((-30, 30, 0, -20, 20)):
            (self.folder / f"{name}-{run}.folded").write_text("".join(
                f"main;{function} {count + (jitter if function == 'jitter' else run % 2)}\n"
                for function, count in samples.items()))
        self.ticktree("merge", "-o", name, *(f"{name}-{run}.folded" for run in range(5)))

    def test_changes_show_in_the_table_the_graph_and_the_flames(self):
        self.runs("old.ticktree", slower=1000, vanished=500, jitter=400)
        self.runs("new.ticktree", slower=2000, added=300, jitter=402)
        window = self.window = self.open("new.ticktree")
        window.show_view("compare")
        window.click("Choose Baseline…")
        window.choose_file(self.folder / "old.ticktree")
        window.expect(lambda: [(row[0], row[3]) for row in window.rows("changes")][:4],
                      [("slower", "real"), ("vanished", "gone"), ("added", "new"),
                       ("jitter", "within noise")])
        self.assertIn("+100.0%", window.rows("changes")[0][2])
        window.click("Func Time", within="changes")
        window.expect(lambda: window.names("changes"),
                      ["slower", "added", "jitter", "main", "vanished"])
        window.click("main", within="changes")
        window.expect(window.selection, "main")

        window.click("Call Graph", within="compare")
        self.expect_drawn("change-graph-canvas", ["main", "slower", "added", "jitter", "vanished"])
        self.assertIn("(gone", self.thing("change-graph-canvas", "vanished").label)
        self.assertIn("(+100.0%, real)", self.thing("change-graph-canvas", "slower").label)
        window.click("Export Graph")
        window.click("Export as DOT…")
        window.choose_file(self.folder / "changes.dot")
        window.wait((self.folder / "changes.dot").exists, "the file")
        plain = self.execute("dot", "-Tplain", "changes.dot").stdout.decode()
        self.assertRegex(plain, r"slower\\ntree \+100.0%")
        self.assertRegex(plain, r"vanished\\ngone.*dashed")

        window.click("Flame Graph", within="compare")
        self.expect_drawn("change-flame-canvas", ["main", "slower", "added", "jitter"])
        self.assertIn("(+100.0%", self.thing("change-flame-canvas", "slower").label)
        window.click("Before")
        self.expect_drawn("change-flame-canvas", ["main", "slower", "vanished", "jitter"])


if __name__ == "__main__":
    runner.main()
