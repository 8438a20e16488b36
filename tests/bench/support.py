"""What the benchmarks share: the built command, a work folder, measuring, tables and Lua."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TICKTREE_BUILD", ROOT / "build")).resolve()
TICKTREE = BUILD / "app" / "ticktree"
CACHE = BUILD / "bench" / "cache"
WORKLOADS = ROOT / "tests" / "bench" / "workloads"


class Measurement(NamedTuple):
    """One run of a command. Times are seconds; peak is the largest process's resident bytes."""

    wall: float
    user: float
    system: float
    peak: int
    stdout: bytes
    stderr: bytes


def work_folder(topic):
    """Returns an empty folder in the build tree, which stays for inspection afterwards."""
    folder = BUILD / "bench" / topic
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def run(*command, status=0, **options):
    """Runs a command with its output captured, and ends the benchmark on another status."""
    words = [str(word) for word in command]
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE} | options
    result = subprocess.run(words, stderr=subprocess.PIPE, check=False, **options)
    if status is not None and result.returncode != status:
        sys.exit(f"{shlex.join(words)} ended with status {result.returncode}:\n"
                 + result.stderr.decode(errors="replace"))
    return result


def measure(*command, repeat=1, **options):
    """Returns the Measurement of the fastest of `repeat` runs. Options are those of run()."""
    return min((_measure_once(command, options) for _ in range(repeat)), key=lambda m: m.wall)


def _measure_once(command, options):
    # A child of this interpreter would inherit its peak memory; a child of time(1) starts small.
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        result = run("time", "-q", "-f", "%U %S %M", "-o", usage.name, *command, **options)
        wall = time.perf_counter() - start
        user, system, kibibytes = usage.read().split()
    return Measurement(wall, float(user), float(system), int(kibibytes) * 1024,
                       result.stdout, result.stderr)


def table(title, header, rows):
    """Prints a Markdown table under a heading. None is shown as a dash."""
    print(f"### {title}\n")
    for row in header, ["---"] * len(header), *rows:
        print("| " + " | ".join(_cell(value) for value in row) + " |")
    print(flush=True)


def _cell(value):
    if value is None:
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value).replace("|", "\\|")


def mebibytes(size):
    return f"{size / 2**20:,.1f} MiB"


def ratio(value, peer):
    return f"{value / peer:.2f}×"


def lua_source():
    """Returns the folder of Lua 5.4's C files, fetched once from this machine's Debian archive."""
    target = CACHE / "lua5.4"
    if not target.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            _fetch_source("lua5.4", Path(scratch)).rename(target)
    return target / "src"


def _fetch_source(package, scratch):
    """Unpacks a source package with apt state of its own, so it needs no root."""
    archives = run("apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) main",
                   "Created-By: Packages", "Origin: Debian", "Component: main").stdout
    if not archives:
        sys.exit("apt knows no Debian archive to fetch Lua from; run apt-get update first.")
    (scratch / "sources.list").write_bytes(b"\n".join(sorted(set(archives.splitlines()))) + b"\n")
    (scratch / "lists" / "partial").mkdir(parents=True)
    (scratch / "apt.conf").write_text(f"""
        #clear APT::Update::Pre-Invoke;
        #clear APT::Update::Post-Invoke;
        #clear APT::Update::Post-Invoke-Success;
        Dir::Etc::SourceList "{scratch}/sources.list";
        Dir::Etc::SourceParts "-";
        Dir::State::Lists "{scratch}/lists";
        Dir::Cache "{scratch}";
    """)
    apt = "apt-get", "-c", scratch / "apt.conf"
    run(*apt, "update", "--error-on=any")
    run(*apt, "source", "--download-only", package, cwd=scratch)
    # Debian's patches need a header that only its own build generates.
    run("dpkg-source", "--skip-patches", "-x", *scratch.glob("*.dsc"), "source", cwd=scratch)
    return scratch / "source"


def lua_files():
    """Returns the C files of the Lua interpreter."""
    return sorted(path for path in lua_source().glob("*.c") if path.name != "luac.c")


def build_lua(*flags, compiler="gcc"):
    """Returns a Lua interpreter built with -O2 -g and the flags, once for each set of flags."""
    name = re.sub(r"[^\w=.-]", "_", " ".join([compiler, *map(str, flags)]))
    target = CACHE / name / "lua"
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        run(compiler, "-O2", "-g", "-DLUA_USE_LINUX", *flags, *lua_files(), "-o", target,
            "-lm", "-ldl")
    return target


def build_workload(folder, name, *flags):
    """Compiles one of the workloads with -O2 -g and the flags."""
    target = folder / re.sub(r"[^\w=.-]", "_", " ".join([name, *flags]))
    run("gcc", "-O2", "-g", WORKLOADS / f"{name}.c", "-o", target, *flags)
    return target


def figures(path, field, module=None):
    """Returns one figure of each function in a profile, or in one module, summed by symbol."""
    totals = Counter()
    report = json.loads(run(TICKTREE, "report", "--format", "json", path).stdout)
    paths = dict(enumerate(row["path"] for row in report["modules"]))
    for function in report["functions"]:
        if module is None or paths.get(function["module"]) == str(module):
            totals[function["symbol"]] += function[field] or 0
    return totals


def own_functions(program):
    """Returns the functions in a program's file, without start-up code and cold fragments."""
    rows = (line.split() for line in run("nm", "-S", program).stdout.decode().splitlines())
    return {row[3] for row in rows if len(row) == 4 and row[2] in "tT"
            and row[3] != "_start" and not row[3].endswith(".cold")}
