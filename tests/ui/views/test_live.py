"""While a program runs, the views get its new figures and keep their places."""

import runner
from views_case import ViewsCase, place


class Live(ViewsCase):
    def updated(self, canvas, name):
        """Waits for two new figures of a drawn thing, and returns it."""
        labels = set()

        def third():
            thing = self.drawn(canvas).get(name)
            labels.add(thing and thing.label)
            return len(labels - {None}) > 2 and thing
        return self.window.wait(third, f"new figures of {name}")

    def test_zoom_and_places_last(self):
        window = self.window = self.open()
        window.profile(self.compile("ui/views/steady.c", "-finstrument-functions"),
                       folder=self.folder)
        window.shows("step", within="functions")

        window.show_view("flame")
        window.click(self.updated("flame-canvas", "right"))
        window.expect(window.selection, "right")
        window.wait(lambda: "left" not in self.drawn("flame-canvas"), "the zoom")
        self.assertEqual(self.updated("flame-canvas", "right").width,
                         self.drawn("flame-canvas")["main"].width)

        window.show_view("graph")
        window.click("Whole Program")
        window.wait(lambda: "left" in self.drawn("graph-canvas"), "the whole program")
        window.click("Zoom Out")
        before = place(self.updated("graph-canvas", "right"))
        (self.folder / "more").touch()
        window.wait(lambda: "latecomer" in self.drawn("graph-canvas"), "the new function")
        for now, then in zip(place(self.updated("graph-canvas", "right")), before):
            self.assertAlmostEqual(now, then, delta=8)

        window.show_view("calls")
        caption = window.shows("right · ", within="histogram-caption")
        window.gone(name="histogram-caption", text=caption)

        window.show_view("source")
        self.expect_announced("source-text", ("15: → step", "16: → step"))  # Equally hot.
        window.click("source-text")
        window.key("ctrl+Home", *["Down"] * 14)
        self.expect_announced("source-text", "15: → step")
        first = window.find(name="source-text").description
        window.wait(lambda: first not in window.find(name="source-text").description, "new figures")
        self.expect_announced("source-text", "15: → step")


if __name__ == "__main__":
    runner.main()
