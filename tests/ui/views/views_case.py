"""What the tests of the views share: a profile with round figures, and drawn things by name."""

import os

from driver import WindowCase
from harness import BUILD

BUILT = 1500000000  # When the profile says that its program was built.


class ViewsCase(WindowCase):
    def open_profile(self, view, **options):
        """Opens the profile of make-profile.c, whose source is src/compiler.c, on one view."""
        self.source = self.folder / "src" / "compiler.c"
        self.source.parent.mkdir()
        self.source.write_text("".join(f"int line_{n};\n" for n in range(1, 301)))
        os.utime(self.source, (BUILT - 60, BUILT - 60))
        self.execute(BUILD / "tests/ui/views/make-profile", "run.ticktree", self.source)
        self.window = self.open("run.ticktree", **options)
        self.window.show_view(view)
        return self.window

    def drawn(self, canvas):
        """The things in sight on a canvas, by the first line of their accessible labels."""
        return {child.label.split("\n")[0]: child
                for found in self.window.all(name=canvas) for child in found.children
                if child.label and child.width}

    def thing(self, canvas, name):
        """Waits for a drawn thing to be there and at rest."""
        def at_rest():
            before = self.drawn(canvas).get(name)
            self.window.settle()
            self.window.settle()
            after = self.drawn(canvas).get(name)
            return before and after and place(before) == place(after) and after
        return self.window.wait(at_rest, f"{name} on {canvas}")

    def expect_drawn(self, canvas, names):
        """Waits for exactly these things, arrows aside."""
        self.window.expect(lambda: {n for n in self.drawn(canvas) if "→" not in n}, set(names))

    def expect_announced(self, widget, start):
        self.window.wait(lambda: self.window.find(name=widget).description.startswith(start),
                         lambda: f"{start!r}, not {self.window.find(name=widget).description!r}")


def place(widget):
    return widget.x, widget.y, widget.width, widget.height
