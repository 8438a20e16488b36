#!/usr/bin/env python3
"""What starting processes costs, beside the plain run and perf, and what counting Go costs."""

import os
import shutil
import subprocess
import time

from support import (BUILD, TICKTREE, WORKLOADS, build_lua, lua_files, measure, ratio, run, table,
                     work_folder)

RECORD = TICKTREE, "record", "--quiet", "--force", "-o", "run.ticktree", "--"
PERF = "perf", "record", "--quiet", "-F", 1000, "--call-graph", "dwarf", "-o", "perf.data", "--"


def compare(label, command, repeat, **options):
    """The first recording of a program fills the cache, and the best of the others counts."""
    plain = measure(*command, repeat=repeat, **options).wall
    shutil.rmtree(options["env"]["XDG_CACHE_HOME"], ignore_errors=True)
    cold = measure(*RECORD, *command, **options).wall
    warm = measure(*RECORD, *command, repeat=repeat, **options).wall
    perf = measure(*PERF, *command, **options).wall if shutil.which("perf") else None
    return [label, f"{plain:.2f} s", f"{cold:.2f} s", f"{warm:.2f} s", ratio(warm, plain),
            perf and ratio(perf, plain)]


def until_output(command, options):
    """Seconds until the command has printed a line; the best of three runs."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, **options) as child:
            child.stdout.readline()
            times.append(time.perf_counter() - start)
            child.communicate()
    return f"{min(times):.2f} s"


def compare_start(label, command, options):
    return [*compare(label, command, 2, **options), until_output([*RECORD, *command], options)]


def main():
    folder = work_folder("start-up")
    options = {"cwd": folder, "env": os.environ | {"XDG_CACHE_HOME": str(folder / "cache"),
                                                   "GOCACHE": str(BUILD / "go-cache")}}
    (folder / "a.c").write_text('#include <stdio.h>\nint f(int x) { return printf("%d", x); }\n')
    objects = " ".join(path.with_suffix(".o").name for path in lua_files())
    (folder / "Makefile").write_text(f"VPATH = {lua_files()[0].parent}\nCFLAGS = -O1\n"
                                     f"lua: {objects}\n\t$(CC) -o $@ $^ -lm\n")
    sysroot = run("rustc", "--print", "sysroot").stdout.decode().strip()
    table("Whole commands, up to the saved profile",
          ["Command", "Alone", "First recording", "Later ones", "Slowdown", "perf"], [
              compare("40 short runs of gcc",
                      ["sh", "-c", "for i in $(seq 40); do gcc -O2 -c a.c; done"], 2, **options),
              compare("1,000 runs of basename",
                      ["sh", "-c", "for i in $(seq 1000); do basename /a/b; done"], 2, **options),
              compare("`make -j2` of Lua", ["make", "-sBj2"], 1, **options)])
    table("Starting a compiler",
          ["Command", "Alone", "First recording", "Later ones", "Slowdown", "perf",
           "Until it prints"], [
              compare_start("`clang --version`", ["clang", "--version"], options),
              compare_start("`rustc --version`", [f"{sysroot}/bin/rustc", "--version"], options)])

    run("go", "build", "-o", "sorting", WORKLOADS / "sorting.go", **options)
    lua = build_lua("-static", compiler="musl-gcc"), WORKLOADS / "mixed.lua", 600
    table("Programs that get the freestanding runtime",
          ["Program", "Alone", "First recording", "Later ones", "Slowdown", "perf"], [
              compare("Lua, static with musl", lua, 1, **options),
              compare("Go: sorting, maps and JSON", ["./sorting"], 2, **options)])


if __name__ == "__main__":
    main()
