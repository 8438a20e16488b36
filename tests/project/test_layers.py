"""Includes point one way, and GTK stays in the window."""

import graphlib
import json
import os
import re

import runner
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
    "app/": [["cli/", "demo/"], ["recording/", "report/"], ["commands/"], [""]],
    "ui/": [
        ["util/", "presentation/"],
        ["state/", "canvas/"],
        ["widgets/"],
        ["table/"],
        ["dialogs/"],
        ["views/", "recording/"],
        ["browser/"],
        ["document/"],
        ["window/"],
        [""],
    ],
    "data/": [
        ["util/"],
        ["demangle/"],
        ["model/"],
        ["symbols/", "presentation/"],
        ["analysis/"],
        ["formats/io/"],
        ["formats/common/"],
        ["formats/"],
    ],
    "collector/runtime/": [
        ["base/", "x86_64/machine.h", "generic/machine.h"],
        ["ipc/"],
        ["timing/", "generic/", "x86_64/hooks.", "x86_64/offsets.h", "x86_64/steps."],
        ["counters/"],
        ["patch/", "x86_64/"],
        ["heap/"],
        ["process/"],
        ["freestanding/"],
    ],
    "collector/host/": [
        [""],
        ["dlang/"],
        ["patch/"],
        ["process/"],
        ["unwind/"],
        ["ptrace/"],
        ["sample/"],
        ["ipc/"],
        ["heap/"],
        ["snapshot/"],
        ["instrument/"],
        ["attach/"],
        ["method.", "standalone.", "dlang/own-log.", "dlang/log-names."],
    ],
}
# Modules that make up one mechanism and call each other, by the beginnings of their paths. No other
# modules may include each other in a circle.
MUTUAL = [
    # One type, whose tables are made on first use by several files.
    ("data/symbols/elf.", "data/symbols/elf-private.", "data/symbols/elf-contents."),
    # A widget and its cells.
    ("ui/table/table", "ui/table/cell."),
    # A thread is saved for remote calls as it stops, and their code is removed as all go on.
    ("collector/host/ptrace/thread-stopper.", "collector/host/ptrace/remote-call."),
    # The recording starts the server, whose replies change the recording.
    ("collector/host/instrument/",),
    # Each system call is checked against the filters, and keeping those takes system calls.
    ("collector/runtime/base/state.", "collector/runtime/base/system.",
     "collector/runtime/base/seccomp."),
    # The parts of one hook, and then those of one patched call.
    ("collector/runtime/timing/",),
    ("collector/runtime/patch/", "collector/runtime/x86_64/code.",
     "collector/runtime/x86_64/counting.", "collector/runtime/x86_64/patched.",
     "collector/runtime/x86_64/stub-calls."),
]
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


def module_of(path):
    """A source file, its header and its private header are one module."""
    group = next((starts[0] for starts in MUTUAL if path.startswith(starts)), None)
    return group or os.path.splitext(path)[0].removesuffix("-private")


def folder_of(path):
    """The collector's folders have an exact order in PARTS, and count as one here."""
    return "collector" if path.startswith("collector/") else os.path.dirname(path)


def circle(pairs, node_of):
    """Returns nodes that include each other in a circle, or None."""
    sorter = graphlib.TopologicalSorter()
    for source, header in pairs:
        if layer_of(header) and node_of(source) != node_of(header):
            sorter.add(node_of(source), node_of(header))
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return None


class Layers(Case):
    def test_includes_point_one_way(self):
        self.maxDiff = None
        found = list(includes())
        self.assertIn(("data/model/session.c", "data/model/session.h"), found)
        self.assertEqual([f"{source}: {header}: {why}" for source, header in found
                          if (why := objection(source, header))], [])

    def test_no_headers_modules_or_folders_include_each_other_in_a_circle(self):
        for node_of in str, module_of, folder_of:
            self.assertIsNone(circle(includes(), node_of))

    def test_a_circle_is_found(self):
        pairs = [("ui/a/x.c", "ui/b/y.h"), ("ui/b/z.c", "ui/a/x.h")]
        self.assertIsNotNone(circle(pairs, folder_of))
        self.assertIsNone(circle(pairs, module_of))
        self.assertIsNotNone(circle([*pairs, ("ui/b/y.c", "ui/b/z.h")], module_of))

    def test_the_rule_objects_to_each_kind_of_wrong_include(self):
        for source, header in [("data/util/a.c", "collector/host/b.h"), ("ui/a.c", "app/b.h"),
                               ("collector/host/a.c", "ui/b.h"), ("data/util/a.c", "../ui/b.h"),
                               ("collector/host/a.c", "collector/runtime/b.h"),
                               ("collector/runtime/base/a.c", "data/b.h"),
                               ("data/util/a.c", "gtk/gtk.h"),
                               ("collector/runtime/base/a.c", "glib.h"),
                               ("data/model/a.c", "data/analysis/merge/b.h"),
                               ("ui/views/source/a.c", "ui/document/b.h"),
                               ("app/cli/a.c", "app/commands/b.h"),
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
    runner.main()
