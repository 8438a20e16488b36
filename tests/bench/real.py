#!/usr/bin/python3
"""Slowdown and accuracy on Debian's own programs, beside perf and uftrace."""

import json
import os
import re
import shutil
from bisect import bisect
from collections import Counter
from pathlib import Path
from statistics import median

from support import ROOT, TICKTREE, WORKLOADS, measure, run, table, work_folder

ROUNDS = 3
UFTRACE_LIMIT = 5  # It is ended after this many times the plain run.


def library_of(program, name):
    return re.search(rf"=> (\S*{name}\S*)", run("ldd", shutil.which(program)).stdout.decode())[1]


def programs():
    """Each has its label, the module to judge, options for `record`, and its command."""
    query = f".read {WORKLOADS / 'query.sql'}"
    compiler = run("g++", "-print-prog-name=cc1plus").stdout.decode().strip()
    run("g++", "-E", WORKLOADS / "containers.cpp", "-o", "containers.ii")
    return [
        ("Lua", "/usr/bin/lua5.4", [], ["/usr/bin/lua5.4", WORKLOADS / "closures.lua", 3000]),
        ("SQLite", library_of("sqlite3", "libsqlite3"), ["--include-module", "libsqlite3"],
         ["sqlite3", ":memory:", *[query, "DROP TABLE t"] * 3]),
        ("Python", "/usr/bin/python3", [], ["/usr/bin/python3", WORKLOADS / "objects.py", 2000]),
        ("Perl", "/usr/bin/perl", [], ["/usr/bin/perl", WORKLOADS / "words.pl", 400]),
        ("GCC's C++ compiler", compiler, [],
         [compiler, "-quiet", "-O2", "-fpreprocessed", "containers.ii", "-o", "/dev/null"]),
    ]


def slowdowns(command, profilers):
    """The plain time, and each profiler's median ratio to it, from the start to the saved file."""
    rounds = []
    for _ in range(ROUNDS):
        alone = measure(*command)
        watched = [measure(*profiler, *command) for profiler in profilers]
        if any(one.stdout != alone.stdout for one in watched):
            raise SystemExit(f"the output of {command[0]} changed")
        rounds.append([one.wall / alone.wall for one in watched])
    return alone, [f"{median(ratios):.2f}×" for ratios in zip(*rounds)]


def uftrace_slowdown(command, module, alone):
    limit = UFTRACE_LIMIT * alone.wall
    watched = measure("timeout", "-s", "KILL", limit, "uftrace", "record", "--force", "--no-event",
                      "--time-filter", "1s", "-P", f".@{Path(module).name.split('.so')[0]}",
                      *command, status=None)
    shutil.rmtree("uftrace.data", ignore_errors=True)
    if watched.wall >= limit:
        return f"over {UFTRACE_LIMIT}×"
    return f"{watched.wall / alone.wall:.1f}×" if watched.stdout == alone.stdout else "it broke"


def perf_samples(command, module, rate):
    """Samples by address in the module's file; None stands for all other code."""
    run("perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", rate, "-o", "perf.data", *command)
    code = re.search(rb"LOAD +0x(\w+) 0x(\w+) .* R E", run("readelf", "-lW", module).stdout)
    shift, bias, samples = int(code[2], 16) - int(code[1], 16), 0, Counter()
    script = run("perf", "script", "-i", "perf.data", "--show-mmap-events", "-F", "ip,dso")
    for line in script.stdout.decode().splitlines():
        mapped = re.search(r"\[0x(\w+)\(\w+\) @ (\w+) .*: r-xp (.*)", line)
        if mapped and mapped[3] == module:
            bias = int(mapped[1], 16) - int(mapped[2], 16) - shift
        elif sample := re.fullmatch(r" *(\w+) \((.*)\)", line):
            samples[int(sample[1], 16) - bias if sample[2] == module else None] += 1
    return samples


class Recording:
    """The running func times of a profile, by address in one module."""

    def __init__(self, session, module):
        report = json.loads(run(TICKTREE, "report", "--format", "json", "--event", "running",
                                session).stdout)
        paths = [str(Path(row["path"]).resolve()) for row in report["modules"]]
        self.source = report["info"]["sampling"]["source"]
        self.calls = sum(function["calls"] or 0 for function in report["functions"])
        self.times, self.sizes = Counter(), {}
        for function in report["functions"]:
            inside = function["module"] is not None and paths[function["module"]] == module
            address = int(function["address"], 16) if inside and function["size"] else None
            self.times[address] += function["func"] or 0
            if address is not None and function["calls"]:
                self.sizes[address] = function["size"]

    def misplaced(self, times, reference):
        """The share of `times` that would have to move to another counted function to agree."""
        starts = sorted(self.sizes)

        def shares(by_address):
            totals, whole = Counter(), sum(by_address.values())
            for address, time in by_address.items():
                start = starts[bisect(starts, address or 0) - 1]
                inside = address and start <= address < start + self.sizes[start]
                totals[start if inside else None] += time / whole
            return totals

        ours, theirs = shares(times), shares(reference)
        return f"{sum(abs(ours[key] - theirs[key]) for key in {*ours, *theirs}) / 2:.1%}"


def main():
    os.chdir(work_folder("real"))
    run("gcc", "-O2", ROOT / "tests/collector/sample/programs/without-perf.c", "-o", "without-perf")
    costs, errors = [], []
    for label, module, options, command in programs():
        module = str(Path(module).resolve())
        reference, again = (perf_samples(command, module, rate) for rate in (5000, 1000))
        alone, cost = slowdowns(command, [
            [TICKTREE, "record", "-o", "perf.ticktree", *options, "--"],
            ["./without-perf", TICKTREE, "record", "-o", "ptrace.ticktree", *options, "--"],
            ["perf", "record", "-q", "-N", "-F", 1000, "--call-graph", "dwarf", "-o", "perf.data"],
        ])
        error = [label]
        for source in "perf", "ptrace":
            recording = Recording(f"{source}.ticktree", module)
            if recording.source != source:
                raise SystemExit(f"{label} was sampled through {recording.source}, not {source}")
            error.append(recording.misplaced(recording.times, reference))
        costs.append([label, f"{alone.wall:.1f} s", *cost, uftrace_slowdown(command, module, alone),
                      f"{recording.calls / 1e6:,.0f} million"])
        errors.append([*error, recording.misplaced(again, reference)])
    table("Slowdown, from the start to the saved profile",
          ["", "Alone", "Ticktree", "Ticktree without perf events", "perf with stacks", "uftrace",
           "Calls counted"], costs)
    table("Func time misplaced, against perf at 5 kHz on the unprofiled program",
          ["", "Ticktree", "Ticktree without perf events", "perf at 1 kHz"], errors)


if __name__ == "__main__":
    main()
