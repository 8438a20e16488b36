"""Programs in unusual surroundings, families of real programs, and the names of their functions."""

import os
import shutil
import sys
import unittest

import machine
import runner
from harness import BUILDS
from recorded import PROGRAMS, SUBJECTS, Recorded


class Surroundings(Recorded):
    def foreign(self, name):
        """A program that the runtime cannot enter. The 32-bit one needs no 32-bit libraries."""
        if name == "setuid":
            program = self.compile(PROGRAMS / "recursion.c", name=name)
            program.chmod(0o4755)
            machine.require("root", "setuid")
            os.chown(program, 65534, 65534)
            program.chmod(0o4755)
            return program
        (self.folder / "exit.s").write_text(".globl _start\n_start: mov $1, %eax; int $0x80\n")
        return self.compile(self.folder / "exit.s", "-m32", "-nostdlib", "-static", name=name)

    def test_a_program_that_cannot_be_entered_gets_the_cause_and_the_remedy(self):
        for name, message in ("narrow", "32-bit.*without -m32"), ("setuid", "setuid.*a copy"):
            with self.subTest(name):
                program = self.foreign(name)
                refusal = self.ticktree("record", "--method", "patch", program, status=125)
                self.assertRegex(refusal.stderr.decode(), message)
                script = f"./{name} 2>&1; echo $?"
                self.assert_warns(self.profile("sh", "-c", script), f"{name}.*{message}")

    def test_the_environment_is_as_given(self):
        for environment in {}, {"B": "1", "LD_PRELOAD": "", "A": "="}, {"LD_PRELOAD": "libm.so.6"}:
            with self.subTest(environment):
                # The variables go to the program alone, not to a Ticktree with sanitizers.
                words = [f"{name}={value}" for name, value in environment.items()]
                self.profile("env", "-i", *words, "/usr/bin/env")
        self.profile("env")

    def test_the_programs_own_preloaded_library_comes_first(self):
        wrapper = self.subject("wrapper.c", "plain", "-shared", "-fPIC")
        command = "env", f"LD_PRELOAD={wrapper}", "env", self.subject("steered.c")
        self.assertIn(b"wrapped", self.execute(*command).stdout)
        self.assert_calls(self.profile(*command, input=b"ws"), leaf=2000)

    def test_the_c_library_itself_can_be_preloaded(self):
        command = "env", "LD_PRELOAD=libc.so.6", self.subject("steered.c", "plain")
        self.assert_calls(self.profile(*command, input=b"ws"), leaf=2000)

    def test_a_library_makes_calls_before_main_and_after_it(self):
        for build in "hooks", "plain":
            with self.subTest(build):
                program = self.subject("steered.c", build, "-Wl,--no-as-needed",
                                       self.plugin("eager", build))
                profile = self.profile(program)
                self.assertEqual(profile.edges["eager_load", "eager_leaf"], 1)
                self.assertEqual(profile.edges["eager_unload", "eager_leaf"], 1)

    def test_sanitized_programs(self):
        for compiler, sanitizer, *linking in (
                ("gcc", "address,undefined"), ("gcc", "thread"),
                ("gcc", "address", "-static-libasan"), ("gcc", "thread", "-static-libtsan"),
                ("clang", "address"), ("clang", "leak"), ("clang", "memory"), ("clang", "thread")):
            for build in "hooks", "plain":
                with self.subTest(compiler=compiler, sanitizer=[sanitizer, *linking], build=build):
                    flags = "-O1", f"-fsanitize={sanitizer}", *linking, *BUILDS[build]
                    self.execute(compiler, *flags, PROGRAMS / "longjmp.c", "-o", "jumps")
                    profile = self.profile("./jumps")
                    self.assert_calls(profile, main=1, recover=2000)
                    self.assertEqual(profile.report["warnings"], [])
                    self.assertEqual([f["name"] for f in profile.functions if f["calls"]
                                      and f["name"].startswith(("__lsan::", "__sanitizer::"))], [])

    def test_a_clone_that_may_share_a_threads_storage_is_reported(self):
        stripped = self.compile(PROGRAMS / "longjmp.c", "-s", "-fsanitize=leak", compiler="clang")
        raw = self.compile(PROGRAMS / "raw_clone.c")
        for program, *options in ([stripped], [raw], [raw, "--exclude", "start_task"],
                                  [self.compile(PROGRAMS / "shared_memory_clone.c")]):
            with self.subTest(program=program.name, options=options):
                self.assert_warns(self.profile(program, options=options), r"called clone\(\)")

    def test_under_a_limit_on_address_space(self):
        program = self.subject("steered.c")
        self.assert_calls(self.profile(program, input=b"ws", **self.limited(200000)), leaf=2000)

    def test_a_child_with_a_tighter_limit_runs_unmeasured(self):
        script = f"ulimit -v 100000; {self.subject('steered.c')}"
        self.assert_warns(self.profile("sh", "-c", script, input=b"w"), "steered.*address space")

    def test_namespaces(self):
        machine.require("user namespaces")
        program = self.subject("steered.c", "plain")
        self.assert_calls(self.profile("unshare", "-Urpf", program, input=b"ws"), leaf=2000)
        self.assert_warns(self.profile("unshare", "-Uri", program, input=b"ws"), "steered.*sandbox")


class Families(Recorded):
    def test_make_with_a_compiler(self):
        (self.folder / "Makefile").write_text(
            "all: one.out two.out\n\tcat $^\n%.out: %\n\t./$< > $@\n"
            f"one two:\n\tgcc -finstrument-functions {PROGRAMS / 'fork.c'} -o $@\n")
        # Planning the compiler's own functions would take most of the time.
        profile = self.profile("make", "-Bsj2", options=["--method", "hooks"])
        self.assert_calls(profile, in_child=400, in_parent=600)
        commands = {os.path.basename(row["command"].split()[0])
                    for row in profile.report["processes"]}
        self.assertLessEqual({"one", "two"}, commands)

    def test_a_shell_script_with_pipes_subshells_and_a_background_job(self):
        script = f"""p={self.subject("steered.c", "plain")}
            for i in 1 2 3; do printf w | $p | (cat); done
            echo "$(printf w | exec $p)"; (sleep 0.1; printf w | $p > /dev/null) &
            exit 3"""
        for shell in "sh", "bash":
            with self.subTest(shell):
                self.assert_calls(self.profile(shell, "-c", script, status=3), work=5)

    def test_python_subprocesses(self):
        script = f"""if True:
            import os, subprocess
            program = {str(self.subject("steered.c"))!r}
            subprocess.run(program, input=b"w")
            subprocess.run(program, input=b"w", shell=True, env={{}})
            subprocess.run(program, input=b"w", preexec_fn=os.setsid)
            os.system("printf w | " + program)"""
        self.assert_calls(self.profile(sys.executable, "-IS", "-c", script), work=4)

    def test_programs_whose_paths_hold_spaces_are_told_apart(self):
        (self.folder / "my work").mkdir()
        first, second = "my work/it's one", "my work/two"
        shutil.copy(self.subject("steered.c").rename(self.folder / first), self.folder / second)
        for name, script in ("a", 'printf w | "$0" x; printf ww | "$1"'), ("b", 'printf w | "$1"'):
            self.ticktree("record", "-o", name, "sh", "-c", script, first, second)
        for name, calls in ("it's one", 1), ("two", 3), (second, 3):
            self.assert_calls(self.report("--process", name, "a", "b"), work=calls)

    def test_children_have_their_parents_and_the_program_its_status(self):
        profile = self.profile(self.compile(PROGRAMS / "fork.c"))
        parent, child = sorted(profile.report["processes"],
                               key=lambda row: row["parent"] is not None)
        self.assertEqual(parent["exit_status"], 0)
        self.assertIs(profile.report["processes"][child["parent"]], parent)


class Names(Recorded):
    def test_static_functions_of_one_name_stay_apart(self):
        twin = (SUBJECTS / "twin.c").read_text().replace("CALLS = 3", "CALLS = 5")
        (self.folder / "other.c").write_text(twin)
        for build in "hooks", "plain":
            with self.subTest(build):
                program = self.subject("steered.c", build, SUBJECTS / "twin.c", "other.c",
                                       "-I", SUBJECTS)
                self.assertEqual(sorted(row["calls"] for row in self.profile(program).functions
                                        if row["symbol"] == "helper"), [3, 5])

    def test_a_separate_debug_file_gives_names_and_lines(self):
        program = self.subject("steered.c")
        self.execute("objcopy", "--only-keep-debug", program, "steered.debug")
        self.execute("objcopy", "--strip-all", "--add-gnu-debuglink=steered.debug", program)
        leaf = self.profile(program, input=b"w").function("leaf")
        self.assertEqual((leaf["calls"], leaf["file"]), (1000, str(SUBJECTS / "steered.c")))

    def test_cpp(self):
        calls = {row["name"]: row["calls"]
                 for row in self.profile(self.subject("names.cpp", compiler="clang")).functions}
        self.assertEqual(calls["shapes::Box<int>::area(int) const"], 2)
        self.assertEqual(calls["shapes::Box<long>::area(long) const"], 1)

    @unittest.skipUnless(shutil.which("rustc"), "needs rustc")
    def test_rust(self):
        self.execute("rustc", SUBJECTS / "names.rs")
        calls = {row["name"]: row["calls"] for row in self.profile("./names").functions}
        self.assertEqual(calls["names::shapes::area"], 7)


if __name__ == "__main__":
    runner.main()
