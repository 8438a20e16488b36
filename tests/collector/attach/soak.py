#!/usr/bin/env python3
"""Attaches to one busy program again and again, and checks its counts, its code and its memory."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "support"))

from harness import BUILDS, TESTS, TICKTREE, Profile  # noqa: E402
from subject import Attach, Subject  # noqa: E402

# The program's own heap and thread stacks vary a little; a page a cycle would be 4,000 KiB.
ALLOWED_GROWTH = 512
WARM_UP = 10


def cycle(subject, output):
    attach = Attach(TICKTREE, subject.pid, output, "--method", "patch").ready()
    subject.ask()
    attach.detach()
    report = subprocess.check_output([TICKTREE, "report", "--format", "json", output])
    calls = Profile(json.loads(report)).calls["handle"]
    if calls != 1000 or subject.changed_code() or subject.has_shared_memory():
        sys.exit(f"{calls} of 1000 calls; changed: {subject.changed_code()}; "
                 f"shared memory left: {subject.has_shared_memory()}")


def measure(subject):
    return subject.kibibytes("VmSize"), subject.kibibytes("RssAnon")


def soak(subject, output, cycles):
    for _ in range(WARM_UP):
        cycle(subject, output)
    before = measure(subject)
    for _ in range(cycles):
        cycle(subject, output)
    after = measure(subject)
    print(f"{cycles} cycles; address space {before[0]} -> {after[0]} KiB; "
          f"private memory {before[1]} -> {after[1]} KiB")
    if any(now > then + ALLOWED_GROWTH for then, now in zip(before, after)):
        sys.exit("the program has grown")
    return subject.end()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", choices=BUILDS, default="plain")
    parser.add_argument("--cycles", type=int, default=1000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["gcc", "-O2", "-D_GNU_SOURCE", "-pthread", *BUILDS[arguments.build],
                        TESTS / "collector/attach/programs/busy.c", "-o", f"{folder}/busy"],
                       check=True)
        subject = Subject(f"{folder}/busy", cwd=folder)
        try:
            return soak(subject, f"{folder}/a.ticktree", arguments.cycles)
        finally:
            subject.kill()


if __name__ == "__main__":
    sys.exit(main())
