"""The runtime and the clock, cross-built for AArch64 and run under qemu-user."""

import shutil
import unittest

import runner
from harness import BUILD, TESTS, Case

ROOT = TESTS.parent
GCC = "aarch64-linux-gnu-gcc"
QEMU = "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"
FLAGS = "-O2", "-std=gnu11", "-D_GNU_SOURCE", "-Wall", "-Werror", f"-I{ROOT}"
# The runtime's own meson.build, without the rest of the project and its libraries.
PROJECT = """
project('runtime', 'c', default_options: ['c_std=gnu11', 'warning_level=2', 'werror=true'])
add_project_arguments('-D_GNU_SOURCE', '-Wno-unused-parameter', language: 'c')
cc = meson.get_compiler('c')
root_include = include_directories('.')
private_libdir = 'lib'
subdir('collector/runtime')
"""
MACHINE = f"""
[binaries]
c = '{GCC}'
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
"""


@unittest.skipUnless(shutil.which(GCC) and shutil.which(QEMU[0]), "needs a cross compiler and qemu")
class AArch64(Case):
    def read_counter(self):
        program = self.compile("collector/library/programs/counter-rate.c", *FLAGS,
                               f"-I{ROOT}/collector/include", ROOT / "collector/library/counters.c",
                               ROOT / "collector/library/cycles.c", compiler=GCC)
        return [int(word) for word in self.execute(*QEMU, program).stdout.split()]

    def test_the_measured_rate_is_the_stated_one(self):
        measured, _, _, stated = self.read_counter()
        self.assertAlmostEqual(measured / stated, 1, delta=0.001)

    def test_hooks_count_exactly_and_keep_time(self):
        shutil.copytree(ROOT / "collector", self.folder / "collector")
        (self.folder / "meson.build").write_text(PROJECT)
        (self.folder / "machine.ini").write_text(MACHINE)
        self.execute("meson", "setup", "--cross-file", "machine.ini", "cross")
        self.execute("ninja", "-C", "cross", timeout=300)
        preload = "LD_PRELOAD=cross/collector/runtime/libticktree-runtime.so"
        program = self.compile("collector/library/programs/portable.c", "-finstrument-functions",
                               "-pthread", compiler=GCC)
        result = self.execute(BUILD / "tests/collector/library/foreign-host", "run.ticktree",
                              *self.read_counter()[:3], *QEMU, "-E", preload, program)
        profile = self.report("run.ticktree")
        self.assertEqual(dict(profile.edges), {
            ("main", "fib"): 1, ("fib", "fib"): 1972, ("main", "jump"): 1, ("jump", "jump"): 3,
            ("main", "nap"): 1, ("count", "leaf"): 100000})
        self.assertTrue(199e6 < profile.tree["nap"] < 1.002 * int(result.stdout),
                        profile.tree["nap"])


if __name__ == "__main__":
    runner.main()
