#!/usr/bin/env python3
"""The window on huge profiles: how soon it is usable beside KCachegrind, and how it responds.

Arguments choose among the parts in PARTS; without any, all are run.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from formats import write_log
from support import BUILD, CACHE, ROOT, TICKTREE, mebibytes, ratio, run, table

sys.path += [str(ROOT / "tests" / "support"), str(ROOT / "tests" / "ui")]
from driver import PROGRAM, Desktop, Window, process_memory  # noqa: E402

PEER_LIMIT = 40  # Seconds.
QUIET = 0.3  # Seconds without work after which a program counts as ready.
PROFILES = {"small": "100,000 functions", "large": "1,000,000 functions",
            "paths": "1,000,000 call paths"}
PARTS = [*PROFILES, "small-peer", "large-peer"]


def generate(part):
    """Returns a profile, which is kept for later runs."""
    CACHE.mkdir(parents=True, exist_ok=True)
    path, draft = CACHE / f"viewer-{part}", CACHE / "viewer-draft"
    if path.exists():
        return path
    if part.endswith("-peer"):
        run(TICKTREE, "export", "--format", "callgrind", "-o", path, generate(part[:-5]))
    elif part == "paths":
        source = CACHE / "viewer.c"
        source.write_text("".join(f"int step{n}(void) {{ return {n}; }}\n" for n in range(3000)))
        run(BUILD / "tests/ui/views/make-huge-profile", path, source, 100_000, 1_000_000)
    else:
        write_log(draft, 100_000 if part == "small" else 1_000_000)
        draft.rename(path)
    return path


def cpu_ticks(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[11]) + int(fields[12])


def wait_until_idle(process, limit):
    """Returns the time at which the process last worked, or None if it is still working."""
    start = worked = time.monotonic()
    ticks = None
    while time.monotonic() - worked < QUIET:
        if worked - start > limit:
            return None
        time.sleep(0.02)
        if ticks != (ticks := cpu_ticks(process)):
            worked = time.monotonic()
    return worked


def open_and_rest(desktop, *command):
    """Returns the seconds until a viewer has drawn everything and rests, and its peak memory."""
    start = time.monotonic()
    process = desktop.start(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    rested = wait_until_idle(process, PEER_LIMIT)
    peak = process_memory(process, "VmHWM")
    process.kill()
    process.wait()
    return rested and rested - start, peak


def first_rows(desktop, path):
    """Returns the window, and the seconds until its function list has rows."""
    start = time.monotonic()
    window = Window(desktop, path)
    window.wait(lambda: window.rows("functions"), "the function list")
    return window, time.monotonic() - start


def rest(window):
    """Looks only once the window is idle, since looking is work for it too."""
    def idle():
        wait_until_idle(window.process, PEER_LIMIT)
        return not window.all(busy=True)
    window.wait(idle, "the window to rest")


def repaint(window, act):
    """Milliseconds from the last input of `act` to the last frame, and of the longest stall."""
    window.stall = 0
    act()
    rest(window)
    return (window.painted - window.pressed) * 1000, window.stall * 1000


def steps(window):
    """Yields a name and an action for all that is timed, in order, and prepares for each."""
    away = window.hover("totals")

    def click(words, within=None):  # The pointer leaves, or a tooltip would be the last frame.
        return lambda: (window.click(words, within=within),
                        window.xdotool("mousemove", "--window", *away))

    def key(name):
        return lambda: window.key(name)

    yield "Callers", key("alt+2")
    yield "Sort by time", click("Tree time", "functions")
    yield "Sort by name", click("Function", "functions")
    window.key("ctrl+f")
    for letter in "p7777":
        yield "Search, the slowest of five keys", key(letter)
    yield "End the search", key("Escape")
    window.click("Func time", within="functions")
    rest(window)
    for name in "Home", "Down", "Down":
        yield "Select, the slowest of three", key(name)
    yield "Graph", key("alt+3")
    yield "Graph, whole program", click("Whole Program")
    yield "Flame", key("alt+4")
    yield "Flame, inverted", click("Inverted")
    yield "Tree", key("alt+5")
    yield "Tree, bottom-up", click("Bottom-Up")
    yield "Durations", key("alt+6")
    if window.all("All Calls", sensitive=True):
        yield "Timeline, all calls", click("All Calls")
    yield "Source", key("alt+7")
    yield "Overview", key("alt+1")
    yield None, None
    yield "Compare", key("alt+8")
    window.key("ctrl+d")
    window.choose_file(window.process.args[1])
    yield "Compare, load a second copy", lambda: None
    yield "Compare, graph", click("Call Graph", "compare")
    yield "Compare, flame", click("Flame Graph", "compare")
    window.key("alt+1")
    window.click("Filter the Profile")
    yield "Fold a function, in both", click("Fold Selected Function")
    yield "Close the tab", key("ctrl+w")


def respond(desktop, part):
    """Returns the figures of each step, and the row of memory."""
    path = generate(part)
    _, empty = open_and_rest(desktop, PROGRAM)
    start = time.monotonic()
    window, usable = first_rows(desktop, path)
    stall = window.stall
    rest(window)
    figures = {"Open: function list": (usable * 1000, stall * 1000),
               "Open: overview": ((window.painted - start) * 1000, window.stall * 1000)}
    opened = viewed = process_memory(window.process, "VmHWM")
    for name, act in steps(window):
        if name:
            figures[name] = tuple(map(max, figures.get(name, (0, 0)), repaint(window, act)))
        else:
            viewed = process_memory(window.process, "VmHWM")
    window.kill()
    size = path.stat().st_size
    return figures, [PROFILES[part], mebibytes(size), mebibytes(empty)] + [
        f"{mebibytes(peak)}: {ratio(peak, size)}, {ratio(peak - empty, size)}"
        if part != "paths" else mebibytes(peak) for peak in (opened, viewed)]


def compare_opening(desktop, part):
    graph = generate(part)
    window, usable = first_rows(desktop, graph)
    window.kill()
    ours, our_peak = open_and_rest(desktop, PROGRAM, graph)
    row = [PROFILES[part[:-5]], usable, ours, mebibytes(our_peak)]
    if not shutil.which("kcachegrind"):
        return row + [None] * 3
    theirs, their_peak = open_and_rest(desktop, "kcachegrind", graph)
    if theirs is None:
        return row + [f"over {PEER_LIMIT}", "over " + mebibytes(their_peak),
                      "over " + ratio(PEER_LIMIT, usable)]
    return row + [theirs, mebibytes(their_peak), ratio(theirs, usable)]


def on_new_desktop(measure, part):
    with tempfile.TemporaryDirectory() as scratch:
        desktop = Desktop(scratch)
        try:
            return measure(desktop, part)
        finally:
            desktop.close()


def main():
    parts = sys.argv[1:] or PARTS
    opening = [on_new_desktop(compare_opening, part) for part in parts if part not in PROFILES]
    results = {part: on_new_desktop(respond, part) for part in parts if part in PROFILES}
    if opening:
        table("Opening the same callgrind file, in seconds",
              ["Profile", "Ticktree: function list", "Ticktree: at rest", "Ticktree: peak memory",
               "KCachegrind: at rest", "KCachegrind: peak memory", "Usable sooner by"], opening)
    if not results:
        return
    columns = [figures for figures, _ in results.values()]
    table("From input to the last frame, and in brackets the longest stall, in milliseconds",
          ["", *map(PROFILES.get, results)],
          [[name, *("{:,.0f} ({:.0f})".format(*column[name]) if name in column else None
                    for column in columns)] for name in max(columns, key=len)])
    table("Peak memory, against the log, and the same less the empty window",
          ["Profile", "File", "Empty window", "Opened", "After every view"],
          [row for _, row in results.values()])


if __name__ == "__main__":
    main()
