#!/usr/bin/env python3
"""Patching beside `uftrace -P .`: the share of functions covered, and the delay at the start."""

import json
import re
import shutil

from support import TICKTREE, build_lua, measure, ratio, run, table, work_folder

FOLDER = work_folder("patching")
PROFILE = FOLDER / "run.ticktree"
OURS = [TICKTREE, "record", "-o", PROFILE, "--"]
THEIRS = ["uftrace", "record", "-d", FOLDER / "uftrace.data", "--no-event", "--force", "-P", "."]

# Shapes of ordinary functions: a leaf, a loop, a switch and a caller.
TEMPLATE = """
    extern volatile long sink;
    __attribute__((noipa)) long COPY_leaf(long x) { return x * 3 + sink; }
    __attribute__((noipa)) long COPY_loop(long x) { while (x-- > 0) sink += x * x; return sink; }
    __attribute__((noipa)) long COPY_switch(long x) {
        switch (x) {
        case 0: return COPY_leaf(x) + 1;
        case 1: return COPY_loop(x) + 2;
        case 2: sink = 3; break;
        case 3: sink += 5; break;
        case 4: sink *= 7; break;
        }
        return sink;
    }
    long COPY_caller(long x) { return COPY_leaf(x) + COPY_loop(x + 1) * COPY_switch(x + 2); }
"""


def build_wide(functions):
    """Copies the template's assembly, which is far quicker than compiling each copy."""
    assembly = run("gcc", "-O2", "-S", "-x", "c", "-", "-o", "-", input=TEMPLATE.encode(),
                   stdin=None).stdout.decode()
    with open(FOLDER / "wide.s", "w") as out:
        for copy in range(functions // 4):
            out.write(assembly.replace("COPY", f"f{copy}").replace(".L", f".L{copy}_"))
    (FOLDER / "main.c").write_text("volatile long sink; long f0_caller(long);\n"
                                   "int main(void) { f0_caller(1); return 0; }\n")
    run("gcc", "-O2", FOLDER / "main.c", FOLDER / "wide.s", "-o", FOLDER / "wide")
    return FOLDER / "wide"


def our_coverage(command):
    run(*OURS, *command)
    program = json.loads(run(TICKTREE, "report", "--format", "json", PROFILE).stdout)["modules"]
    module = max(program, key=lambda module: module["functions_found"] or 0)
    return module["functions_found"], module["functions_covered"]


def their_coverage(command):
    """Returns how many functions uftrace says that it patched, or None if it does not get there."""
    result = run(*THEIRS, "--debug-domain", "dynamic:1", "--no-libcall", "-D", "1", *command,
                 status=None)
    patched = re.search(rb"patched(?: all \(|: +)(\d+)", result.stderr + result.stdout)
    return int(patched[1]) if patched else None


def coverage(lua, wide):
    compiler = run("gcc", "-print-prog-name=cc1").stdout.decode().strip()
    rows = []
    for label, *command in (
        ("Lua, built with -O2", lua, "-v"),
        ("Lua, built with -Os", build_lua("-Os"), "-v"),
        ("generated", wide),
        ("Debian's lua5.4", shutil.which("lua5.4"), "-v"),
        ("Debian's python3", "/usr/bin/python3", "-V"),
        ("Debian's perl", shutil.which("perl"), "-v"),
        ("Debian's gdb", shutil.which("gdb"), "--version"),
        ("Debian's cc1", compiler, "-quiet", "-o", "/dev/null"),
    ):
        (found, covered), theirs = our_coverage(command), their_coverage(command)
        rows.append([label, found, f"{covered / found:.2%}",
                     None if theirs is None else f"{theirs / found:.2%}"])
    table("Share of functions covered", ["Program", "Functions", "Ticktree", "uftrace"], rows)


def delay(wide):
    alone, ours, theirs = (measure(*prefix, wide, repeat=5).wall for prefix in ([], OURS, THEIRS))
    table("A whole run of a 50,000-function program that ends at once",
          ["", "Milliseconds", "Beside uftrace"],
          [["alone", alone * 1000, None], ["Ticktree", ours * 1000, ratio(ours, theirs)],
           ["uftrace", theirs * 1000, None]])


def main():
    lua, wide = build_lua(), build_wide(50_000)
    coverage(lua, wide)
    delay(wide)
    for trace in FOLDER.glob("uftrace.data*"):
        shutil.rmtree(trace)


if __name__ == "__main__":
    main()
