#!/usr/bin/env python3
"""The processor time that the window takes while it records idle programs."""

import sys
import tempfile
import time
from pathlib import Path

from support import ROOT, run, table

sys.path += [str(ROOT / "tests" / "support"), str(ROOT / "tests" / "ui")]
from driver import Desktop, Window  # noqa: E402

SETTLING, SECONDS = 5, 30  # GTK fades its focus ring out some seconds after the last key.
# The names of the collector's threads; all others work for the window.
COLLECTOR = "service", "ticker", "sampler", "unwinder"


def cpu_seconds(process):
    """The time of the whole process, and that of the collector's threads."""
    collector = sum(int((task / "schedstat").read_text().split()[0])
                    for task in Path(f"/proc/{process.pid}/task").iterdir()
                    if (task / "comm").read_text().strip() in COLLECTOR)
    return time.clock_gettime(~process.pid << 3 | 2), collector / 1e9  # clock_getcpuclockid()


def measure(window):
    time.sleep(SETTLING)
    start, before = time.monotonic(), cpu_seconds(window.process)
    time.sleep(SECONDS)
    elapsed, after = time.monotonic() - start, cpu_seconds(window.process)
    return [(late - early) / elapsed for early, late in zip(before, after)]


def rows_for(renderer):
    with tempfile.TemporaryDirectory() as scratch:
        subject = Path(scratch) / "subject"
        run("gcc", "-g", ROOT / "tests/ui/subject.c", "-o", subject)
        desktop = Desktop(scratch)
        try:
            desktop.use_gtk_defaults()
            environment = {"GSK_RENDERER": "cairo"} if renderer == "cairo" else {}
            window = Window(desktop, environment=environment)
            window.profile(subject)
            window.shows("ready", within="terminal")
            window.click("search")
            yield renderer, "1", *measure(window)
            for title in "subject 2", "subject 3":
                window.click("terminal")
                window.key("ctrl+d")
                window.shows("Exited")
                window.key("F5")
                window.shows(title, within="tabs")
                window.shows("ready", within="terminal")
            yield renderer, "3, of which 1 records", *measure(window)
            window.key("F5")
            window.shows("subject 4", within="tabs")
            window.shows("ready", within="terminal")
            yield renderer, "4, of which 2 record", *measure(window)
            window.kill()
            window = Window(desktop, environment=environment)
            window.profile("perl", arguments='-e "select undef, undef, undef, 0.1 while 1"')
            yield renderer, "1, waking ten times a second", *measure(window)
        finally:
            desktop.close()


def main():
    rows = [row for renderer in ("default", "cairo") for row in rows_for(renderer)]
    table("Share of one core while an idle program is recorded; the target is under 5%",
          ["Renderer", "Tabs", "Whole process", "Of that, the collector"],
          [[renderer, tabs, f"{whole:.1%}", f"{collector:.1%}"]
           for renderer, tabs, whole, collector in rows])


if __name__ == "__main__":
    main()
