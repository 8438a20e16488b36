#!/usr/bin/env python3
"""How often `ticktree diff` raises a false alarm, and how often it finds a real slowdown."""

import json
from collections import Counter
from pathlib import Path

from support import TICKTREE, run, table, work_folder

TRIALS = 20
THRESHOLD = 5


def main():
    folder = work_folder("diff")
    program = folder / "subject"
    run("gcc", "-O2", "-g", "-fno-ipa-cp", "-finstrument-functions",
        Path(__file__).with_name("diff-subject.c"), "-o", program)

    def record(name, clock, repeat, extra):
        run(TICKTREE, "record", "--clock", clock, "--repeat", repeat, "-o", folder / name, program,
            extra)

    def compare(name):
        return json.loads(run(TICKTREE, "diff", "--format", "json", "--fail-above", THRESHOLD,
                              folder / "old", folder / name, status=None).stdout)

    rows = []
    for clock, repeat in ("tsc", 1), ("tsc", 5), ("tsc", 10), ("cpu", 5):
        counts = Counter()
        for _ in range(TRIALS):
            for name, extra in ("same", 0), ("old", 0), ("slower", 10):
                record(name, clock, repeat, extra)
            same, slower = compare("same"), compare("slower")
            changes = [same["total"], *(f[key] for f in same["functions"]
                                        for key in ("tree", "func"))]
            counts["alarm"] += same["regression"]
            counts["real"] += any(change["verdict"] == "real" for change in changes)
            counts["found"] += any(f["symbol"] == "fifth" and f["regression"]
                                   for f in slower["functions"])
        rows.append([clock, repeat, counts["alarm"],
                     counts["real"] if repeat > 1 else None,
                     counts["found"]])
    table(f"diff --fail-above {THRESHOLD}, in {TRIALS} trials each",
          ["--clock", "--repeat", "False alarms (target: at most 1)",
           "Any time wrongly called real", "10% slowdown in a fifth found (target: at least 19)"],
          rows)


if __name__ == "__main__":
    main()
