"""What Ticktree reads from ELF files, beside what binutils reads."""

import random
from collections import namedtuple

import runner
from harness import BUILD, TESTS, Case

DESCRIBE = BUILD / "tests" / "data/symbols" / "describe"
SOURCES = TESTS / "data/symbols" / "programs"
Function = namedtuple("Function", "symbol address size file line")


class Elf(Case):
    def build(self, *flags, compiler="gcc"):
        return self.compile(SOURCES / "main.c", SOURCES / "a/util.c", SOURCES / "b/util.c", *flags,
                            compiler=compiler)

    def describe(self, *arguments):
        rows = [line.split("\t")
                for line in self.execute(DESCRIBE, *arguments).stdout.decode().splitlines()]
        self.facts = {row[0]: row[1] for row in rows}
        self.functions = [Function(row[1], int(row[2]), int(row[3]), row[4], int(row[5]))
                          for row in rows if row[0] == "function"]

    def places(self, symbol):
        return sorted((f.file, f.line) for f in self.functions if f.symbol == symbol)

    def extent_by_nm(self, program, symbol):
        rows = map(str.split, self.execute("nm", "-S", program).stdout.decode().splitlines())
        return next((int(row[0], 16), int(row[1], 16)) for row in rows if row[-1] == symbol)

    def assert_lines(self):
        self.assertEqual(self.places("main"), [(str(SOURCES / "main.c"), 14)])
        self.assertEqual(self.places("helper"),
                         [(str(SOURCES / "a/util.c"), 4), (str(SOURCES / "b/util.c"), 4)])

    def test_functions_have_their_declarations(self):
        for compiler, *flags in (["gcc"], ["gcc", "-gdwarf-4", "-no-pie"], ["gcc", "-gz"],
                                 ["clang"], ["clang", "-fuse-ld=lld", "-ffunction-sections"]):
            with self.subTest(compiler=compiler, flags=flags):
                program = self.build(*flags, compiler=compiler)
                self.describe(program)
                self.assert_lines()
                self.assertIn(("main", *self.extent_by_nm(program, "main")),
                              [f[:3] for f in self.functions])
                self.assertEqual(len(self.places("public_name")), 1)
                self.assertEqual(self.places("__private_name"), [])
                self.assertEqual(len(self.places("puts@plt")), 1)

    def test_static_functions_stay_apart_without_dwarf(self):
        self.describe(self.build("-g0"))
        self.assertEqual(self.places("helper"), [("util.c", 0), ("util.c (2)", 0)])
        self.assertEqual(self.facts["debug"], "0")

    def test_static_functions_from_one_header_stay_apart(self):
        (self.folder / "twin.h").write_text(
            "__attribute__((noinline)) static int twin(int x) { return x * FACTOR; }\n")
        for name, factor in ("three", 3), ("five", 5):
            (self.folder / f"{name}.c").write_text(f'#define FACTOR {factor}\n#include "twin.h"\n'
                                                   f"int {name}(int x) {{ return twin(x) + 1; }}\n")
        self.describe(self.build(self.folder / "three.c", self.folder / "five.c"))
        self.assertEqual(self.places("twin"), [(str(self.folder / "twin.h"), 1)] * 2)

    def test_stripped_functions_are_named_by_address(self):
        program = self.build()
        address, size = self.extent_by_nm(program, "from_a")
        self.execute("strip", program)
        self.describe(program)
        self.assertIn(Function(f"main+{address:#x}", address, size, "", 0), self.functions)
        self.assertEqual(self.facts["defines-main"], "0")

    def test_a_debug_link_is_followed_only_to_the_same_build(self):
        for flag in "-Wl,--build-id", "-Wl,--build-id=none":
            with self.subTest(flag):
                program = self.build(flag)
                self.execute("objcopy", "--only-keep-debug", program, "main.debug")
                self.execute("objcopy", "-S", "--add-gnu-debuglink=main.debug", program, "bare")
                self.describe("bare")
                self.assert_lines()
                self.execute("objcopy", "--only-keep-debug", self.build(flag, "-O0"), "main.debug")
                self.describe("bare")
                self.assertEqual(self.places("main"), [])

    def test_facts(self):
        program = self.build("-Wl,--build-id=0x12ab34cd")
        self.describe(program)
        wanted = {"bits": "64", "static": "0", "setuid": "0", "pie": "1", "build-id": "12ab34cd",
                  "needed": "libc.so.6", "debug": "1", "imports-puts": "1", "defines-main": "1"}
        self.assertEqual({name: self.facts[name] for name in wanted}, wanted)
        program.chmod(0o4755)
        self.describe(program)
        self.assertEqual(self.facts["setuid"], "1")
        for static, *flags in ("1", "-static"), ("1", "-static-pie"), ("0", "-shared", "-fPIC"):
            self.describe(self.build(*flags))
            self.assertEqual(self.facts["static"], static, flags)

    def test_the_file_may_change_once_it_is_open(self):
        for command in "rm main", "truncate -s 0 main", "cp /bin/sh main":
            with self.subTest(command):
                self.describe(self.build(), command)
                self.assert_lines()

    def test_a_large_file_that_is_overwritten_gives_no_wrong_names(self):
        program = self.build()
        self.execute("truncate", "-s", "100M", program)
        self.describe(program, "cp /bin/sh main")
        self.assertEqual(self.functions, [])
        self.execute("truncate", "-s", "100M", self.build())
        self.describe(program, "rm main")
        self.assert_lines()

    def test_other_files_are_refused(self):
        self.execute("mkfifo", "pipe")
        for path in "pipe", ".", __file__:
            self.assertIn(b"is not an ELF", self.execute(DESCRIBE, path, status=2).stderr)
        self.assertIn(b"missing: No such", self.execute(DESCRIBE, "missing", status=2).stderr)

    def test_damaged_files_do_not_crash_it(self):
        intact, chance = self.build("-Wl,-z,noseparate-code").read_bytes(), random.Random(1)
        for _ in range(100):
            damaged = bytearray(intact)
            for _ in range(30):
                damaged[chance.randrange(len(damaged))] = chance.choice([0, 1, 0x7F, 0x80, 0xFF])
            (self.folder / "damaged").write_bytes(damaged)
            self.assertIn(self.execute(DESCRIBE, "damaged", status=None).returncode, (0, 2))


if __name__ == "__main__":
    runner.main()
