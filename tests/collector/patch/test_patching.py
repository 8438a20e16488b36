"""Programs that are hard to patch behave as they do alone, and are counted exactly."""

import csv
import os
import re
import shutil
import unittest

import machine
import runner
from harness import TESTS, Case

PROGRAMS = TESTS / "collector/patch" / "programs"


class Patched(Case):
    def profile(self, *command, options=(), **keywords):
        """Records a command, and checks that its output is what it is alone."""
        alone = self.execute(*command, **keywords)
        watched = self.ticktree("record", "-o", "run.ticktree", *options, "--", *command,
                                **keywords)
        self.assertEqual(watched.stdout, alone.stdout)
        return self.report("run.ticktree")

    def skipped(self, profile):
        return {row["symbol"]: row["reason"] for row in profile.report["skipped"]}

    def module(self, profile, name):
        [module] = [m for m in profile.report["modules"] if m["path"].endswith("/" + name)]
        return module


class Entries(Patched):
    def test_hard_entries_are_exact_or_skipped_with_the_reason(self):
        once = """relative branches passes_return_address calls_first calls_pointer_first
            returns_into_jump loops_to_entry loops_around_call loops_from_afar loops_through_cold
            shared_body joins_shared_body falls_through fallen_into landing_only
            tiny_by_pointer neighbour one_byte touches_nothing keeps_registers
            grows_callers_frame has_growing_frame""".split()
        reasons = {
            "own_return_address": "counted but not timed",
            "grows_callers_frame": "counted but not timed",
            "loops_by_table": "into its first bytes",
            "table_into_jump": "into its first bytes",
            "one_byte_by_pointer": "shorter than a jump",
            "gives_carry": "flags",
            "takes_carry": "flags",
            "holds_data": "holds data",
            "reads_own_code": "read as data",
            "calls_own_label": "calls a label",
        }
        for flags in [], ["-no-pie", "-fno-pie"], ["-fuse-ld=lld"]:
            with self.subTest(flags):
                program = self.compile(PROGRAMS / "shapes.c", PROGRAMS / "shapes.S", *flags)
                profile = self.profile(program)
                self.assert_calls(profile, **dict.fromkeys(once, 1000), own_return_address=4000,
                                  count_down=7000, uses_carry=2000)
                self.assertEqual(profile.edges["loops_around_call", "count_down"], 3000)
                skipped = self.skipped(profile)
                self.assertEqual(sorted(skipped), sorted(reasons))
                for symbol, reason in reasons.items():
                    self.assertIn(reason, skipped[symbol], symbol)

    def test_returns_are_patched_where_that_is_safe_and_have_a_stub_elsewhere(self):
        program = self.compile(PROGRAMS / "returns.c", PROGRAMS / "returns.S", "-D_GNU_SOURCE")
        self.assertEqual(self.execute(program).stderr, b"")
        called = """padded has_epilogue returns_twice branches_to_return moves_whole calls_last
            calls_at_once skips_prefix jumps_by_return joins_at_return has_dead_return
            faults_last""".split()
        hard = ["calls_last", "skips_prefix", "jumps_by_return", "joins_at_return",
                "has_dead_return", "faults_last"]
        for options in [], ["--time-every-call"]:
            with self.subTest(options):
                said = self.ticktree("record", "-o", "run.ticktree", *options, program).stderr
                if options:
                    self.assertEqual(re.findall(r"stub: (\w+)", said.decode()), hard)
                profile = self.report("run.ticktree")
                for symbol in called:
                    self.assertEqual(profile.edges["main", symbol], 1000, symbol)
                self.assertEqual(profile.edges["calls_last", "has_epilogue"], 1000)
        self.assertEqual(profile.report["info"]["stack_repairs"], 0)

    def test_cold_fragments_and_named_parts_are_no_functions(self):
        program = self.compile(PROGRAMS / "clones.c")
        rows = map(str.split, self.execute("nm", program).stdout.decode().splitlines())
        names = {row[2]: f"clones+{int(row[0], 16):#x}" for row in rows if len(row) == 3}
        calls = {"split": 1000, "split.cold": 0, "complain": 100, "mostly_idle.part.0": 750,
                 "leaf": 2000}
        self.assertLessEqual(set(calls), set(names))
        self.assert_calls(self.profile(program),
                          **calls | {"mostly_idle.part.0": 0, "mostly_idle": 750})
        self.execute("strip", program)
        self.assert_calls(self.profile(program), **{names[s]: n for s, n in calls.items()})

    def test_a_warm_fragment_of_bolt_is_no_function_either(self):
        program = self.compile(PROGRAMS / "clones.c")
        self.execute("objcopy", "--redefine-sym", "split.cold=split.warm", program)
        profile = self.profile(program)
        self.assertEqual((profile.edges["split", "complain"], self.skipped(profile)), (100, {}))

    def test_every_kind_of_build_gives_the_same_counts(self):
        for compiler, method, *flags in (
            ("gcc", "patch", "-O0"),
            ("gcc", "patch", "-Os", "-fcf-protection", "-Wl,-z,ibtplt"),
            ("gcc", "patch", "-fno-asynchronous-unwind-tables"),
            ("gcc", "patch", "-mindirect-branch=thunk", "-mfunction-return=thunk"),
            ("gcc", "patch", "-mcmodel=large", "-no-pie", "-fno-pie"),
            ("gcc", "pg", "-pg", "-no-pie", "-fno-pie"),
            ("gcc", "pg", "-pg", "-mfentry"),
            ("gcc", "pg", "-pg", "-mfentry", "-fcf-protection"),
            ("gcc", "pads", "-fpatchable-function-entry=7,2"),
            ("gcc", "pads", "-fpatchable-function-entry=1", "-fcf-protection"),
            ("clang", "pg", "-pg", "-fuse-ld=gold"),
            ("clang", "pads", "-fpatchable-function-entry=16"),
        ):
            with self.subTest(compiler=compiler, flags=flags):
                program = self.compile(PROGRAMS / "clones.c", *flags, compiler=compiler)
                profile = self.profile(program)
                self.assert_calls(profile, main=1, split=1000, complain=100, leaf=2000, mcount=0)
                module = self.module(profile, "clones")
                self.assertEqual(module["method"], method)
                self.assertEqual(module["functions_covered"], module["functions_found"])

    def test_code_that_the_loader_changes_is_left_alone(self):
        profile = self.profile(self.compile(PROGRAMS / "relocated.S", "-Wl,-z,notext"))
        self.assert_calls(profile, main=1)
        self.assertIn("changed by the loader", self.skipped(profile)["relocated"])

    def test_excluded_functions_are_not_patched(self):
        profile = self.profile(self.compile(PROGRAMS / "clones.c"),
                               options=["--exclude", "split", "--exclude", "print*"])
        self.assert_calls(profile, split=0, printf=0, leaf=2000)
        self.assertEqual(profile.edges["main", "complain"], 100)

    def gprof_calls(self, program, path):
        """Each function's calls, as gprof reads them. atexit() is linked in, without -pg."""
        flat = self.execute("gprof", "-b", "-p", program, path).stdout.decode()
        return {row[-1]: int(row[3]) for row in map(str.split, flat.splitlines())
                if len(row) == 7 and row[3].isdigit() and row[-1] != "atexit"}

    def test_a_pg_build_writes_the_counts_that_it_writes_alone(self):
        for flags, options in (([], []), (["-no-pie", "-mfentry"], []),
                               ([], ["--exclude", "split"]), ([], ["--max-paths", "2"]),
                               (["-finstrument-functions"], [])):
            with self.subTest(flags=flags, options=options):
                program = self.compile(PROGRAMS / "clones.c", "-pg", *flags)
                self.execute(program)
                alone = self.gprof_calls(program, "gmon.out")
                self.assertEqual(alone["split"], 1000)
                (self.folder / "gmon.out").unlink()
                self.record(program, options=options)
                self.assertEqual(self.gprof_calls(program, "gmon.out"), alone)

    def test_a_pg_build_heeds_its_prefix_and_keeps_a_file_that_it_cannot_better(self):
        program = self.compile(PROGRAMS / "clones.c", "-pg")
        (self.folder / "gmon.out").write_text("earlier")
        profile = self.record(program, env=os.environ | {"GMON_OUT_PREFIX": "mine"})
        self.assertEqual(profile.report["warnings"], [])
        self.assertEqual(self.gprof_calls(program, *self.folder.glob("mine.*"))["split"], 1000)
        [warning] = self.record(program, options=["--paused"]).report["warnings"]
        self.assertIn("did not write gmon.out", warning)
        self.assertEqual((self.folder / "gmon.out").read_text(), "earlier")

    def assert_unpatched(self, profile, name, cause):
        self.assertIn(cause, " ".join(profile.report["warnings"]))
        self.assertEqual(self.module(profile, name)["functions_covered"], 0)
        self.assert_calls(profile, answer=0)

    def test_code_that_differs_from_its_file_is_left_alone(self):
        program = self.compile(PROGRAMS / "guarded.c", "-DREWRITES", "-fcf-protection=none")
        self.assert_unpatched(self.profile(program), "guarded", "differs from its file")

    def test_a_program_runs_on_where_code_may_not_be_written(self):
        command = [self.compile(PROGRAMS / "guarded.c", name=name) for name in ("first", "second")]
        machine.require("Linux 6.3")
        self.execute(*command)
        self.assert_unpatched(self.profile(*command), "second", "does not let the process change")

    def test_the_file_is_not_changed(self):
        program = self.compile(PROGRAMS / "clones.c")
        before = program.read_bytes()
        self.assert_calls(self.profile(program), main=1)
        self.assertEqual(program.read_bytes(), before)


class Host(Patched):
    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def test_programs_that_replace_each_other_within_a_second_are_told_apart(self):
        for name, *flags in ["fixed", "-static"], ["one"], ["two"]:
            source = self.write(f"{name}.c", f"""volatile int total;
                __attribute__((noipa)) void {name}(void) {{ total += {ord(name[0])}; }}
                int main(void) {{ {name}(); }}""")
            self.compile(source, "-Wl,--build-id=none", "-g0", *flags)
        script = "cp one same; for p in fixed one two one two; do cat $p > same; ./same; done"
        self.assert_calls(self.record("sh", "-c", script), one=2, two=2)

    def test_a_program_with_a_name_of_one_letter_is_covered(self):
        for name in "avdso":
            program = self.compile("collector/programs/longjmp.c", name=name)
            self.assert_calls(self.record(program), recover=2000)

    def test_patterns_match_the_short_names_of_functions(self):
        program = self.compile(self.write("names.cpp", """volatile int total;
            #define APART __attribute__((noipa))
            namespace { APART void hidden(int) { total++; } }
            struct Functor { APART void operator()(int) { total++; } };
            int main() { hidden(1), Functor()(2); }"""))
        profile = self.record(program, options=["--include", "*::hidden",
                                                "--include", "Functor::operator()"])
        self.assertEqual({function["name"] for function in profile.functions},
                         {"(anonymous namespace)::hidden(int)", "Functor::operator()(int)"})

    def test_a_single_stray_store_is_reported_and_gives_no_absurd_count(self):
        program = self.compile(PROGRAMS / "overwriter.c", "-I", TESTS.parent)
        # Where times come from samples, the count is the counter's, which is unharmed.
        for what, calls in ("count", (0, 12347)), ("link", (12347,)):
            profile = self.record(program, what)
            self.assertIn("wrote over", " ".join(profile.report["warnings"]), what)
            self.assertIn(profile.calls["leaf"], calls)


class Unwinding(Patched):
    def build(self, *flags):
        return self.compile(PROGRAMS / "unwinding.cpp", "-fnon-call-exceptions", "-pthread", *flags)

    def test_backtraces_exceptions_and_cancellation_are_as_they_are_alone(self):
        for flags in [], ["-no-pie", "-fno-plt"]:
            with self.subTest(flags):
                self.assert_calls(self.profile(self.build(*flags)), descend=212, tail_calls=1,
                                  throws=1, sleeps=1, exits=1, loads=2, catches=2)

    def test_a_function_ends_when_it_returns_from_a_landing_pad_in_another_section(self):
        (self.folder / "blocks").write_text("!_Z7catcherv\n!!0 1\n")
        program = self.compile(PROGRAMS / "split.cpp", "-fbasic-block-sections=list=blocks",
                               "-ffunction-sections", "-fno-optimize-sibling-calls",
                               compiler="clang")
        self.assertIn(b"_Z7catcherv.cold", program.read_bytes())
        profile = self.profile(program)
        self.assert_calls(profile, _Z7catcherv=20)
        self.assertEqual(profile.report["info"]["stack_repairs"], 20 * 2)

    def test_an_unwinder_linked_into_the_program_works_while_it_is_patched(self):
        program = self.build("-static-libgcc", "-static-libstdc++", "-DOWN_UNWINDER")
        self.assert_calls(self.profile(program), descend=206, __cxa_throw=2)

    def test_libunwind_costs_times_only_where_exceptions_go_through_it(self):
        thrower, jumper = (
            self.compile(f"collector/programs/{name}", "-Wl,--no-as-needed", "-l:libunwind.so.8")
            for name in ("exceptions.cpp", "longjmp.c"))
        for command, caught, warns in (([thrower], 500, True), ([jumper], 2000, False),
                                       (["env", "LD_PRELOAD=libgcc_s.so.1", thrower], 500, False)):
            with self.subTest(command):
                profile = self.profile(*command)
                self.assert_calls(profile, recover=caught)
                self.assertEqual(profile.report["warnings"], [])
                timed = self.profile(*command, options=["--time-every-call"])
                self.assertEqual("libunwind" in str(timed.report["warnings"]), warns)

    def test_they_work_with_the_system_libraries_patched(self):
        profile = self.profile(self.build(), options=["--include-module", "*"])
        self.assert_calls(profile, descend=212, __cxa_throw=2)
        self.assertFalse(profile.function("__cxa_throw")["library"])

    def test_a_debugger_sees_every_caller(self):
        result = self.ticktree("record", "-o", "run.ticktree", "--exclude-module", "gdb", "--",
                               "gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off",
                               "-ex", "catch throw", "-ex", "run", "-ex", "backtrace", self.build())
        self.assertEqual(self.report("run.ticktree").calls["throws"], 1)
        frames = re.findall(r"^#\d+ .*? in (\w+) ", result.stdout.decode(), re.M)
        self.assertEqual(frames, ["__cxa_throw", "throws", *["descend"] * 3, "catches", "main"])


class Libraries(Patched):
    def build(self, *flags, compiler="gcc"):
        (self.folder / "lib").mkdir(exist_ok=True)
        for name, *more in ["lib/libown.so"], ["lib/plugin.so", "-DPLUGIN"]:
            self.compile(PROGRAMS / "library.c", *flags, "-shared", "-fPIC", *more, name=name)
        return self.compile(PROGRAMS / "libraries.c", "-D_GNU_SOURCE", "-Llib", "-lown",
                            "-Wl,-rpath,$ORIGIN/lib", "-fno-builtin-strnlen", *flags,
                            compiler=compiler)

    def test_own_libraries_and_plugins_are_covered_and_others_are_library_calls(self):
        for compiler, *flags in (["gcc"], ["gcc", "-fno-plt"], ["gcc", "-no-pie", "-fuse-ld=lld"],
                                 ["gcc", "-fcf-protection", "-Wl,-z,now,-z,ibtplt"],
                                 ["clang", "-fno-plt"]):
            with self.subTest(compiler=compiler, flags=flags):
                profile = self.profile(self.build(*flags, compiler=compiler))
                self.assert_calls(profile, library_start=1, library_run=100, library_step=101,
                                  plugin_start=3, plugin_run=3, plugin_step=6, plain=100,
                                  malloc=100, free=100, strspn=107, strnlen=300, dlopen=3)
                self.assertEqual(profile.edges["copy", "memcpy"], 100)
                self.assertEqual(profile.edges["main", "library_run"], 100)
                self.assertTrue(profile.function("memcpy")["library"])
                self.assertFalse(profile.function("library_run")["library"])
                self.assertEqual(list(self.skipped(profile)), ["choose"])

    def test_a_library_call_belongs_to_the_library_that_replaces_the_function(self):
        (self.folder / "own.c").write_text("unsigned long strnlen(const char *s, unsigned long n) {"
                                           " return n && *s ? 1 + strnlen(s + 1, n - 1) : 0; }")
        self.compile(self.folder / "own.c", "-shared", "-fPIC", name="libfirst.so")
        program = self.build("-Wl,--no-as-needed", self.folder / "libfirst.so")
        profile = self.record("sh", "-c", program, options=["--exclude-module", "libfirst*"])
        [module] = {f["module"] for f in profile.functions if f["symbol"] == "strnlen"}
        self.assertRegex(profile.report["modules"][module]["path"], "/libfirst.so$")

    def test_the_time_of_a_call_that_is_only_counted_is_unknown(self):
        profile = self.profile(self.build())
        self.assertEqual(profile.function("dlopen")["flags"], ["library", "untimed"])
        self.assertNotIn("untimed", profile.function("malloc")["flags"])
        self.ticktree("merge", "-o", "both.ticktree", "run.ticktree", "run.ticktree")
        table = self.ticktree("report", "--format", "csv", "both.ticktree").stdout.decode()
        [row] = [row for row in csv.DictReader(table.splitlines()) if row["name"] == "dlopen"]
        self.assertEqual([row[key] for key in ("calls", "tree", "func")], ["6", "", ""])
        for view in [], ["--function", "dlopen"], ["--show", "tree", "--min-percent", "0"]:
            text = self.ticktree("report", *view, "run.ticktree").stdout.decode()
            self.assertRegex(text, r"(?m)^ *3 +(unknown .*)?(open_plugin → )?dlopen$")
            self.assertNotRegex(text, r" 0 ns.*dlopen")

    def test_a_hooks_build_has_library_calls_too(self):
        profile = self.profile(self.build("-finstrument-functions"))
        self.assert_calls(profile, library_run=100, malloc=100, __cyg_profile_func_enter=0)
        self.assertEqual(profile.edges["copy", "memcpy"], 100)

    def test_library_calls_can_be_turned_off(self):
        profile = self.profile(self.build(), options=["--no-library-calls"])
        self.assertIn("not timed", self.skipped(profile)["open_plugin"])
        self.assert_calls(profile, library_run=100, plugin_run=3)
        self.assertEqual([f["symbol"] for f in profile.functions if f["library"]], [])

    def test_an_excluded_module_is_seen_at_its_boundary(self):
        profile = self.profile(self.build(), options=["--exclude-module", "libown*"])
        self.assert_calls(profile, library_run=100, library_step=0)
        self.assertTrue(profile.function("library_run")["library"])

    def test_an_included_system_library_is_not_counted_twice(self):
        profile = self.profile(self.build(), options=["--include-module", "libc",
                                                      "--include-module", "libnone"])
        [warning] = profile.report["warnings"]
        self.assertIn("“libnone” matches no module", warning)
        self.assertEqual(profile.edges["main", "malloc"], 100)
        self.assertEqual(profile.edges["malloc", "malloc"], 0)
        self.assertFalse(profile.function("malloc")["library"])


class Languages(Patched):
    def calls_by_name(self, profile, name):
        return [f["calls"] for f in profile.functions if f["name"] == name]

    @unittest.skipUnless(shutil.which("rustc"), "rustc is not installed")
    def test_rust_panics(self):
        self.execute("rustc", "-O", PROGRAMS / "panics.rs")
        profile = self.profile("./panics")
        self.assertEqual(self.calls_by_name(profile, "panics::step"), [100])
        self.assertEqual(profile.calls["_Unwind_RaiseException"], 10)

    def test_a_library_call_through_an_address_that_rust_keeps_on_the_stack(self):
        profile = self.profile(self.compile(PROGRAMS / "spilled.c", "-fno-builtin"))
        self.assert_calls(profile, bcmp=200000, memcmp=200000)
        self.assertGreater(profile.tree["bcmp"], 0)
        self.assertGreater(profile.tree["memcmp"], 0)

    def test_d_exceptions_and_fibers(self):
        self.execute("ldc2", "-O1", PROGRAMS / "throws.d")
        for options in [], ["--include-module", "libdruntime*"]:
            profile = self.profile("./throws", options=options)
            self.assertEqual(self.calls_by_name(profile, "throws.step(int)"), [100])
            self.assertEqual(profile.calls["_d_throw_exception"], 10)

    def test_a_library_whose_runtime_reads_its_stacks_is_refused(self):
        (self.folder / "runtime.c").write_text("void caml_start_program(void) {}\n")
        self.compile(self.folder / "runtime.c", "-shared", name="libruntime.so")
        profile = self.profile(self.compile(PROGRAMS / "clones.c", "-Wl,--no-as-needed", "-L.",
                                            "-lruntime", "-Wl,-rpath,$ORIGIN"))
        self.assert_calls(profile, split=1000)
        self.assertIn("cannot be patched", self.module(profile, "libruntime.so")["note"])

    def test_a_program_with_dmds_own_exception_tables_is_sampled(self):
        (self.folder / "tables.c").write_text('__attribute__((section(".deh_eh"))) int table;\n')
        report = self.profile(self.compile(PROGRAMS / "clones.c", "tables.c")).report
        self.assertEqual(report["info"]["method"], "sample")
        self.assertIn("looks up the return addresses", report["warnings"][0])


class DebianPrograms(Patched):
    """They are stripped, and none was built for profiling."""

    def check(self, *command, least, **keywords):
        for options in [], ["--include-module", "*"]:
            with self.subTest(options=options):
                profile = self.profile(*command, options=options, **keywords)
                self.assertGreater(sum(not f["library"] for f in profile.functions), least)
                modules = [m for m in profile.report["modules"] if m["functions_found"]]
                self.assertGreater(sum(m["functions_covered"] for m in modules),
                                   0.98 * sum(m["functions_found"] for m in modules))
        return profile

    def test_lua(self):
        self.check("lua5.4", "-e", """
            local text = ""
            local numbers = coroutine.wrap(function() for i = 1, 500 do coroutine.yield(i) end end)
            for i = 1, 500 do text = text .. select(2, pcall(error, numbers())) end
            print(text)""", least=200)

    def test_python(self):
        self.check("/usr/bin/python3", "-c", """if True:
            import concurrent.futures, decimal, json
            with concurrent.futures.ThreadPoolExecutor(3) as pool:
                roots = pool.map(lambda n: str(decimal.Decimal(n).sqrt()), range(50))
            print(json.dumps(list(roots)))
            """, least=1000)

    def test_perl(self):
        self.check("perl", "-MPOSIX", "-e", 'eval { die "x" }; print $@, floor($_ / 3) for 1 .. 99',
                   least=300)

    def test_xz_with_threads(self):
        self.check("xz", "-T3", "-1", "--block-size=100k", input=b"%d\n" * 90000 % (*range(90000),),
                   least=10)

    def test_sort_with_threads(self):
        self.check("sort", "--parallel=2", "-S", "50M", "-r",
                   input=b"%d\n" * 140000 % (*range(140000),), least=10)

    def test_gdb(self):
        profile = self.profile("gdb", "-nx", "-batch", "-ex", "print no_such_symbol",
                               "-ex", "print 6 * 7")
        self.assertGreater(profile.calls["__cxa_throw"], 0)

    def test_the_compiler(self):
        profile = self.profile("gcc", "-O2", "-S", "-o", "-", PROGRAMS / "clones.c")
        self.assertGreater(self.module(profile, "cc1")["functions_covered"], 20000)
        self.assertGreater(len(profile.functions), 5000)


if __name__ == "__main__":
    runner.main()
