"""ticktree.h and libticktree: counters, clocks for other languages, regions and pauses."""

import ctypes
import itertools
import re
import time

import runner
from harness import BUILDS, TESTS
from library import LIBRARY, LibraryCase

STRICT = "-Wall", "-Wextra", "-Wpedantic", "-Werror"


class Counters(LibraryCase):
    def count(self, clock, *flags, **options):
        program = self.build("counters.c", f"-DTICKTREE_CLOCK=TICKTREE_CLOCK_{clock}", *STRICT,
                             *flags, **options)
        lines = self.execute(program).stdout.decode().splitlines()
        self.assertEqual([path.name for path in self.folder.iterdir()], ["counters"])
        return dict(line.split(" ", 1) for line in lines)

    def test_elapsed_time_by_each_clock_language_and_compiler(self):
        for clock, compiler, flags in (("WALL", "gcc", ["-std=c89"]), ("CYCLES", "gcc", []),
                                       ("WALL", "g++", []), ("CYCLES", "clang", ["-std=c99"])):
            with self.subTest(clock=clock, compiler=compiler):
                found = self.count(clock, *flags, compiler=compiler)
                asleep, working = float(found["asleep"]), float(found["working"])
                self.assertGreater(asleep, 0.099)
                self.assertGreater(working, 0.039)
                self.assertLess(asleep + working, 1.01 * float(found["elapsed"]))
                self.assertEqual((found["intervals"], found["gap"]), ("2", "0"))

    def test_cpu_time_leaves_out_sleep(self):
        found = self.count("CPU")
        self.assertLess(float(found["asleep"]), 0.05)
        self.assertGreater(float(found["working"]), 0.039)

    def test_text_has_a_fitting_unit(self):
        found = self.count("WALL")
        self.assertEqual([found["short"], found["rounded"], found["long"]],
                         ["1.234 us", "1.000 s", "7200.000 s"])

    def test_other_languages_can_bind_the_clock(self):
        library = ctypes.CDLL(LIBRARY / "libticktree.so.0")
        library.ticktree_ticks.restype = library.ticktree_ticks_per_second.restype = ctypes.c_uint64
        self.assertIn(library.ticktree_has_cycle_counter(), (0, 1))
        start, first = time.monotonic(), library.ticktree_ticks()
        time.sleep(0.1)
        seconds = (library.ticktree_ticks() - first) / library.ticktree_ticks_per_second()
        self.assertTrue(0.099 < seconds < 1.01 * (time.monotonic() - start), seconds)
        for shift in 10, 20:
            before = library.ticktree_ticks() >> shift
            coarse = library.ticktree_coarse_ticks(shift)
            after = library.ticktree_ticks() >> shift
            self.assertIn(coarse, range(2**30))
            self.assertLessEqual((coarse - before) % 2**30, after - before)


class CompiledOut(LibraryCase):
    def code(self, text, compiler, *flags):
        """The instructions and the undefined symbols of an object file."""
        (self.folder / "unit.c").write_text(text)
        self.execute(compiler, *flags, *self.flags("--cflags"), "-c", "unit.c")
        listing = self.execute("objdump", "-dr", "--no-show-raw-insn", "unit.o").stdout.decode()
        if "-O0" in flags:  # An empty local variable may still move the others.
            listing = re.sub(r"0x[0-9a-f]+|#\d+", "N", listing)
        return listing, self.execute("nm", "-u", "unit.o").stdout.decode()

    def test_no_code_is_left(self):
        source = (TESTS / "collector/library/programs/disabled.c").read_text()
        without = "\n".join(line for line in source.splitlines() if "ticktree" not in line.lower())
        for compiler, level in itertools.product(("gcc", "g++", "clang"), ("-O0", "-O2")):
            with self.subTest(compiler=compiler, level=level):
                plain = self.code(without, compiler, level)
                self.assertEqual(self.code(source, compiler, level, "-DTICKTREE_DISABLE", *STRICT),
                                 plain)
                _, needed = self.code(source, compiler, level, *STRICT)
                self.assertIn("ticktree_region_begin", needed)


class Regions(LibraryCase):
    def test_they_do_nothing_without_ticktree(self):
        self.execute(self.build("regions.cpp"))
        self.assertEqual([path.name for path in self.folder.iterdir()], ["regions"])

    def check(self, profile):
        expected = {("main", "phase"): 1, ("phase", "load"): 3, ("phase", "item"): 3,
                    ("item", "parse"): 3}
        self.assertEqual({edge: profile.edges[edge] for edge in expected}, expected)
        self.assertEqual((profile.calls["early"], profile.calls["hidden"]), (1, 0))

    def test_they_stand_in_the_call_tree(self):
        for build in "hooks", "plain":
            with self.subTest(build):
                self.check(self.record(self.build("regions.cpp", *BUILDS[build])))
                self.assertFalse((self.folder / "trace.log").exists())

    def test_they_stand_in_a_standalone_log(self):
        self.execute(self.build("regions.cpp", *BUILDS["hooks"]))
        self.check(self.report("trace.log"))

    def test_sampling_says_that_it_misses_them(self):
        profile = self.record(self.build("regions.cpp"), options=["--method", "sample"])
        self.assertIn("regions and pauses", " ".join(profile.report["warnings"]))


if __name__ == "__main__":
    runner.main()
