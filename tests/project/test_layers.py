"""Includes point one way, and GTK stays in the window."""

import json
import re
import unittest

from harness import BUILD, TESTS, TICKTREE, Case

ROOT = TESTS.parent
# What the host and the runtime agree on.
PROTOCOL = "collector/protocol/"
SHARED = [PROTOCOL, "collector/include/", "collector/library/"]
# Each layer, and what it may include besides itself.
LAYERS = {
    "app/": ["ui/", "collector/host/", "data/", *SHARED],
    "ui/": ["collector/host/", "data/", *SHARED],
    "collector/host/": ["data/", *SHARED],
    "data/": [],
    "collector/runtime/": SHARED,
    "collector/library/": ["collector/include/"],
    "collector/include/": [],
    PROTOCOL: [],
}
# Within these layers, each part may include those before it. A part is named by the beginnings of
# its files' paths, and the longest that fits decides. "" stands for whatever is not named.
PARTS = {
    "collector/runtime/": [
        ["base/", "x86_64/machine.h", "generic/machine.h"],
        ["ipc/"],
        ["timing/", "generic/", "x86_64/hooks.", "x86_64/offsets.h", "x86_64/steps."],
        ["counters/"],
        ["patch/", "x86_64/"],
        ["process/"],
    ],
    "collector/host/": [
        [""],
        ["dlang/"],
        ["patch/"],
        ["process/"],
        ["ptrace/", "unwind/", "sample/", "attach/preflight."],
        ["ipc/"],
        ["snapshot/"],
        ["instrument/"],
        ["attach/"],
        ["method.", "standalone.", "dlang/own-log.", "dlang/log-names."],
    ],
}
TOOLKIT = r"gtk|gdk|gsk|adwaita|vte|cairo|pango"
LIBRARIES = r"glib|gio|gobject|json-glib|elfutils|libelf|gelf|Zydis|libiberty|protobuf"


def layer_of(path):
    return next((layer for layer in LAYERS if path.startswith(layer)), None)


def rank(layer, path):
    """The place of a file's part in its layer, or None if it has no part."""
    name = path.removeprefix(layer)
    fitting = [(len(start), place) for place, starts in enumerate(PARTS[layer]) for start in starts
               if name.startswith(start) and (start or "/" not in name)]
    return max(fitting)[1] if fitting else None


def objection(source, header):
    """Says why the source file may not include the header, or returns None."""
    layer = layer_of(source)
    if layer is None:
        return "belongs to no layer"
    if ".." in header.split("/"):
        return "must name headers from the project's root"
    if layer in PARTS and rank(layer, source) is None:
        return "belongs to no part of its layer"
    if layer in PARTS and header.startswith(layer):
        return "points the wrong way" if (rank(layer, header) or 0) > rank(layer, source) else None
    if header.startswith(("app/", "collector/", "data/", "tests/", "ui/")):
        return None if header.startswith((layer, *LAYERS[layer])) else "points the wrong way"
    if layer not in ("app/", "ui/") and re.match(TOOLKIT, header):
        return "brings GTK below the window"
    if layer in ("collector/runtime/", *SHARED) and re.match(LIBRARIES, header):
        return "may use only libc"
    return None


def includes():
    for folder in "app", "collector", "data", "ui":
        for path in (*(ROOT / folder).rglob("*.[chS]"), *(ROOT / folder).rglob("*.inc")):
            for header in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.M):
                yield str(path.relative_to(ROOT)), header


class Layers(Case):
    def test_includes_point_one_way(self):
        self.maxDiff = None
        found = list(includes())
        self.assertIn(("data/session.c", "data/session.h"), found)
        self.assertEqual([f"{source}: {header}: {why}" for source, header in found
                          if (why := objection(source, header))], [])

    def test_the_rule_objects_to_each_kind_of_wrong_include(self):
        for source, header in [("data/a.c", "collector/host/b.h"), ("ui/a.c", "app/b.h"),
                               ("collector/host/a.c", "ui/b.h"), ("data/a.c", "../ui/b.h"),
                               ("collector/host/a.c", "collector/runtime/b.h"),
                               ("collector/runtime/base/a.c", "data/b.h"),
                               ("data/a.c", "gtk/gtk.h"),
                               ("collector/runtime/base/a.c", "glib.h"),
                               ("collector/a.c", "stdio.h")]:
            self.assertIsNotNone(objection(source, header), (source, header))

    def test_the_rule_orders_the_parts_of_a_layer(self):
        for lower, upper in [("runtime/ipc/a.h", "runtime/timing/b.h"),
                             ("runtime/x86_64/machine.h", "runtime/ipc/b.h"),
                             ("runtime/x86_64/a.h", "runtime/process/b.h"),
                             ("host/options.h", "host/patch/b.h"),
                             ("host/ipc/a.h", "host/method.c")]:
            self.assertIsNotNone(objection(f"collector/{lower}", f"collector/{upper}"), lower)
            self.assertIsNone(objection(f"collector/{upper}", f"collector/{lower}"), upper)
        self.assertIsNotNone(objection("collector/host/new/a.c", "stdio.h"))

    def test_the_command_loads_no_gtk(self):
        libraries = self.execute("ldd", TICKTREE).stdout.decode()
        self.assertIn("libglib-2.0", libraries)
        self.assertNotRegex(libraries, rf"lib({TOOLKIT}|X11)")

    def test_the_runtime_needs_only_libc(self):
        [runtime] = BUILD.glob("collector/**/libticktree-runtime.so")
        dynamic = self.execute("readelf", "--dynamic", runtime).stdout.decode()
        needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
        self.assertEqual([name for name in needed if not name.startswith("ld")], ["libc.so.6"])

    def test_a_build_without_the_window_asks_for_no_gtk(self):
        self.execute("meson", "setup", "headless", ROOT, "-Dgui=false")
        found = json.loads(self.execute("meson", "introspect", "--dependencies", "headless").stdout)
        names = " ".join(dependency["name"] for dependency in found)
        self.assertIn("gio-2.0", names)
        self.assertNotRegex(names, TOOLKIT)


if __name__ == "__main__":
    unittest.main()
