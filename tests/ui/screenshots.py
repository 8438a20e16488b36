#!/usr/bin/python3
"""Retakes the manual's pictures: screenshots.py LUA [FOLDER]

LUA is Lua 5.4, built from its source with -O2 -g. Run it on a quiet machine, after a build.
"""

import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))

from driver import Desktop, Window  # noqa: E402
from harness import TESTS, TICKTREE  # noqa: E402

SIZE = 1360, 820
SCRIPTS = {
    "slow.lua": 'local text = ""\nfor i = 1, 30000 do\n'
                '  text = text .. "line " .. i .. "\\n"\nend\n',
    "fast.lua": 'local lines = {}\nfor i = 1, 30000 do\n'
                '  lines[i] = "line " .. i .. "\\n"\nend\nlocal text = table.concat(lines)\n',
}


class Camera:
    def __init__(self, desktop, folder):
        self.desktop, self.folder, self.window = desktop, folder, None

    def record(self, output, *words):
        self.desktop.start(TICKTREE, "record", "-q", "-o", output, *words).wait()

    def open(self, *files):
        if self.window:
            self.window.settle()  # Its last keys change settings that the next one reads.
            self.window.kill()
        self.window = Window(self.desktop, "--tabs", *files)
        self.window.find("totals")
        return self.window

    def take(self, picture, **target):
        self.window.xdotool("mousemove", SIZE[0] - 1, SIZE[1] - 1)
        for _ in range(8):
            self.window.settle()
        path = self.folder / f"{picture}.png"
        self.window.screenshot(path, self.window.find(**target or {"type": "TtWindow"}))
        self.desktop.run("convert", path, "-strip", path)


def one_hot_spot(camera):
    window = camera.open("slow.ticktree")
    camera.take("overview")
    window.show_view("tree")
    window.click("Bottom-Up")
    window.click("Expand Hot Path")
    camera.take("bottom-up")
    window.key("F5")
    window.shows("Exact counts", within="verdict")
    camera.take("profile-dialog", type="TtProfileDialog")

    window = camera.open("slow.ticktree", "fast.ticktree")
    window.key("ctrl+d")
    window.click("slow.ticktree", within="baselines")
    window.rows("changes")
    window.key("F9")
    camera.take("compare")
    window.key("F9")
    window.select("luaV_execute")
    window.key("F9")
    window.click("Timeline")
    window.click("Call Graph", within="compare")
    camera.take("view-compare", name="compare")
    window.click("Timeline")
    window.key("F9")


def a_whole_interpreter(camera):
    window = camera.open("mixed.ticktree")
    camera.take("view-overview", name="overview")
    window.show_view("graph")
    window.click("Whole Program")
    camera.take("window")
    window.select("auxsort")
    window.click("Neighbours")
    camera.take("view-graph", name="graph")
    window.show_view("flame")
    camera.take("view-flame", name="flame")
    window.select("str_gsub")
    window.show_view("calls")
    camera.take("view-histogram", name="calls")
    window.key("ctrl+e")
    window.click("symbol-order")
    window.rows("link-order")
    camera.take("export", type="TtExportDialog")


def threads_and_lines(camera):
    window = camera.open("demo.ticktree")
    window.select("look_up")
    window.key("F9")
    window.show_view("source")
    window.click("Machine Code")
    camera.take("view-source", name="source")
    window.key("F9")
    window.show_view("flame")
    strip = window.find(type="TtStripCanvas")
    window.drag(strip, (strip.width * 0.45, 40), (strip.width * 0.7, 40))
    camera.take("view-timeline")


def main():
    images = Path(sys.argv[2] if sys.argv[2:] else TESTS.parent / "docs" / "images").resolve()
    with tempfile.TemporaryDirectory(prefix="lua-") as folder:
        shutil.copy(sys.argv[1], Path(folder, "lua"))
        shutil.copy(TESTS / "bench" / "workloads" / "mixed.lua", folder)
        desktop = Desktop(folder, SIZE)
        try:
            camera = Camera(desktop, images)
            for name, text in SCRIPTS.items():
                Path(folder, name).write_text(text)
                camera.record(name.replace(".lua", ".ticktree"), "./lua", name)
            camera.record("mixed.ticktree", "--time", "str_gsub", "./lua", "mixed.lua", "400")
            demo = shutil.copy(TESTS.parent / "app" / "demo" / "demo.c", folder)
            desktop.run("gcc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread", demo, "-o",
                        Path(folder, "demo"))
            camera.record("demo.ticktree", "./demo")
            one_hot_spot(camera)
            a_whole_interpreter(camera)
            threads_and_lines(camera)
        finally:
            desktop.close()


if __name__ == "__main__":
    main()
