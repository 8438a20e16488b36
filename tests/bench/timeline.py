#!/usr/bin/env python3
"""The size and the resolution of the timeline of long runs, by simulation."""

from support import BUILD, TICKTREE, measure, table, work_folder

RUNS = [("6 minutes", 360, 1000), ("1 hour", 3600, 1000), ("10 hours", 36000, 100)]


def simulate(session, label, seconds, rate):
    recording = measure(BUILD / "tests/data/simulate-run", seconds, rate, session)
    step, readings = map(int, recording.stdout.split())
    reading = measure(TICKTREE, "report", "--from", seconds / 4, "--to", seconds / 2, session)
    return [label, f"{recording.peak / 1e6:.0f} MB", f"{session.stat().st_size / 1e6:.1f} MB",
            f"{reading.peak / 1e6:.0f} MB", f"{step / 1e9:.1f} s", f"{seconds / readings:.0f} s"]


def main():
    session = work_folder("timeline") / "run.ticktree"
    table("Eight busy threads",
          ["Run", "Memory to record", "File", "Memory to report a range", "Step of samples",
           "Step of counts"], [simulate(session, *run) for run in RUNS])


if __name__ == "__main__":
    main()
