#!/usr/bin/python3
"""Sampling beside perf: the slowdown at the default rate, and the shares of Lua's functions."""

import json
import math
import re
import shutil
import statistics
from collections import Counter

from support import ROOT, TICKTREE, build_lua, run, table, work_folder

ROUNDS = 15
SCRIPT = """
local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
for round = 1, tonumber(arg[1]) do
  fib(22)
  local words = {}
  for i = 1, 4000 do words[i] = tostring(i * 7919 % 4001) end
  table.sort(words)
  table.concat(words, " "):gsub("%d+", string.reverse)
end
"""
# The run is timed from the inside, so that starting and saving are left out.
TIMED = 'start=$(date +%s%N); "$@"; echo $(($(date +%s%N) - start))'


def slowdowns(profilers, workload):
    """Each run is compared with a plain one next to it, as the machine's speed drifts."""
    def seconds(prefix):
        return int(run(*prefix, "sh", "-c", TIMED, "sh", *workload).stdout) / 1e9

    ratios = {name: [] for name in profilers}
    for _ in range(ROUNDS):
        for name, prefix in profilers.items():
            ratios[name].append(seconds(prefix) / seconds([]))
    rows = []
    for name, values in ratios.items():
        low, median, high = (f"{100 * (q - 1):+.1f}%" for q in statistics.quantiles(values, n=4))
        rows.append([name, median, f"{low} to {high}"])
    table(f"Slowdown of Lua at each default rate, over {ROUNDS} pairs of runs",
          ["Profiler", "Median", "Quartiles"], rows)


def ticktree_counts(path):
    report = json.loads(run(TICKTREE, "report", "--format", "json", path).stdout)
    counts = Counter()
    for function in report["functions"]:
        counts[function["symbol"]] += function["func"]
    return counts


def compare_shares(samplers, folder, workload):
    """perf samples the very run that Ticktree samples, so only chance can set them apart."""
    for name, prefix in samplers.items():
        # Its events must exist before perf_event_open() is refused.
        run("perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "1499", "-o",
            folder / "both.data", "--", *prefix, *workload)
        lines = run("perf", "script", "-i", folder / "both.data", "--comms", "lua", "-F", "ip,sym")
        theirs = Counter(re.sub(r"^\s*\w+ ", "", line)
                         for line in lines.stdout.decode().splitlines())
        ours = ticktree_counts(folder / "run.ticktree")
        del ours["[kernel]"]
        n, m = ours.total(), theirs.total()
        rows = []
        for symbol, count in [item for item in theirs.most_common() if item[0] in ours][:8]:
            p, q = ours[symbol] / n, count / m
            error = 1.96 * math.sqrt(p * (1 - p) / n + q * (1 - q) / m)
            rows.append([f"`{symbol}`", f"{100 * p:.1f}%", f"{100 * q:.1f}%", f"{100 * error:.1f}",
                         "yes" if abs(p - q) <= error else "no"])
        table(f"Shares of user time: {name} ({n:,} samples) and perf ({m:,})",
              ["Function", "Ticktree", "perf", "95% error of the difference", "Within it"], rows)


def main():
    folder = work_folder("sampling")
    script = folder / "work.lua"
    script.write_text(SCRIPT)
    run("gcc", "-O2", ROOT / "tests/sample/programs/without-perf.c", "-o", folder / "without-perf")
    record = [TICKTREE, "record", "--method", "sample", "-o", folder / "run.ticktree", "--"]
    samplers = {"Ticktree, perf events": record,
                "Ticktree, ptrace": [folder / "without-perf", *record]}
    perf = ["perf", "record", "-q", "-N", "-e", "cpu-clock", "--call-graph", "dwarf", "-o",
            folder / "perf.data", "--"]
    lua = build_lua()
    has_perf = shutil.which("perf") and run(*perf, "true", status=None).returncode == 0
    peers = {"perf --call-graph dwarf": perf} if has_perf else {}
    slowdowns({"None (the noise)": []} | samplers | peers, [lua, script, 80])
    if has_perf:
        compare_shares(samplers, folder, [lua, script, 1200])


if __name__ == "__main__":
    main()
