#!/usr/bin/env python3
"""The window on huge profiles: how soon it is usable beside KCachegrind, and how it responds."""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from formats import write_log
from support import ROOT, TICKTREE, mebibytes, ratio, run, table, work_folder

sys.path += [str(ROOT / "tests" / "support"), str(ROOT / "tests" / "window")]
from driver import PROGRAM, VIEWS, Desktop, Window, process_memory  # noqa: E402

PATHS = 1_000_000
PEER_LIMIT = 40  # Seconds.
QUIET = 0.5  # Seconds without work after which a program counts as ready.


def write_paths(path):
    """Folded stacks with a million call paths through 20,000 functions."""
    chance = random.Random(1)
    stacks = ["main"]
    while len(stacks) < PATHS:
        stacks.append(f"{chance.choice(stacks)};step{chance.randrange(20_000)}")
    with open(path, "w") as out:
        out.writelines(f"{stack} {chance.randrange(1, 1000)}\n" for stack in stacks)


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


def repaint(window, act):
    """Milliseconds from the last key or button of `act` to the last frame that follows."""
    act()
    wait_until_idle(window.process, PEER_LIMIT)
    window.screen()
    return (window.painted - window.pressed) * 1000


def respond(window):
    window.settle()
    window.stall = window.work = 0
    window.show_view("callers")
    window.settle()
    times = [repaint(window, lambda: window.click(title, within="functions"))
             for title in ("Tree time", "Function")]
    window.hover("totals")  # Away from anything with a tooltip.
    window.key("ctrl+f")
    times.append(max(repaint(window, lambda: window.key(key)) for key in "p7"))
    window.key("Escape")
    window.settle()
    times.append(max(repaint(window, lambda: window.key("Down")) for _ in range(2)))
    for view in VIEWS:
        window.show_view(view)
        window.settle()
    return times + [window.stall * 1000, window.work * 1000]


def compare_opening(desktop, name, graph):
    window, usable = first_rows(desktop, graph)
    window.process.kill()
    ours, our_peak = open_and_rest(desktop, PROGRAM, graph)
    row = [name, usable, ours, mebibytes(our_peak)]
    if not shutil.which("kcachegrind"):
        return row + [None] * 3
    theirs, their_peak = open_and_rest(desktop, "kcachegrind", graph)
    if theirs is None:
        return row + [f"over {PEER_LIMIT}", "over " + mebibytes(their_peak),
                      "over " + ratio(PEER_LIMIT, usable)]
    return row + [theirs, mebibytes(their_peak), ratio(theirs, usable)]


def main():
    folder = work_folder("viewer")
    profiles = {f"{count:,} functions": folder / f"{count}.log" for count in (100_000, 1_000_000)}
    for path in profiles.values():
        write_log(path, int(path.stem))
    write_paths(profiles.setdefault(f"{PATHS:,} call paths", folder / "stacks"))

    opening, responses, memory = [], [], []
    with tempfile.TemporaryDirectory() as scratch:
        desktop = Desktop(scratch)
        try:
            _, empty = open_and_rest(desktop, PROGRAM)
            for name, path in profiles.items():
                if path.suffix == ".log":
                    graph = path.with_suffix(".callgrind")
                    run(TICKTREE, "export", "--format", "callgrind", "-o", graph, path)
                    opening.append(compare_opening(desktop, name, graph))
                window, usable = first_rows(desktop, path)
                window.settle()
                opened, stall = process_memory(window.process, "VmHWM"), window.stall
                responses.append([name, usable, stall * 1000, *respond(window)])
                size = os.path.getsize(path)
                memory.append([name, mebibytes(size), mebibytes(opened), ratio(opened, size),
                               ratio(opened - empty, size),
                               mebibytes(process_memory(window.process, "VmHWM"))])
                window.process.kill()
        finally:
            desktop.close()
    table("Opening the same callgrind file, in seconds",
          ["Profile", "Ticktree: function list", "Ticktree: at rest", "Ticktree: peak memory",
           "KCachegrind: at rest", "KCachegrind: peak memory", "Usable sooner by"], opening)
    table("From input to the last frame, in milliseconds, with software rendering",
          ["Profile", "Opening, in seconds", "Longest stall while opening", "Sort by time",
           "Sort by name", "Search", "Select", "Longest stall in any view",
           "The same in CPU time"], responses)
    table(f"Peak memory of the window, which takes {mebibytes(empty)} empty",
          ["Profile", "File", "Opened", "Against the file", "The same, less the empty window",
           "After every view"], memory)


if __name__ == "__main__":
    main()
