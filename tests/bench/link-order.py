#!/usr/bin/env python3
"""Code pages and simulated instruction-cache misses after relinking, beside gprof's order.

Every order is applied by lld to the same objects. Pages are those that hold a function which ran.
Misses are cachegrind's, for a first-level cache of 32 KiB and, as a model of a small
instruction TLB, for 16 fully associative lines of one page each.
"""

import json
import random
import re

from support import TICKTREE, lua_files, ratio, run, table, work_folder

PAGE = 4096
CACHES = ["32768,8,64"], ["65536,16,4096", "--LL=8388608,16,4096", "--D1=65536,16,4096"]
LUA_SCRIPT = """
local words = {}
for round = 1, 1500 do
  local source = ("local t = {} for i = 1, %d do t[i] = i * 1.5 end return t"):format(round % 9)
  local list = load(source)()
  table.sort(list, function(a, b) return a > b end)
  local text = table.concat(list, ","):gsub("%d+", function(d) return d:reverse() end)
  local wrapped = coroutine.wrap(function() coroutine.yield(#text) end)
  words[text:upper()] = setmetatable({wrapped()}, {__index = string})
  pcall(error, utf8.char(round + 32))
end
"""


def generate(path, count=6000, hot=300, warm=600):
    """Writes a program whose hot functions, and some that run once, lie among idle ones."""
    generator = random.Random(1)
    used = generator.sample(range(count), hot + warm)
    callees = {i: [] for i in range(count)}
    for rank in range(1, hot):
        callees[used[generator.randrange(max(0, rank - 20), rank)]].append(used[rank])
    lines = ["volatile unsigned sink;"] + [f"void f{i}(void);" for i in range(count)]
    for i in range(count):
        padding = generator.randrange(16, 320)
        calls = "".join(f"f{callee}();" for callee in callees[i])
        lines.append(f'void f{i}(void) {{ sink++; __asm__(".nops {padding}"); {calls} sink++; }}')
    once = "".join(f"f{i}();" for i in used[hot:])
    lines.append(f"int main(void) {{ {once} for (int i = 0; i < 2000; i++) f{used[0]}(); }}")
    path.write_text("\n".join(lines) + "\n")


def compile_objects(folder, sources, flags):
    folder.mkdir(parents=True)
    run("gcc", "-c", "-ffunction-sections", *flags, *sources, cwd=folder)
    return sorted(folder.glob("*.o"))


def link(target, objects, *flags):
    run("gcc", "-fuse-ld=lld", *objects, "-o", target, "-lm", "-ldl", *flags)
    return target


def count_pages(program, ran):
    pages = set()
    for row in map(str.split, run("nm", "-S", program).stdout.decode().splitlines()):
        if len(row) == 4 and row[2] in "tT" and row[3] in ran:
            start, size = int(row[0], 16), int(row[1], 16)
            pages.update(range(start // PAGE, (start + size - 1) // PAGE + 1))
    return len(pages)


def count_misses(program, arguments, cache):
    result = run("valgrind", "--tool=cachegrind", "--cache-sim=yes", f"--I1={cache[0]}", *cache[1:],
                 "--cachegrind-out-file=/dev/null", program, *arguments)
    return int(re.search(rb"I1\s+misses:\s+([\d,]+)", result.stderr)[1].replace(b",", b""))


def gprof_order(folder, sources, flags, arguments):
    program = link(folder / "pg-build", compile_objects(folder / "pg", sources, [*flags, "-pg"]),
                   "-pg")
    run(program, *arguments, cwd=folder)
    return run("gprof", "--function-ordering", program, cwd=folder).stdout


def compare(title, folder, sources, flags, arguments):
    objects = compile_objects(folder / "objects", sources, flags)
    program, profile = link(folder / "program", objects), folder / "run.ticktree"
    run(TICKTREE, "record", "-o", profile, "--", program, *arguments)
    report = json.loads(run(TICKTREE, "report", "--format", "json", profile).stdout)
    ran = {function["symbol"] for function in report["functions"] if not function["library"]}
    orders = {"As compiled": b"",
              "gprof --function-ordering": gprof_order(folder, sources, flags, arguments)}
    for algorithm in "classic", "cluster":
        orders[f"Ticktree, {algorithm}"] = run(TICKTREE, "export", "--format", "symbol-order",
                                               "--order", algorithm, "-o", "-", profile).stdout
    figures = {}
    for name, order in orders.items():
        (folder / "order").write_bytes(order)
        link(program, objects, f"-Wl,--symbol-ordering-file={folder / 'order'}",
             "-Wl,--no-warn-symbol-ordering")
        figures[name] = [count_pages(program, ran),
                         *(count_misses(program, arguments, cache) for cache in CACHES)]
    peer = figures["gprof --function-ordering"]
    table(f"Link order: {title}, {len(ran):,} functions run",
          ["Order", "Pages", "to gprof", "Cache misses", "to gprof", "Page misses", "to gprof"],
          [[name, *(cell for pair in zip(row, map(ratio, row, peer)) for cell in pair)]
           for name, row in figures.items()])


def main():
    folder = work_folder("link-order")
    (folder / "work.lua").write_text(LUA_SCRIPT)
    compare("Lua 5.4", folder / "lua", lua_files(),
            ["-O2", "-g", "-DLUA_USE_LINUX", "-Dluai_makeseed(L)=0"], [folder / "work.lua"])
    generate(folder / "generated.c")
    compare("6,000 generated functions", folder / "generated", [folder / "generated.c"],
            ["-O0", "-falign-functions=16"], [])


if __name__ == "__main__":
    main()
