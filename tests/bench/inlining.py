"""The time from a program's end to a report with inlined frames, beside perf's.

The program is one C++ unit, linked in many times over until it has 100 MB of debug information.
Every copy runs, so all of that has to be read.
"""

import json
import subprocess
import time

from support import CACHE, TICKTREE, WORKLOADS, mebibytes, run, table, work_folder

WANTED = 100e6
PERF_LIMIT = 45
MAIN = """
#include <stdio.h>
#include <time.h>
{declarations}
int main(void) {{
    unsigned long x = 1;
    {calls}
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("%ld.%09ld\\n", now.tv_sec, now.tv_nsec);
    return x == 0;
}}
"""


def debug_size(path):
    rows = map(str.split, run("size", "-A", path).stdout.decode().splitlines())
    return sum(int(row[1]) for row in rows if row and row[0].startswith(".debug_")
               and row[0] != ".debug_str")


def build(folder):
    program = CACHE / "templates"
    if program.exists():
        return program
    CACHE.mkdir(parents=True, exist_ok=True)
    run("g++", "-O2", "-g", "-fno-gnu-unique", "-c", WORKLOADS / "templates.cpp", cwd=folder)
    # Without its groups and with its symbols local, the linker keeps every copy.
    run("ld", "-r", "--force-group-allocation", "templates.o", "-o", "unit.o", cwd=folder)
    names = [f"work{i}" for i in range(int(WANTED // debug_size(folder / "unit.o")) + 1)]
    for name in names:
        run("objcopy", "--redefine-sym", f"work={name}", "-G", name, "unit.o", f"{name}.o",
            cwd=folder)
    (folder / "main.c").write_text(MAIN.format(
        declarations="".join(f"unsigned long {name}(unsigned long);" for name in names),
        calls="".join(f"x = {name}(x);" for name in names)))
    run("g++", "-fuse-ld=lld", "-g", "-xc", "main.c", "-xnone", *(f"{name}.o" for name in names),
        "-o", program, cwd=folder)
    for name in names:
        (folder / f"{name}.o").unlink()
    return program


def main():
    folder = work_folder("inlining")
    program = build(folder)
    ended = float(run(TICKTREE, "record", "-o", "run.ticktree", program, cwd=folder).stdout)
    saved = time.monotonic() - ended
    run(TICKTREE, "report", "--inline", "run.ticktree", cwd=folder)
    ours = time.monotonic() - ended
    profile = json.loads(run(TICKTREE, "report", "--inline", "-f", "json", "run.ticktree",
                             cwd=folder).stdout)
    inlined = sum("inlined" in row["flags"] for row in profile["functions"])

    ended = float(run("perf", "record", "-N", "-e", "cpu-clock:u", "-F", 1000, "--call-graph",
                      "dwarf", "-o", "perf.data", program, cwd=folder).stdout)
    # timeout(1) also ends the addr2line that perf starts.
    result = run("timeout", PERF_LIMIT, "perf", "report", "-i", "perf.data", "--inline", "--stdio",
                 cwd=folder,
                 stdout=subprocess.DEVNULL, status=None)
    theirs = time.monotonic() - ended
    bound = {0: "", 124: "over "}[result.returncode]
    table("From the program's end to a report with inlined frames",
          ["Debug information", "Inlined functions", "Saved", "Reported", "perf", "Sooner"],
          [[mebibytes(debug_size(program)), inlined, f"{saved:.2f} s", f"{ours:.2f} s",
            f"{bound}{theirs:.1f} s", f"{bound}{theirs / ours:.1f}×"]])


if __name__ == "__main__":
    main()
