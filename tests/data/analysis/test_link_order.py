"""Exports link orders, relinks with lld, gold and GNU ld, and checks the addresses."""

import unittest

import machine
import runner
from harness import Case

LINKERS = {
    "symbol-order": ["-fuse-ld=lld", "-Wl,--symbol-ordering-file=order",
                     "-Wl,--no-warn-symbol-ordering"],
    "section-order": ["-fuse-ld=gold", "-Wl,--section-ordering-file=order"],
    "linker-script": ["-fuse-ld=bfd", "-Wl,--script=order"],
}
HOSTILE = ["*", "idle_*", "idle_firs?", "[i]dle_first", "#x", 'x") *(".text.idle_first',
           "a b", "/*", "x\\", ") } } INCLUDE missing"]


class LinkOrder(Case):
    def write_log(self, names):
        """Writes a trace.log in which each function calls the next, less and less often."""
        blocks = []
        for i, name in enumerate(names):
            callers = f"\t{100 - i:5}\t{names[i - 1]}\n" if i else "\t  200\t" + name + "\n"
            callees = f"\t{99 - i:5}\t{names[i + 1]}\n" if i + 1 < len(names) else ""
            own = "" if i else "\t  200\t" + name + "\n"
            calls = 100 - i if i else 200
            blocks.append(f"{'-' * 18}\n{callers}{name}\t{calls}\t1\t1\n{own}{callees}")
        (self.folder / "run").write_text("".join(blocks))

    def layout(self, source, export_format):
        """Relinks in the order of the profile `run`, and returns the functions by address."""
        self.ticktree("export", "--format", export_format, "-o", "order", "run")
        program = self.compile(source, "-ffunction-sections", *LINKERS[export_format])
        self.execute(program)
        rows = [line.split() for line in self.execute("nm", "-n", program).stdout.splitlines()]
        return [row[2].decode() for row in rows if len(row) == 3 and row[1] in b"tT"]

    def assert_run(self, layout, names):
        first = layout.index(names[0])
        self.assertEqual(layout[first:first + len(names)], names)

    def test_each_linker_follows_the_order(self):
        names = ["größe", "main", "cloned.constprop.0", "split", "hot", "marked_hot", "local"]
        self.write_log(names + ["marked_cold"] + HOSTILE)
        for export_format in LINKERS:
            with self.subTest(export_format):
                layout = self.layout("data/analysis/programs/ordered.c", export_format)
                self.assertIn("split.cold", layout)
                self.assert_run(layout, names)
                self.assertIn("marked_cold", layout[layout.index("local"):][:3])
                self.assertNotIn("idle", (self.folder / "order").read_text())

    def assert_places_what_ran(self, *flags):
        recorded = self.compile("data/analysis/programs/ordered.c", *flags, name="recorded")
        self.ticktree("record", "-o", "run", "--", recorded)
        ran = {"main", "local", "marked_hot", "cloned.constprop.0", "split", "größe", "hot"}
        for export_format in LINKERS:
            with self.subTest(export_format):
                layout = self.layout("data/analysis/programs/ordered.c", export_format)
                first = min(map(layout.index, ran))
                self.assertEqual(set(layout[first:first + len(ran)]), ran)

    def test_a_recording_with_hooks_places_clones(self):
        self.assert_places_what_ran("-finstrument-functions")

    @unittest.skipUnless(machine.has("x86-64"), "needs x86-64")
    def test_a_recording_of_a_plain_build_places_what_ran(self):
        self.assert_places_what_ran("-ffunction-sections")

    def test_a_constructor_is_placed_through_its_alias(self):
        self.write_log(["_Z4idlev", "_ZN5ThingC1Ev", "main"])
        for export_format in LINKERS:
            with self.subTest(export_format):
                self.assert_run(self.layout("data/analysis/programs/ordered.cpp", export_format),
                                ["_Z4idlev", "_ZN5ThingC1Ev", "_ZN5ThingC2Ev", "main"])

    def test_names_that_are_no_symbols_are_reported(self):
        self.write_log(["main"] + HOSTILE)
        result = self.ticktree("export", "--format", "symbol-order", "-o", "-", "run")
        self.assertEqual(result.stdout, b"main\n")
        self.assertIn(b"10 functions are left out", result.stderr)

    def test_trace_def_keeps_the_bytes(self):
        (self.folder / "run").write_bytes(b"-" * 18 + b"\n_D3a\x85\xff b\t0\t1\t1\n")
        result = self.ticktree("export", "--format", "trace-def", "-o", "-", "run")
        self.assertEqual(result.stdout, b"\nFUNCTIONS\n\t_D3a\x85\xff b\n")


if __name__ == "__main__":
    runner.main()
