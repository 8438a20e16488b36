#!/usr/bin/env python3
"""The window's memory during a live view of a busy program. Takes minutes; the default is eleven.

It grows until the timeline's logs are full, in the first half, and must then stay level.
"""

import sys
import tempfile
import time

from support import ROOT, build_lua, mebibytes, ratio, table

sys.path += [str(ROOT / "tests" / "support"), str(ROOT / "tests" / "ui")]
from driver import VIEWS, Desktop, Window, process_memory  # noqa: E402

BUSY_SCRIPT = "while true do local t = {} for i = 1, 1e4 do t[i] = i .. '' end table.sort(t) end"
PARTS = 10
MOST_GROWTH = 1.05


def tour(window, seconds):
    """Shows each view in turn, and returns the least memory in use at the end of a turn."""
    sizes = []
    for view in VIEWS:
        window.show_view(view)
        time.sleep(seconds / len(VIEWS))
        sizes.append(process_memory(window.process))
    return min(sizes)


def main():
    seconds = 60 * float(sys.argv[1] if len(sys.argv) > 1 else 11)
    with tempfile.TemporaryDirectory() as scratch:
        desktop = Desktop(scratch)
        try:
            window = Window(desktop)
            window.profile(build_lua(), arguments=f'-e "{BUSY_SCRIPT}"')
            window.click(window.wait(lambda: window.names("functions"))[0], within="functions")
            tour(window, seconds / PARTS)  # Each view is made when it is first shown.
            start = time.monotonic()
            rows = [(tour(window, seconds / PARTS), time.monotonic() - start) for _ in range(PARTS)]
            window.shows("Recording")
            complaints = window.complaints()
        finally:
            desktop.close()
    sizes = [size for size, _ in rows]
    table("Live view of Lua, through every view in turn",
          ["Seconds", "Memory of the window", "Against the first"],
          [[round(moment), mebibytes(size), ratio(size, sizes[0])] for size, moment in rows])
    if complaints or min(sizes[-3:]) > max(sizes[-6:-3]) * MOST_GROWTH:
        sys.exit("\n".join(complaints) or "The window's memory grew.")


if __name__ == "__main__":
    main()
