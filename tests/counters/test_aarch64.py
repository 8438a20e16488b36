"""The runtime and the clock, cross-built for AArch64 and run under qemu-user."""

import json
import shutil
import unittest
from pathlib import Path

from harness import BUILD, TESTS, Case

ROOT = TESTS.parent
GCC = "aarch64-linux-gnu-gcc"
QEMU = "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"
FLAGS = "-O2", "-std=gnu11", "-D_GNU_SOURCE", "-Wall", "-Werror", f"-I{ROOT}"


def portable_runtime_sources():
    """The native runtime's sources, less those for x86-64 and for patching."""
    targets = json.loads((BUILD / "meson-info" / "intro-targets.json").read_text())
    [runtime] = [target for target in targets if target["name"] == "ticktree-runtime"]
    sources = [Path(name) for group in runtime["target_sources"]
               for name in group.get("sources", [])]
    return [path for path in sources if not {"x86_64", "patch"} & set(path.relative_to(ROOT).parts)]


@unittest.skipUnless(shutil.which(GCC) and shutil.which(QEMU[0]), "needs a cross compiler and qemu")
class AArch64(Case):
    def read_counter(self):
        program = self.compile("counters/programs/counter-rate.c", *FLAGS,
                               f"-I{ROOT}/collector/include", ROOT / "collector/library/counters.c",
                               ROOT / "collector/library/cycles.c", compiler=GCC)
        return [int(word) for word in self.execute(*QEMU, program).stdout.split()]

    def test_the_measured_rate_is_the_stated_one(self):
        measured, _, _, stated = self.read_counter()
        self.assertAlmostEqual(measured / stated, 1, delta=0.001)

    def test_hooks_count_exactly_and_keep_time(self):
        self.execute(GCC, *FLAGS, "-shared", "-fPIC", "-ffreestanding", "-fvisibility=hidden",
                     "-mgeneral-regs-only", "-Wl,-z,now,-z,initfirst,-z,defs,-Bsymbolic",
                     *portable_runtime_sources(), "-o", "runtime.so")
        program = self.compile("counters/programs/portable.c", "-finstrument-functions", "-pthread",
                               compiler=GCC)
        result = self.execute(BUILD / "tests/counters/foreign-host", "run.ticktree",
                              *self.read_counter()[:3], *QEMU, "-E", "LD_PRELOAD=./runtime.so",
                              program)
        profile = self.report("run.ticktree")
        self.assertEqual(dict(profile.edges), {
            ("main", "fib"): 1, ("fib", "fib"): 1972, ("main", "jump"): 1, ("jump", "jump"): 3,
            ("main", "nap"): 1, ("count", "leaf"): 100000})
        self.assertTrue(199e6 < profile.tree["nap"] < 1.002 * int(result.stdout),
                        profile.tree["nap"])


if __name__ == "__main__":
    unittest.main()
