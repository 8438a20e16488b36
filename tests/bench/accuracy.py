#!/usr/bin/python3
"""The share of many short calls against the unprofiled run, beside uftrace, gprof and callgrind."""

import json
import os
import re
from collections import Counter
from statistics import median

from support import ROOT, TICKTREE, build_workload, figures, ratio, run, table, work_folder

HOOKS = "-finstrument-functions"
RECORD = TICKTREE, "record", "-o", "run.ticktree"
CASES = [
    ("Dependent steps, 11 ns", "true_time", [], [8]),
    ("Dependent steps, 28 ns", "true_time", [], [20]),
    ("Dependent steps, 110 ns", "true_time", [], [80]),
    ("Dependent steps, 560 ns", "true_time", [], [400]),
    ("Independent steps, 8", "bodies", ["-DBODY=INDEPENDENT"], [8]),
    ("Independent steps, 40", "bodies", ["-DBODY=INDEPENDENT"], [40]),
    ("Independent steps, 400", "bodies", ["-DBODY=INDEPENDENT"], [400]),
    ("One cache miss", "bodies", ["-DBODY=MEMORY_BOUND"], [1]),
    ("Unpredictable branches, 1", "bodies", ["-DBODY=BRANCHY"], [1]),
    ("Unpredictable branches, 4", "bodies", ["-DBODY=BRANCHY"], [4]),
    ("Unpredictable branches, 40", "bodies", ["-DBODY=BRANCHY"], [40]),
    ("Nothing; the caller takes 8 dependent steps", "bodies", ["-DBODY=DEPENDENT", "-DIN_CALLER"],
     [8]),
    ("Nothing; the caller takes 40 independent steps", "bodies",
     ["-DBODY=INDEPENDENT", "-DIN_CALLER"], [40]),
    ("Rare slow calls", "rare_slow", [], []),
]


def ticktree(program, *words):
    run(*RECORD, program, *words)
    return figures("run.ticktree", "tree")


def uftrace(program, *words):
    run("uftrace", "record", "--no-libcall", "--no-event", program, *words)
    units = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "m": 60}
    text = run("uftrace", "report", "--no-pager", "-f", "total").stdout.decode()
    return Counter({name: float(value) * units[unit]
                    for value, unit, name in re.findall(r"^ *([\d.]+) +(\w+) +(\S+)$", text, re.M)})


def gprof(program, *words):
    run(program, *words)
    text = run("gprof", "-b", "-q", program).stdout.decode()
    rows = re.findall(r"^\[\d+\] +[\d.]+ +([\d.]+) +([\d.]+) +[\d+]* +(\S+) ", text, re.M)
    return Counter({name: float(own) + float(below) for own, below, name in rows})


def callgrind(program, *words):
    run("valgrind", "--tool=callgrind", "--callgrind-out-file=callgrind.out", program, *words)
    return figures("callgrind.out", "tree")


def workloads(folder):
    rows = []
    for label, name, flags, words in CASES:
        plain, hooked, counted = (build_workload(folder, name, *flags, *more)
                                  for more in ([], [HOOKS], ["-pg"]))
        subject = "lookup" if name == "rare_slow" else "many"

        def share(tool, program, runs=1):
            trees = [tool(program, *words) for _ in range(runs)]
            return median(100 * tree[subject] / (tree[subject] + tree["one"] or 1)
                          for tree in trees)

        true = median(float(run(plain, *words).stdout) for _ in range(3))
        shares = [share(ticktree, hooked, 3), share(ticktree, plain, 3), share(uftrace, hooked),
                  share(gprof, counted), share(callgrind, plain)]
        rows.append([label, f"{true:.0f}%", *(f"{value - true:+.1f}" for value in shares)])
    table("Points by which the share of many short calls is off",
          ["One call is", "True share", "Ticktree, hooks", "Ticktree, patched", "uftrace", "gprof",
           "callgrind"], rows)


def medians(folder):
    program = folder / "brief"
    run("gcc", "-O2", ROOT / "tests/collector/runtime/subjects/brief.c", "-o", program,
        "-pthread")
    run(*RECORD, "--time-every-call", program, "end")
    report = json.loads(run(TICKTREE, "report", "--format", "json", "run.ticktree").stdout)
    found = {f["symbol"]: f["durations"]["median"] for f in report["functions"] if f["durations"]}
    table("Median calls of two short functions, with every call timed",
          ["Light", "Heavy", "Ratio"],
          [[f"{found['light']} ns", f"{found['heavy']} ns", ratio(found["heavy"], found["light"])]])


def main():
    folder = work_folder("accuracy")
    os.chdir(folder)
    workloads(folder)
    medians(folder)


if __name__ == "__main__":
    main()
