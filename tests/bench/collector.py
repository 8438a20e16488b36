#!/usr/bin/python3
"""The cost of counting calls, beside uftrace, gprof and callgrind, and the exactness on Lua."""

import json
import os
import shutil

from support import (TICKTREE, WORKLOADS, build_lua, build_workload, figures, measure, mebibytes,
                     own_functions, ratio, run, table, work_folder)

HOOKS = "-finstrument-functions"
UFTRACE = "uftrace", "record", "--no-libcall", "--no-event"
CALLGRIND = "valgrind", "--tool=callgrind", "--callgrind-out-file=callgrind.out"
RECORD = TICKTREE, "record", "-o", "run.ticktree"
SCRIPT = WORKLOADS / "mixed.lua"
ROUNDS = 100
# With these, Lua hashes and collects alike in every run, wherever its memory lies.
REPEATABLE = "-Dluai_makeseed(L)=1", "-DSTRCACHE_N=1", "-DSTRCACHE_M=2"


def cost_per_call(folder):
    plain, hooked, counted = (build_workload(folder, "call_cost", *flags)
                              for flags in ([], [HOOKS], ["-pg"]))
    two_reads = build_workload(folder, "two_reads", "-shared", "-fPIC")
    commands = {
        "Plain build": [plain],
        "Hooks that do nothing": [hooked],
        "Two counter reads": ["env", f"LD_PRELOAD={two_reads}", hooked],
        "gprof (counts only)": [counted],
        "callgrind": [*CALLGRIND, plain],
        "uftrace, hooks": [*UFTRACE, hooked],
        "uftrace -P .": [*UFTRACE, "-P", ".", plain],
        "Ticktree, hooks": [*RECORD, hooked],
        "Ticktree, patched": [*RECORD, plain],
        "Ticktree, hooks, every call timed": [*RECORD, "--time-every-call", hooked],
        "Ticktree, patched, every call timed": [*RECORD, "--time-every-call", plain],
    }
    costs = {name: [min(float(run(*command, shape).stdout) for _ in range(3))
                    for shape in ("narrow", "wide")] for name, command in commands.items()}

    def against_peer(name):
        if "every call" in name:
            return ", ".join(map(ratio, costs[name], costs["Two counter reads"])) + " two reads"
        peer = costs["uftrace, hooks" if "hooks" in name else "uftrace -P ."]
        return ", ".join(f"{(ours - base) / (theirs - base):.2%}" for ours, theirs, base
                         in zip(costs[name], peer, costs["Plain build"])) + " of uftrace's cost"

    table("Nanoseconds for one near-empty call", ["", "3 callees", "256 callees", "Ratio"],
          [[name, *cost, against_peer(name) if "Ticktree" in name else None]
           for name, cost in costs.items()])


def size_of(path):
    return sum(f.stat().st_size for f in ([path] if path.is_file() else path.rglob("*")))


def calls_in(output, program):
    if output == "uftrace.data":
        rows = run("uftrace", "report", "--no-pager", "-f", "call").stdout.split(b"\n")
        return sum(int(row.split()[0]) for row in rows if row.strip()[:1].isdigit())
    symbols = ["--symbols", program] if output == "gmon.out" else []
    report = json.loads(run(TICKTREE, "report", "--format", "json", *symbols, output).stdout)
    return sum(function["calls"] or 0 for function in report["functions"])


def whole_program(folder):
    plain, hooked, counted = build_lua(), build_lua(HOOKS), build_lua("-pg")
    alone = measure(plain, SCRIPT, ROUNDS, repeat=5)
    rows = [["Plain build", alone.wall, None, mebibytes(alone.peak), None, None]]
    for name, command, output in [
        ("Ticktree, patched", [*RECORD, plain], "run.ticktree"),
        ("Ticktree, hooks", [*RECORD, hooked], "run.ticktree"),
        ("gprof", [counted], "gmon.out"),
        ("callgrind", [*CALLGRIND, plain], "callgrind.out"),
        ("uftrace -P .", [*UFTRACE, "-P", ".", plain], "uftrace.data"),
        ("uftrace, hooks", [*UFTRACE, hooked], "uftrace.data"),
    ]:
        result = measure(*command, SCRIPT, ROUNDS, status=None,
                         repeat=3 if "Ticktree" in name else 1)
        if result.stdout != alone.stdout:
            rows.append([name, "the program broke", None, None, None, None])
        else:
            rows.append([name, result.wall, ratio(result.wall, alone.wall), mebibytes(result.peak),
                         f"{size_of(folder / output) / 1024:,.0f} KiB",
                         calls_in(output, command[-1])])
        for old in folder.glob("uftrace.data*"):
            shutil.rmtree(old)
    table("Lua, from start to saved profile",
          ["", "Seconds", "Slowdown", "Largest process", "Output", "Calls recorded"], rows)


def growth(folder):
    rows = []
    for rounds in ROUNDS, 10 * ROUNDS:
        result = measure(*RECORD, build_lua(*REPEATABLE), SCRIPT, rounds)
        rows.append([sum(figures("run.ticktree", "calls").values()), mebibytes(result.peak),
                     f"{size_of(folder / 'run.ticktree') / 1024:,.0f} KiB"])
    table("Lua with ten times the calls", ["Calls", "Largest process", "Output"], rows)


def gcov_counts(lua):
    """The number of times that each function was entered, by the compiler's own counters."""
    counts = {}
    for data in lua.parent.glob("*.gcda"):
        for source in json.loads(run("gcov", "--json-format", "--stdout", data).stdout)["files"]:
            counts |= {f["name"]: f["execution_count"] for f in source["functions"]}
        data.unlink()
    return counts


def agreement(name, ours, theirs, symbols):
    called = sorted(symbol for symbol in symbols if theirs[symbol] or ours[symbol])
    wrong = [f"{symbol} ({ours[symbol]:,} against {theirs[symbol]:,})"
             for symbol in called if ours[symbol] != theirs[symbol]]
    return [name, len(called), sum(ours[symbol] for symbol in called), ", ".join(wrong) or "none"]


def exactness():
    rounds = ROUNDS // 10
    # gcov counts within the very run that Ticktree counts.
    covered = build_lua("--coverage", "-O2", HOOKS)
    gcov_counts(covered)
    run(*RECORD, covered, SCRIPT, rounds)
    counts = gcov_counts(covered)
    rows = [agreement("Hooks against gcov", figures("run.ticktree", "calls"), counts, counts)]

    plain = build_lua(*REPEATABLE)
    run(*RECORD, plain, SCRIPT, rounds)
    run(*CALLGRIND, plain, SCRIPT, rounds)
    rows.append(agreement("Patched against callgrind", figures("run.ticktree", "calls"),
                          figures("callgrind.out", "calls", plain), own_functions(plain)))
    table("Counts on Lua", ["", "Functions", "Calls", "Functions that differ"], rows)


def main():
    folder = work_folder("collector")
    os.chdir(folder)
    cost_per_call(folder)
    whole_program(folder)
    growth(folder)
    exactness()


if __name__ == "__main__":
    main()
