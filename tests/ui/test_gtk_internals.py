"""Runs gtk-internals.c on a display of its own."""

import runner
from driver import WindowCase
from harness import BUILD


class GtkInternals(WindowCase):
    def test_inner_widgets_are_where_the_window_looks(self):
        self.assertRegex(self.desktop.run(BUILD / "tests/ui/gtk-internals"), r"(?m)^ok 3 ")


if __name__ == "__main__":
    runner.main()
