"""Programs that cannot load the runtime are counted exactly, and behave as they do alone.

runtime/test_programs.py also runs its hard programs as static and as musl ones.
"""

import os

import machine
import runner
from harness import BUILD, TESTS, Case

PROGRAMS = TESTS / "collector/freestanding/programs"
GO = os.environ | {"GOCACHE": str(BUILD / "go-cache"), "GOPROXY": "off",
                   "GOFLAGS": "-buildvcs=false"}


class Counted(Case):
    def profile(self, *command, options=(), **keywords):
        alone = self.execute(*command, **keywords)
        watched = self.ticktree("record", "-o", "run.ticktree", *options, "--", *command,
                                **keywords)
        self.assertEqual(watched.stdout, alone.stdout)
        return self.report("run.ticktree")

    def warnings(self, profile):
        return "\n".join(profile.report["warnings"])


class Launching(Counted):
    def relay(self, kind):
        compiler, *flags = {"dynamic": ["gcc"], "static": ["gcc", "-static"], "musl": ["musl-gcc"],
                            "stripped": ["musl-gcc", "-static", "-s"]}[kind]
        return self.compile(PROGRAMS / "relay.c", "-pthread", *flags, compiler=compiler, name=kind)

    def test_every_kind_of_program_starts_every_other(self):
        dynamic, static, musl = map(self.relay, ("dynamic", "static", "musl"))
        chain = [static, musl, dynamic, musl, static, dynamic, static]
        for way in "exec", "spawn", "thread":
            with self.subTest(way):
                words = [word for program in chain for word in (program, way)][:-1]
                profile = self.profile(*words, env={"A": "1"})
                self.assertEqual(profile.edges["main", "leaf"], 700)
                self.assertNotIn("not counted", self.warnings(profile))

    def test_a_script_s_interpreter_and_a_search_of_the_path(self):
        script = self.folder / "script"
        script.write_text(f"#!{self.relay('static')} cancel\n")
        script.chmod(0o755)
        path = {"PATH": f"/nowhere:{self.folder}:/usr/bin"}
        self.assert_calls(self.profile("env", "script", env=path), leaf=100)
        self.assert_calls(self.profile(script), leaf=100)

    def test_threads_can_still_be_cancelled(self):
        self.assert_calls(self.profile(self.relay("musl"), "cancel"), leaf=100)

    def test_musl_s_threads_are_found_without_symbols_or_unwind_tables(self):
        profile = self.profile(self.relay("stripped"), "cancel")
        self.assertIn(100, [function["calls"] for function in profile.functions])
        self.assertNotRegex(self.warnings(profile), "not counted|not be patched|intercept")

    def test_it_counts_without_perf_events(self):
        refuser = self.compile("collector/sample/programs/without-perf.c")
        self.execute(refuser, BUILD / "app/ticktree", "record", "-o", "run.ticktree", "--",
                     self.relay("static"), "spawn", self.relay("musl"), "cancel")
        self.assert_calls(self.report("run.ticktree"), leaf=200)

    def test_a_child_in_a_pid_namespace_of_its_own(self):
        machine.require("user namespaces")
        static = self.relay("static")
        self.assert_calls(self.profile("unshare", "-Urpf", static, "thread", static, "cancel"),
                          leaf=200)

    def test_a_program_that_is_being_traced_is_sampled_with_the_cause(self):
        profile = self.profile("strace", "-o", "/dev/null", self.relay("static"), "cancel")
        self.assertRegex(self.warnings(profile), "static” is sampled.*already traced by “strace”")

    def test_what_needs_the_library_is_sampled_with_the_cause(self):
        static = self.relay("static")
        for option in "--time-every-call", "--memory":
            profile = self.profile(static, "cancel", options=[option])
            self.assertRegex(self.warnings(profile), f"is sampled.*{option}")

    def test_a_program_that_uses_the_gs_segment_is_sampled_with_the_cause(self):
        program = self.compile("collector/counting/programs/segment.c", "-D_GNU_SOURCE", "-static",
                               "-pthread")
        self.assertRegex(self.warnings(self.profile(program)), "is sampled.*GS segment")


class Languages(Counted):
    def test_static_rust(self):
        self.execute("rustc", "-O", "-Ctarget-feature=+crt-static", PROGRAMS / "threads.rs")
        self.assert_calls(self.profile("./threads"), leaf=2000)

    def test_static_d(self):
        self.execute("ldc2", "-O1", "-static", "-link-defaultlib-shared=false",
                     "-defaultlib=phobos2-ldc,druntime-ldc,z", "-od=.", PROGRAMS / "collects.d")
        self.assert_calls(self.profile("./collects"), leaf=2000)

    def test_free_pascal_with_and_without_symbols(self):
        self.execute("fpc", "-O2", "-FE.", "-g", "-Xs-", "-ofull", PROGRAMS / "shapes.pas")
        self.execute("strip", "-o", "bare", "full")
        full, bare = self.profile("./full"), self.profile("./bare")
        for name, calls in ("LEAF", 6000000), ("AREA", 3000000), ("COMPLAIN", 77):
            [named] = [row for row in full.functions if f"_$$_{name}" in row["symbol"]]
            [nameless] = [row for row in bare.functions if row["address"] == named["address"]]
            self.assertEqual((named["calls"], nameless["calls"]), (calls, calls), name)


class Go(Counted):
    def build(self, name, *flags, cgo=False):
        self.execute("go", "build", *flags, "-o", name, PROGRAMS / f"{name}.go",
                     env=GO | {"CGO_ENABLED": str(int(cgo))})
        return self.folder / name

    def assert_round(self, profile, rounds=1):
        self.assert_calls(profile, **{"main.descend": rounds * 12004, "main.load": rounds})
        self.assertEqual(profile.edges["main.descend", "main.(*square).area"], rounds * 12000)

    def test_stacks_that_grow_pre_emption_and_faults(self):
        for flags in [], ["-ldflags=-s -w"]:
            with self.subTest(flags):
                self.assert_round(self.profile(self.build("stress", *flags)))

    def test_its_children(self):
        program = self.build("stress")
        self.assert_round(self.profile(program, "env", program), rounds=2)

    def test_c_code_keeps_its_go_callers(self):
        profile = self.profile(self.build("bridge", cgo=True))
        self.assert_calls(profile, **{"main.leaf": 2000, "call_back": 4, "burn": 2})
        self.assertGreater(profile.tree["main.crossing"], 0.7 * profile.tree["burn"])


if __name__ == "__main__":
    runner.main()
