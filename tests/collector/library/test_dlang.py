"""D programs, with the D runtime shared, linked in, and in a wholly static program."""

import fnmatch
import shutil
import unittest
from concurrent.futures import ThreadPoolExecutor

import runner
from harness import TESTS, Case

TRACE = "-fdmd-trace-functions"
LINKED_IN = "-link-defaultlib-shared=false", "-defaultlib=druntime-ldc"
LEAF, WORK, THROWER, NAP = (f"_D6traced{len(name)}{name}FZv"
                            for name in ("leaf", "work", "thrower", "nap"))
EARLIER = "------------------\nold\t0\t5\t5\n"


@unittest.skipUnless(shutil.which("ldc2"), "needs LDC")
class DPrograms(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "trace.log").write_text(EARLIER)

    def build(self, *flags):
        self.execute("ldc2", *flags, TESTS / "collector/library/programs/traced.d", "-of=traced")
        return "./traced"

    def assert_folder_untouched(self):
        self.assertEqual((self.folder / "trace.log").read_text(), EARLIER)
        self.assertEqual({path.name for path in self.folder.glob("trace.*")}, {"trace.log"})

    def check(self, *command, works=3, **options):
        profile = self.record(*command, status=5, **options)
        self.assertEqual([profile.calls[name] for name in (LEAF, WORK, THROWER, NAP, "old")],
                         [30, works, 2, 1, 0])
        self.assertEqual([profile.edges[edge] for edge in ((WORK, LEAF), ("_Dmain", NAP))], [30, 1])
        self.assertEqual(profile.function(LEAF)["name"], "traced.leaf()")
        self.assert_folder_untouched()
        return profile

    def test_a_shared_runtimes_hooks_give_real_times_and_threads(self):
        for flags in ["-g"], ["-O2", "-L-s"]:
            with self.subTest(flags):
                profile = self.check(self.build(TRACE, *flags))
                self.assertEqual(profile.report["unit"], "ns")
                self.assertGreater(profile.tree[NAP], 99e6)
                self.assertEqual(len(profile.report["threads"]), 2)
                self.assertEqual(profile.function(LEAF)["line"], 13 if "-g" in flags else None)

    def test_fibers_keep_their_own_callers(self):
        step, steps = "_D6traced4stepFZv", "_D6traced5stepsFZv"
        for level in "-O0", "-O2":
            profile = self.record(self.build(TRACE, level), "fibers", status=5)
            self.assertEqual([profile.edges[edge] for edge in ((steps, step), ("_Dmain", LEAF))],
                             [4, 5])

    def test_patterns_apply_to_d_names(self):
        profile = self.record(self.build(TRACE), status=5, options=["--exclude", "traced.work*"])
        self.assertEqual((profile.calls[WORK], profile.calls[LEAF]), (0, 30))

    def test_a_linked_in_runtime_is_patched(self):
        for flags in [], ["-L-s"]:
            with self.subTest(flags):
                profile = self.check(self.build(TRACE, *LINKED_IN, *flags))
                self.assertEqual(profile.report["unit"], "ns")
                self.assertEqual(profile.calls["_D2rt5trace10trace_initFZv"], 0)

    def test_a_thread_that_outlasts_main_is_counted(self):
        # The D runtime's last collection can free a daemon thread's object under it.
        profile = self.record(self.build(TRACE, *LINKED_IN), "fibers", "daemon",
                              "--DRT-gcopt=cleanup:none", status=5)
        self.assert_calls(profile, **{WORK: 4})

    def test_the_log_is_collected_where_nothing_is_patched(self):
        for flags, options in (["-static"], []), (["-L-s"], ["--method", "hooks"]):
            with self.subTest(flags):
                # The D runtime does not count the call that begins a thread.
                report = self.check(self.build(TRACE, *LINKED_IN, *flags), works=2,
                                    options=options).report
                self.assertEqual(report["unit"], "ticks")
                self.assertIn("its own log", " ".join(report["warnings"]))

    def test_static_programs_in_one_folder_keep_their_own_logs(self):
        program = self.build(TRACE, *LINKED_IN, "-static")
        with ThreadPoolExecutor() as pool:
            for run in [pool.submit(self.ticktree, "record", "-o", name, program, *words, status=5)
                        for name, words in (("a", []), ("b", ["fibers"]), ("c", []))]:
                run.result()
        self.assertEqual([self.report(name).calls[LEAF] for name in "abc"], [30, 35, 30])
        self.assert_folder_untouched()

    def test_code_with_dmds_names_in_it_is_never_patched(self):
        (self.folder / "named.s").write_text(
            '.globl named\nnamed: call trace_pro; .byte 11; .ascii "_D5namedFZv"; ret\n'
            '.section .note.GNU-stack, "", @progbits\n')
        self.execute("gcc", "-c", "named.s")
        program = self.build(TRACE, *LINKED_IN, "named.o", "-L-u", "-Lnamed")
        self.assertEqual(self.check(program, works=2).report["unit"], "ticks")
        modules = self.record("sh", "-c", f"{program}; exit $?", status=5).report["modules"]
        self.assertIn("dmd -profile", " ".join(module["note"] or "" for module in modules))
        self.assert_folder_untouched()

    def test_an_old_runtimes_names_are_recognised(self):
        program = self.build(TRACE, *LINKED_IN)
        symbols = self.execute("nm", "-j", program).stdout.decode().split()
        [term] = fnmatch.filter(symbols, "_D2rt5trace*_sharedStaticDtor*FZv")
        [merge] = fnmatch.filter(symbols, "_D2rt5trace11trace_mergeFPPS*SymbolZv")
        self.execute("objcopy", "--rename-section", "__minfo=.minfo", "--redefine-sym",
                     f"{term}=trace_term", "--redefine-sym", f"{merge}=trace_merge", program)
        result = self.ticktree("record", "-o", "run.ticktree", "--method", "hooks", program,
                               status=5)
        self.assertEqual((result.stdout, self.report("run.ticktree").calls[LEAF]), (b"-\n", 30))
        self.assert_folder_untouched()

    def test_the_programs_own_use_of_the_file_is_untouched(self):
        result = self.ticktree("record", "-o", "run.ticktree", self.build(TRACE, *LINKED_IN),
                               status=5)
        self.assertEqual(result.stdout, b"-\n")

    def test_no_other_way_of_running_merges_into_the_log(self):
        for flags in [], LINKED_IN:
            with self.subTest(flags):
                program = self.build(TRACE, *flags)
                self.record(program, status=5, options=["--method", "sample"])
                self.assert_folder_untouched()
                self.check("sh", "-c", f"{program}; exit $?")

    def test_a_plain_binary_is_patched(self):
        self.assertEqual(self.check(self.build()).report["unit"], "ns")


if __name__ == "__main__":
    runner.main()
