"""What a machine may lack through no fault of the set-up. Nothing else excuses a skipped test."""

import functools
import os
import platform
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, TICKTREE

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def succeeds(*command):
    return subprocess.run(command, capture_output=True, check=False, timeout=60).returncode == 0


def runs_32_bit_programs():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["gcc", "-m32", "-nostdlib", "-static", "-xassembler", "-", "-o", "exits"],
                       input=b".globl _start\n_start: mov $1, %eax; int $0x80\n", cwd=folder,
                       check=True)
        try:
            return succeeds(f"{folder}/exits")
        except OSError:
            return False


def honours_setuid():
    return ("NoNewPrivs:\t0" in Path("/proc/self/status").read_text()
            and not os.statvfs(tempfile.gettempdir()).f_flag & os.ST_NOSUID)


PROBES = {
    "root": lambda: os.geteuid() == 0,
    "x86-64": lambda: platform.machine() == "x86_64",
    "AVX": lambda: " avx " in Path("/proc/cpuinfo").read_text(),
    "32-bit programs": lambda: has("x86-64") and runs_32_bit_programs(),
    "Linux 6.3": lambda: [int(part) for part in platform.release().split(".")[:2]] >= [6, 3],
    "perf events": lambda: succeeds("perf", "stat", "-e", "cpu-clock:u", "true"),
    "perf events for all": lambda: succeeds(*NOBODY, "perf", "stat", "-e", "cpu-clock:u", "true"),
    "user namespaces": lambda: succeeds("unshare", "-Urpifm", "--mount-proc", "true"),
    "two processors": lambda: len(os.sched_getaffinity(0)) > 1,
    "real-time priority": lambda: succeeds("chrt", "-f", "1", "true"),
    "setuid": honours_setuid,
    "no seccomp filter": lambda: "Seccomp:\t0" in Path("/proc/self/status").read_text(),
    "a build that all may run": lambda: os.geteuid() or succeeds(*NOBODY, "test", "-x", TICKTREE),
    "a build without ASan": lambda: b"__asan_init" not in TICKTREE.read_bytes(),
    "a build with the window": lambda: (BUILD / "ui").is_dir(),
}


@functools.cache
def has(feature):
    return PROBES[feature]()


def require(*features):
    """Skips the test that is running unless the machine has all of these."""
    for feature in features:
        if not has(feature):
            raise unittest.SkipTest(f"needs {feature}")


def excuses(reason):
    feature = reason.removeprefix("needs ")
    return feature in PROBES and not has(feature)
