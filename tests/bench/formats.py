#!/usr/bin/env python3
"""Time and memory to read and to export a large profile, beside callgrind_annotate and pprof."""

import os
import random
import shutil

from support import BUILD, TICKTREE, measure, mebibytes, ratio, table, work_folder

FUNCTIONS = 100_000
PEERS = {
    "callgrind": ["callgrind_annotate", "--auto=no", "--threshold=1"],
    "pprof": ["go", "tool", "pprof", "-top", "-nodecount=10", "-symbolize=none"],
}


def write_log(path, count=FUNCTIONS):
    """A log in which each function has up to three callers among those before it."""
    chance = random.Random(1)
    names = [f"_D3app{len(str(i)) + 4}step{i}FZv" for i in range(count)]
    callers = [{chance.randrange(i) for _ in range(min(i, 3))} for i in range(count)]
    callees = [[] for _ in names]
    own = [chance.randrange(1, 10**6) for _ in names]
    tree = own.copy()
    for callee in reversed(range(count)):
        for caller in callers[callee]:
            callees[caller].append(callee)
            tree[caller] += tree[callee] // len(callers[callee])
    with open(path, "w") as out:
        for i in sorted(range(count), key=names.__getitem__):
            out.write("-" * 18 + "\n")
            out.writelines(f"\t    7\t{names[caller]}\n" for caller in callers[i])
            out.write(f"{names[i]}\t{7 * len(callers[i])}\t{tree[i]}\t{own[i]}\n")
            out.writelines(f"\t    7\t{names[callee]}\n" for callee in callees[i])


def main():
    folder = work_folder("formats")
    log = folder / "trace.log"
    write_log(log)
    go = os.environ | {"GOCACHE": str(BUILD / "go-cache"), "GOPROXY": "off"}
    rows = []
    for form in "trace-log", "ticktree", "callgrind", "pprof", "folded":
        path = folder / form
        writing = measure(TICKTREE, "export", "--format", form, "-o", path, log)
        source = log if form == "trace-log" else path
        reading = measure(TICKTREE, "report", source, repeat=3)
        size, peer = source.stat().st_size, PEERS.get(form)
        other = measure(*peer, path, env=go) if peer and shutil.which(peer[0]) else None
        rows.append([form, mebibytes(size), writing.wall, reading.wall, mebibytes(reading.peak),
                     ratio(reading.peak, size), other and ratio(reading.wall, other.wall)])
    table(f"Formats, {FUNCTIONS:,} functions",
          ["Format", "Size", "Export from the log, s", "Report, s", "Peak memory", "Memory ÷ size",
           "Report time ÷ the format's own tool"], rows)


if __name__ == "__main__":
    main()
