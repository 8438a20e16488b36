#!/usr/bin/env python3
"""How long attaching and detaching hold a program up, beside gdb's attach and detach."""

import os
import shutil
import statistics
import subprocess
import sys
import time

from support import ROOT, TICKTREE, WORKLOADS, ratio, run, table, work_folder

sys.path.append(str(ROOT / "tests" / "collector/attach"))

from subject import Attach, Subject, await_text  # noqa: E402

REPEATS = 5
CASES = [("1 thread", 0, 0), ("8 threads", 7, 0), ("256 threads", 255, 0),
         ("1 thread, 50,000 functions", 0, 50000)]
FUNCTION = """.type f{0}, @function
f{0}: .cfi_startproc
lea {0}(%rdi,%rdi,2), %eax
imul %esi, %eax
ret
.cfi_endproc
.size f{0}, . - f{0}
.p2align 4
"""


def build(folder, functions):
    extra = folder / f"functions-{functions}.s"
    extra.write_text(".text\n" + "".join(map(FUNCTION.format, range(functions)))
                     + '.section .note.GNU-stack, "", @progbits\n')
    program = folder / f"gaps-{functions}"
    run("gcc", "-O2", "-D_GNU_SOURCE", "-pthread",
        ROOT / "tests/collector/attach/programs/gaps.c", extra,
        "-o", program)
    return program


def longest_gap(subject):
    """Milliseconds, since the last time of asking."""
    subject.process.stdin.write(b".")
    return int(await_text(subject.process.stdout, b".")[:-1]) / 1e6


def measure_once(program, idle, output):
    subject = Subject(program, str(idle))
    try:
        longest_gap(subject)
        time.sleep(0.1)
        figures = [longest_gap(subject)]
        for _ in "first", "again":
            start = time.perf_counter()
            attach = Attach(TICKTREE, subject.pid, output, "--method", "patch").ready()
            figures += [(time.perf_counter() - start) * 1000, longest_gap(subject)]
            attach.detach()
            figures.append(longest_gap(subject))
        if shutil.which("gdb"):
            run("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-p", subject.pid)
            figures.append(longest_gap(subject))
        return figures
    finally:
        subject.kill()


def lua_seconds(then, output):
    """The processor time of a Lua script, attached to at its start unless `then` is None."""
    command = ["lua5.4", "-e", "io.write('.') io.flush() io.read(1)", WORKLOADS / "closures.lua",
               "2000"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as lua:
        await_text(lua.stdout, b".")
        attach = then and Attach(TICKTREE, lua.pid, output).ready()
        if then == "kill":
            attach.kill()
        lua.stdin.write(b".")
        usage = os.wait4(lua.pid, 0)[2]
        if then == "stay":
            attach.wait()
    return usage.ru_utime + usage.ru_stime


def left_behind(folder):
    alone, *others = (min(lua_seconds(then, folder / "a.ticktree") for _ in range(2))
                      for then in (None, "stay", "kill"))
    table("Slowdown of Lua", ["While attached", "After Ticktree was killed"],
          [[ratio(seconds, alone) for seconds in others]])


def main():
    folder = work_folder("attach")
    rows = []
    for name, idle, functions in CASES:
        program = build(folder, functions)
        runs = [measure_once(program, idle, folder / "a.ticktree") for _ in range(REPEATS)]
        alone, until, first, detach, _, again, _, *gdb = map(statistics.median, zip(*runs))
        peer = [gdb[0], ratio(first, gdb[0])] if gdb else [None, None]
        rows.append([name, alone, first, again, detach, *peer, until])
    table(f"Longest stop of a running thread, in ms (median of {REPEATS})",
          ["Program", "Left alone", "First attach", "Attach again", "Detach", "gdb -p",
           "First attach ÷ gdb", "Until counting begins"], rows)
    left_behind(folder)


if __name__ == "__main__":
    main()
