#!/usr/bin/env python3
"""How often `ticktree diff` raises a false alarm, and how often it finds a real slowdown."""

from collections import Counter
from pathlib import Path

from support import TICKTREE, run, table, work_folder

TRIALS = 20
THRESHOLD = 5
# The subject's arguments: percent more work throughout, and in a fifth of it.
BUILDS = {"same": (0, 0), "throughout": (15, 0), "fifth": (0, 15)}


def main():
    folder = work_folder("diff")
    program = folder / "subject"
    run("gcc", "-O2", "-g", Path(__file__).with_name("diff-subject.c"), "-o", program)

    def record(name, repeat):
        run(TICKTREE, "record", "-q", "--repeat", repeat, "-o", folder / name, program,
            *BUILDS[name])

    rows = []
    for repeat in 1, 10:
        failures = Counter()
        record("same", repeat)
        for _ in range(TRIALS):
            # Each trial's unchanged build is the next one's baseline.
            (folder / "same").replace(folder / "old")
            for name in "throughout", "fifth", "same":
                record(name, repeat)
                status = run(TICKTREE, "diff", "--fail-above", THRESHOLD, folder / "old",
                             folder / name, status=None).returncode
                if status not in (0, 1):
                    raise SystemExit(f"diff ended with status {status}")
                failures[name] += status
        rows.append([repeat, *(failures[name] for name in BUILDS)])
    table(f"diff --fail-above {THRESHOLD}, in {TRIALS} trials each",
          ["--repeat", "False alarms (target: at most 1)",
           "15% more throughout found (target with 10 runs: at least 19)",
           "15% more in a fifth found"], rows)


if __name__ == "__main__":
    main()
