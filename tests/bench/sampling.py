#!/usr/bin/python3
"""Sampling beside perf: the slowdown at the default rate, and the shares of Lua's functions."""

import argparse
import json
import math
import os
import random
import re
import shutil
import statistics
import subprocess
import time
from collections import Counter
from pathlib import Path

from support import ROOT, TICKTREE, build_lua, build_workload, run, table, work_folder

# For each number that it reads, it times that many rounds of about half a millisecond. One more
# comes first, to refill the caches.
SCRIPT = """
local now = assert(package.loadlib(arg[1], "monotonic"))
local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
local function round()
  fib(16)
  local words = {}
  for i = 1, 300 do words[i] = tostring(i * 7919 % 4001) end
  table.sort(words)
  table.concat(words, " "):gsub("%d+", string.reverse)
end
for rounds in io.lines() do
  round()
  local start = now()
  for _ = 1, tonumber(rounds) do round() end
  io.write(now() - start, "\\n"):flush()
end
io.write(os.clock())
"""
SLICE_ROUNDS, TURNS, BLOCKS = 3, 25, 12
CORES = sorted(os.sched_getaffinity(0))


class Contestant:
    """One Lua process on the first core, alone or under a profiler that may use any core."""

    def __init__(self, profiler, workload):
        command = ["taskset", "-c", ",".join(map(str, CORES)), *profiler,
                   "taskset", "-c", CORES[0], *workload]
        self.process = subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.work(1000)  # Meanwhile the profiler reads the symbols, and its rate falls.

    def work(self, rounds):
        os.write(self.process.stdin.fileno(), b"%d\n" % rounds)
        return float(self.process.stdout.readline())

    def end(self):
        """Returns the samples that Ticktree took in each second of Lua's CPU time, if it ran."""
        seconds = float(self.process.communicate()[0])
        words = self.process.args
        if str(TICKTREE) not in words:
            return None
        return ticktree_counts(words[words.index("-o") + 1]).total() / seconds

    def cpu_time(self):
        """Of the profiler's own threads, in seconds."""
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def heat(profilers, workload):
    """For a fresh process under each profiler: its seconds for each block of work, and its rate."""
    contestants = {name: Contestant(profiler, workload) for name, profiler in profilers.items()}
    seconds = {name: [0] * BLOCKS for name in profilers}
    for turn in range(BLOCKS * TURNS):
        for name in random.sample(list(contestants), len(contestants)):
            seconds[name][turn // TURNS] += contestants[name].work(SLICE_ROUNDS)
    return {name: (seconds[name], contestant.end()) for name, contestant in contestants.items()}


def excess(heats, name, trim):
    """The slowdown and two standard errors, without the `trim` most and least slowed blocks of each
    heat. Other work on the machine hits single blocks, on either side of the ratio."""
    means = []
    for result in heats:
        blocks = sorted(zip(result[name][0], result["alone"][0]), key=lambda b: b[0] / b[1])
        profiled, alone = map(sum, zip(*blocks[trim:BLOCKS - trim]))
        means.append(100 * (profiled / alone - 1))
    error = 2 * statistics.stdev(means) / math.sqrt(len(means))
    return f"{statistics.mean(means):+.1f}% ± {error:.1f}"


def own_share(profiler, workload):
    """The profiler's CPU time beside the program's, which counts where no core is free."""
    contestant = Contestant(profiler, workload)
    contestant.work(1000)
    before = contestant.cpu_time()
    seconds = contestant.work(3000)
    share = (contestant.cpu_time() - before) / seconds
    contestant.end()
    return f"{100 * share:.1f}%"


def slowdowns(profilers, workload, duration):
    """A virtual machine's speed wanders by a tenth from one second to the next, so the processes
    take turns in slices of milliseconds. Each also has its own luck with its layout in memory, so
    the error is taken over heats of fresh processes, and not over slices."""
    profilers = {"None (the control)": []} | profilers
    os.sched_setaffinity(0, CORES[:1])
    heats, end = [], time.monotonic() + duration
    while time.monotonic() < end or len(heats) < 2:
        heats.append(heat({"alone": []} | profilers, workload))
    rows = []
    for name, profiler in profilers.items():
        rates = [result[name][1] for result in heats if result[name][1]]
        rows.append([name, excess(heats, name, 2), excess(heats, name, 0),
                     round(statistics.mean(rates)) if rates else None,
                     own_share(profiler, workload) if profiler else None])
    os.sched_setaffinity(0, CORES)
    table(f"Slowdown of Lua once the rate has fallen, over {len(heats)} heats",
          ["Profiler", "Slowdown", "Untrimmed", "Samples a second", "Its own CPU time"], rows)


def ticktree_counts(path):
    """Each function's running time, in the number of equal samples that it is worth."""
    report = json.loads(run(TICKTREE, "report", "--format", "json", "--event", "running",
                            path).stdout)
    counts, period = Counter(), report["info"]["sampling"]["running_period"]
    for function in report["functions"]:
        counts[function["symbol"]] += function["func"] / period
    return counts


def compare_shares(samplers, folder, workload):
    """perf samples the very run that Ticktree samples, so only chance can set them apart."""
    for name, prefix in samplers.items():
        # Its events must exist before perf_event_open() is refused.
        run("perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "1499", "-o",
            folder / "both.data", "--", *prefix, *workload, stdin=None, input=b"30000\n")
        lines = run("perf", "script", "-i", folder / "both.data", "--comms", "lua", "-F", "ip,sym")
        theirs = Counter(re.sub(r"^\s*\w+ ", "", line)
                         for line in lines.stdout.decode().splitlines())
        ours = ticktree_counts(prefix[-2])
        n, m = ours.total(), theirs.total()
        rows = []
        # perf and Ticktree name the inside of the C library differently.
        for symbol, count in [item for item in theirs.most_common()
                              if item[0] in ours and not item[0].startswith("_")][:8]:
            p, q = ours[symbol] / n, count / m
            error = 1.96 * math.sqrt(p * (1 - p) / n + q * (1 - q) / m)
            rows.append([f"`{symbol}`", f"{100 * p:.1f}%", f"{100 * q:.1f}%", f"{100 * error:.1f}",
                         "yes" if abs(p - q) <= error else "no"])
        table(f"Shares of user time: {name} ({n:,.0f} samples) and perf ({m:,})",
              ["Function", "Ticktree", "perf", "95% error of the difference", "Within it"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=180, help="for the slowdowns")
    parser.add_argument("--only", default="", help="a pattern for the rows, or 'shares'")
    options = parser.parse_args()
    folder = work_folder("sampling")
    script = folder / "work.lua"
    script.write_text(SCRIPT)
    lua = build_lua("-Wl,-E", "-Dluai_makeseed(L)=1", "-Dl_randomizePivot()=0")  # The same work.
    workload = [lua, script, build_workload(folder, "lua_clock", "-shared", "-fPIC")]
    run("gcc", "-O2", ROOT / "tests/collector/sample/programs/without-perf.c", "-o",
        folder / "without-perf")
    record = [TICKTREE, "record", "--method", "sample", "-o"]
    samplers = {"Ticktree, perf events": [*record, folder / "events.ticktree", "--"],
                "Ticktree, ptrace": [folder / "without-perf", *record, folder / "ptrace.ticktree",
                                     "--"]}
    perf = ["perf", "record", "-q", "-N", "-e", "cpu-clock", "--call-graph", "dwarf", "-o",
            folder / "perf.data", "--"]
    has_perf = shutil.which("perf") and run(*perf, "true", status=None).returncode == 0
    profilers = samplers | ({"perf --call-graph dwarf": perf} if has_perf else {})
    chosen = {name: command for name, command in profilers.items() if re.search(options.only, name)}
    if chosen:
        slowdowns(chosen, workload, options.seconds)
    if has_perf and re.search(options.only, "shares"):
        compare_shares(samplers, folder, workload)


if __name__ == "__main__":
    main()
