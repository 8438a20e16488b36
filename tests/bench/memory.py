#!/usr/bin/python3
"""The cost of --memory beside heaptrack, and its figures beside heaptrack's and DHAT's."""

import json
import os
import re
from pathlib import Path

from support import (TICKTREE, WORKLOADS, build_workload, mebibytes, measure, run, table,
                     work_folder)

OURS = TICKTREE, "record", "-q", "--memory", "-o", "run.ticktree", "--"
HEAPTRACK = "heaptrack", "-o", "peer"
DHAT = "valgrind", "--tool=dhat", "--dhat-out-file=dhat.json"
LIVE_BLOCKS = 10_000_000


def programs(folder):
    """Each has its label, its command, and a shorter one for DHAT."""
    heap = build_workload(folder, "heap", "-pthread")
    python = "/usr/bin/python3", WORKLOADS / "objects.py"
    formatter = "clang-format", "--style=LLVM"
    sqlite = "sqlite3", ":memory:"
    sources = sorted((WORKLOADS.parents[2] / "data" / "model").glob("*.c"))
    return [
        ("heap.c", [heap, 2_000_000], [heap, 10_000]),
        ("clang-format (C++)", [*formatter, *sources], [*formatter, WORKLOADS / "heap.c"]),
        ("Python", [*python, 200], [*python, 2]),
        ("SQLite", [*sqlite, f".read {WORKLOADS / 'query.sql'}"],
         [*sqlite, "SELECT length(group_concat(value)) FROM generate_series(1, 20000)"]),
    ]


def heap_of(path):
    return json.loads(run(TICKTREE, "report", "--format", "json", path).stdout)["heap"]


def costs(label, command):
    alone, ours = measure(*command, repeat=2), measure(*OURS, *command, repeat=2)
    theirs = measure(*HEAPTRACK, *command)
    if ours.stdout != alone.stdout:
        raise SystemExit(f"the output of {label} changed")
    return (label, heap_of("run.ticktree")["allocations"], f"{ours.wall / alone.wall:.1f}×",
            f"{theirs.wall / alone.wall:.1f}×",
            f"{(theirs.wall - alone.wall) / (ours.wall - alone.wall):.1f}×")


def heaptrack_figures(command):
    """It prints sizes to three digits, so they are summed from its stacks."""
    run(*HEAPTRACK, *command)
    [data] = Path().glob("peer.*")
    figures = []
    for cost in "allocations", "peak", "leaked":
        run("heaptrack_print", "--disable-builtin-suppressions", "--flamegraph-cost-type", cost,
            "-F", "stacks.txt", data)
        stacks = Path("stacks.txt").read_bytes()
        figures.append(sum(map(int, re.findall(rb" (\d+)$", stacks, re.MULTILINE))))
    return figures[0], None, *figures[1:]


def dhat_figures(command):
    run(*DHAT, *command)
    points = json.loads(Path("dhat.json").read_bytes())["pps"]
    return [sum(point[key] for point in points) for key in ("tbk", "tb", "gb", "eb")]


def figures(label, command):
    run(*OURS, *command)
    heap = heap_of("run.ticktree")
    return [(label, "Ticktree", *(heap[key] for key in ("allocations", "allocated", "peak",
                                                        "leaked", "kept"))),
            ("", "heaptrack", *heaptrack_figures(command), None),
            ("", "DHAT", *dhat_figures(command), None)]


def footprints(folder):
    program = build_workload(folder, "live_blocks")
    for blocks, rounds in (LIVE_BLOCKS // 10, 1), (LIVE_BLOCKS // 10, 10), (LIVE_BLOCKS, 1):
        alone, ours = measure(program, blocks, rounds), measure(*OURS, program, blocks, rounds)
        heap = heap_of("run.ticktree")
        if (heap["allocations"], heap["peak"], heap["leaked"]) != (blocks * rounds, 16 * blocks, 0):
            raise SystemExit(f"wrong figures for {blocks} live blocks")
        yield (blocks, blocks * rounds, mebibytes(alone.peak), mebibytes(ours.peak),
               (ours.peak - alone.peak) / blocks, Path("run.ticktree").stat().st_size)


def main():
    folder = work_folder("memory")
    os.chdir(folder)
    os.environ |= {"PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "0"}
    chosen = programs(folder)
    table("Slowdown, from the start to the saved file",
          ["Program", "Allocations", "Ticktree", "heaptrack", "Its added time over Ticktree's"],
          [costs(label, command) for label, command, _ in chosen])
    table("Memory of the largest process",
          ["Live blocks", "Allocations", "Alone", "Recorded", "Bytes for each live block",
           "Bytes of the file"], list(footprints(folder)))
    table("Figures of shorter runs",
          ["Program", "Tool", "Allocations", "Allocated", "Peak", "Leaked", "Kept by runtimes"],
          [row for label, _, command in chosen for row in figures(label, command)])


if __name__ == "__main__":
    main()
