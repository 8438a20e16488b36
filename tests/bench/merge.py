#!/usr/bin/env python3
"""Time and memory of `ticktree merge` as the number of inputs grows."""

import random

from support import TICKTREE, measure, mebibytes, ratio, run, table, work_folder

FUNCTIONS, PATHS = 2000, 20000


def write_stacks(path, seed):
    """Writes the same call paths for every seed, with other counts."""
    shape, counts = random.Random(0), random.Random(seed)
    stacks = ["main"]
    while len(stacks) < PATHS:
        stacks.append(f"{shape.choice(stacks)};f{shape.randrange(FUNCTIONS)}")
    path.write_text("".join(f"{stack} {counts.randrange(1, 1000)}\n" for stack in stacks))


def main():
    folder = work_folder("merge")
    sessions = [folder / f"{seed}.ticktree" for seed in range(10)]
    for seed, session in enumerate(sessions):
        write_stacks(folder / "stacks", seed)
        run(TICKTREE, "merge", "-o", session, folder / "stacks")
    results = {copies * len(sessions):
               measure(TICKTREE, "merge", "-o", folder / "sum", *sessions * copies, repeat=2)
               for copies in (1, 10, 100)}
    table(f"Merging sessions of {FUNCTIONS:,} functions and {PATHS:,} call paths",
          ["Inputs", "Seconds", "Peak memory", "Memory against 10 inputs"],
          [[count, result.wall, mebibytes(result.peak), ratio(result.peak, results[10].peak)]
           for count, result in results.items()])


if __name__ == "__main__":
    main()
