"""Sampling, through perf events where they are allowed and again with them refused."""

import math
import os
import platform
import shutil
import signal
import subprocess
import time
import unittest
from collections import Counter
from pathlib import Path

import machine
import runner
from harness import TESTS, TICKTREE, Case

X86_64 = platform.machine() == "x86_64"
MILLISECOND = 1e6
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


class Sampled(Case):
    """Runs Ticktree with one source of samples, and checks that it used that one."""

    rests_on_chance = True
    source = "perf"
    ordinary_user = False

    def setUp(self):
        super().setUp()
        self.wrapper = []
        if self.source == "ptrace":
            machine.require("x86-64")
            self.wrapper = [self.build("without-perf")]
        if self.ordinary_user and os.geteuid() == 0:
            self.folder.chmod(0o777)
            self.wrapper += NOBODY
            machine.require("a build that all may run")

    def build(self, source, *flags, **options):
        return self.compile(f"collector/sample/programs/{source}.c", "-D_GNU_SOURCE", "-pthread",
                            "-fomit-frame-pointer", *flags, **options)

    def command(self, *words, options=(), method="sample"):
        return [*self.wrapper, TICKTREE, words[0], "-o", "run.ticktree", "--method", method,
                *options, *map(str, words[1:])]

    def sample(self, *command, status=0, **options):
        """Returns the profile of running time."""
        self.result = self.execute(*self.command("record", *command, **options), status=status)
        profile = self.report("--event", "running", "run.ticktree")
        used = profile.report["info"]["sampling"]["source"]
        if used != self.source:
            machine.require("perf events for all" if self.wrapper else "perf events")
        self.assertEqual(used, self.source)
        return profile

    def start(self, *command, **options):
        process = subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def assert_share(self, profile, part, whole, expected):
        """Allows five standard errors, and a little for start-up and for reading the clock."""
        samples = whole / profile.report["info"]["sampling"]["running_period"]
        self.assertGreater(samples, 15)
        self.assertAlmostEqual(part / whole, expected,
                               delta=0.03 + 5 * math.sqrt(expected * (1 - expected) / samples))

    def assert_mostly_below(self, profile, callee, *callers):
        """Checks that `callee` was sampled, nearly always with these callers on the stack."""
        self.assertGreater(profile.tree[callee], 5 * MILLISECOND, callee)
        below = Counter()
        for path, time_there in self.paths(profile).items():
            below.update({symbol: time_there for symbol in path if callee in path})
        for caller in callers:
            self.assertGreaterEqual(below[caller], 0.9 * below[callee], caller)

    def paths(self, profile):
        """The func time of each call path, as a tuple of symbols."""
        paths, times = [], Counter()
        for node in profile.report["nodes"]:
            above = () if node["parent"] is None else paths[node["parent"]]
            paths.append((*above, profile.functions[node["function"]]["symbol"]))
            times[paths[-1]] += node["func"]
        return times

    def heaviest_below(self, profile, symbol):
        return next(path for path, _ in self.paths(profile).most_common() if symbol in path)

    def warnings(self, profile):
        return " ".join(profile.report["warnings"])


class Accuracy(Sampled):
    """Times against the program's own clocks in the same run,
    so the machine's speed is no matter."""

    def measure(self, choice):
        profile = self.sample(self.build("clocks"), choice)
        rows = [line.split() for line in self.result.stdout.decode().splitlines()]
        self.running = {name: int(running) for name, running, _ in rows}
        self.elapsed = {name: int(elapsed) for name, _, elapsed in rows}
        return profile

    def assert_split(self, profile, times, first, second):
        self.assert_share(profile, profile.tree[first], profile.tree[first] + profile.tree[second],
                          times[first] / (times[first] + times[second]))

    def assert_total(self, profile, share):
        self.assertAlmostEqual(profile.report["total"] / self.running["process"], 1, delta=share)

    def test_running_time_is_the_threads_cpu_time(self):
        profile = self.measure("work")
        self.assert_split(profile, self.running, "heavy", "light")
        self.assert_total(profile, 0.05)
        [thread] = [row for row in profile.report["threads"] if row["tid"]]
        self.assertAlmostEqual((thread["user"] + thread["system"]) / self.running["process"], 1,
                               delta=0.05)
        self.assertEqual(self.heaviest_below(profile, "heavy")[0], "main")
        self.assert_mostly_below(profile, "heavy", "main")

    def test_time_in_the_kernel_is_that_of_the_code_which_caused_it(self):
        profile = self.measure("kernel")
        self.assert_split(profile, self.running, "in_kernel", "in_program")
        self.assert_mostly_below(profile, "read", "in_kernel")
        self.assert_total(profile, 0.05)

    def test_work_between_frequent_system_calls_is_not_taken_for_theirs(self):
        profile = self.measure("calls")
        self.assertAlmostEqual(profile.tree["between_calls"] / self.running["without_calls"], 1,
                               delta=0.4)

    def test_work_between_frequent_page_faults_is_not_taken_for_theirs(self):
        profile = self.measure("faults")
        self.assertGreater(profile.tree["between_calls"], 0.6 * self.running["without_calls"])

    def test_short_bursts_of_work_are_not_taken_for_the_waits_between_them(self):
        profile = self.measure("bursts")
        self.assertGreater(profile.tree["answer"], 0.6 * self.running["without_asking"])

    def test_short_and_long_waits_get_their_own_time(self):
        self.measure("naps")
        profile = self.report("run.ticktree")
        naps = profile.tree["long_nap"] + profile.tree["short_naps"]
        true = self.elapsed["long_nap"] + self.elapsed["short_naps"]
        self.assertAlmostEqual(profile.tree["short_naps"] / naps, self.elapsed["short_naps"] / true,
                               delta=0.2)
        whole = profile.report["total"] + profile.report["info"]["overhead"]
        self.assertGreater(whole, 0.98 * true)
        self.assertLess(whole, 1.02 * profile.report["info"]["elapsed"])
        self.assert_mostly_below(profile, "usleep", "main")
        self.assertLessEqual({("main", "alternate", "short_naps", "usleep")},
                             {path[:4] for path in self.paths(profile)})

    def test_idle_threads_wait_and_hide_no_work(self):
        profile = self.measure("idle")
        self.assertGreater(profile.tree["heavy"], 0.6 * self.running["heavy"])
        waiting = self.report("--event", "waiting", "run.ticktree")
        self.assertGreater(waiting.tree["idle"], 0.8 * 300 * self.elapsed["heavy"])
        self.assertLessEqual(len(waiting.report["threads"]), 258)
        self.assertGreaterEqual(sum(thread["count"] for thread in waiting.report["threads"]), 302)

    def test_short_lived_threads_do_not_vanish(self):
        self.assertGreater(self.measure("brief").report["total"], 0.6 * self.running["process"])

    def test_a_thread_for_each_task_raises_the_rate(self):
        profile = self.measure("tasks")
        for name in "opening", "closing":
            self.assertGreater(profile.tree[name], 0.2 * self.running[name], name)

    def test_short_lived_threads_keep_the_times_of_timers_that_saw_every_call(self):
        machine.require("x86-64")
        self.execute(*self.command("record", self.build("clocks"), "tasks", method="patch",
                                   options=["--no-library-calls"]))
        profile = self.report("--event", "running", "run.ticktree")
        self.assertEqual(profile.report["info"]["times"], "timers")
        self.assertAlmostEqual(profile.tree["opening"] / profile.tree["closing"], 1, delta=0.1)


class AccuracyForAnOrdinaryUser(Accuracy):
    """Perf events then give no samples in the kernel, unless perf_event_paranoid is 1 or less."""

    ordinary_user = True


class AccuracyWithoutPerf(Accuracy):
    source, ordinary_user = "ptrace", True


class Stops(Sampled):
    """What a ptrace stop could spoil."""

    rests_on_chance = False
    source, ordinary_user = "ptrace", True

    def stress(self, *command):
        return self.sample(*command, options=["--rate", "10000"])

    def test_no_call_fails_and_sigprof_is_the_programs(self):
        self.stress(self.build("waits"))
        self.assertEqual(self.result.stdout, b"interrupted 0\nstray signals 0\nown signals 1\n")

    def test_no_transfer_is_cut_short(self):
        self.stress(self.build("transfers"), 10)
        self.assertEqual(self.result.stdout, b"ready\ndamaged 0\n")

    def test_a_sleep_is_resumed_by_no_call_that_a_filter_forbids(self):
        self.assertGreater(self.stress(self.build("guarded"), "sandbox").tree["main"], 0)

    def test_a_child_is_stopped_and_continued_as_ever(self):
        self.assertGreater(self.stress(self.build("guarded"), "jobs").tree["main"], 0)

    def test_a_debugger_can_trace_its_children(self):
        profile = self.stress(self.build("guarded", "-DDEBUGGER"))
        self.assertGreater(profile.tree["[not sampled]"], 0)

    def test_a_leak_checker_can_trace_its_program(self):
        program = self.build("shares", "-fsanitize=leak")
        self.stress("sh", "-c", f"for i in $(seq 10); do {program} 0; [ $? = 7 ] || exit 1; done")
        self.assertNotIn(b"LeakSanitizer", self.result.stderr)

    @unittest.skipUnless(os.geteuid() == 0, "needs root")
    def test_a_setuid_child_gets_its_privileges(self):
        program, privileged = self.build("guarded"), self.folder / "privileged"
        shutil.copy(program, privileged)
        os.chown(privileged, 65533, 65533)
        privileged.chmod(0o4755)
        machine.require("setuid")
        self.assertGreater(self.stress(program, privileged).report["total"], 0)


class Paths(Sampled):
    """Call paths as the counters see them."""

    @unittest.skipUnless(X86_64, "needs x86-64")
    def test_tail_calls_imports_and_cold_parts(self):
        for flags in [], ["-fno-plt"]:
            program = self.build("paths", "-fno-builtin", *flags)
            self.assertIn(b" has_cold_part.cold", self.execute("nm", program).stdout)
            profile = self.sample(program)
            for path in (("main", "first", "middle", "last"), ("main", "copies", "memcpy"),
                         ("main", "ends_in_memset", "memset"), ("main", "has_cold_part")):
                self.assertEqual(self.heaviest_below(profile, path[1]), path)
            memcpy = profile.function("memcpy")
            self.assertTrue(memcpy["library"])
            self.assertIn("/libc.so", profile.report["modules"][memcpy["module"]]["path"])
            self.assertNotIn("inlined", profile.tree)

    @unittest.skipUnless(X86_64, "needs x86-64")
    def test_stacks_lead_through_the_stubs_of_timers_and_counters(self):
        profile = self.sample(self.build("paths", "-fno-builtin"), "busy", method="auto")
        self.assertEqual(profile.report["info"]["times"], "samples")
        self.assertEqual(self.heaviest_below(profile, "first"), ("main", "first", "middle", "last"))
        self.assert_mostly_below(profile, "complain", "main")
        self.assert_mostly_below(profile, "memcpy", "copies", "main")
        self.assertEqual(profile.function("memcpy")["calls"], 40 * profile.calls["copies"])

    @unittest.skipUnless(X86_64, "needs x86-64")
    def test_the_runtime_is_not_read_before_the_loader_has_relocated_it(self):
        self.build("slow-loading", "-DLIBRARY", "-shared", "-fPIC", "-Wl,-z,now", name="libslow.so")
        program = self.build("slow-loading", "-no-pie", "-L.", "-lslow", "-Wl,-rpath,$ORIGIN")
        profile = self.sample(program, method="auto")
        self.assert_mostly_below(profile, "spins", "main")

    def test_inlined_functions_appear_where_hooks_count_them(self):
        profile = self.sample(self.build("paths", "-finstrument-functions"))
        self.assertEqual(self.heaviest_below(profile, "host"), ("main", "host", "inlined", "spin"))

    @unittest.skipUnless(X86_64 and shutil.which("musl-gcc"), "needs musl-gcc")
    def test_musl_programs_have_whole_stacks(self):
        for flags in [], ["-static"]:
            program = self.build("stacks", *flags, compiler="musl-gcc")
            for choice, root in ("gap", "in_thread"), ("recursion", "main"):
                profile = self.sample(program, choice)
                self.assertEqual(self.heaviest_below(profile, "bottom")[0], root)
                self.assertEqual(profile.report["warnings"], [])


class Sampling(Sampled):
    def test_shares_and_callers_without_frame_pointers(self):
        profile = self.sample(self.build("shares"), status=7)
        self.assertEqual(self.result.stdout, b"ready\n")
        self.assertEqual(profile.report["unit"], "ns")
        self.assertEqual({f["calls"] for f in profile.functions}, {None})
        self.assertEqual(sum(profile.func.values()), profile.report["total"])
        self.assert_share(profile, profile.tree["heavy"], profile.tree["outer"], 0.75)
        self.assert_mostly_below(profile, "outer", "main")
        self.assertLessEqual({("main", "outer"), ("outer", "heavy")}, set(profile.edges))
        [line] = [site["line"] for site in profile.report["sites"]
                  if profile.functions[site["callee"]]["symbol"] == "heavy"]
        source = (TESTS / "collector/sample/programs/shares.c").read_text().splitlines()
        self.assertEqual(source[line - 1].strip(), "heavy();")

    def test_a_given_rate_is_kept(self):
        profile = self.sample(self.build("shares"), status=7, options=["--rate", "50"])
        info = profile.report["info"]
        self.assertLess(profile.report["total"] / info["sampling"]["running_period"],
                        2 + 50 * info["elapsed"] / 1e9)
        self.assertAlmostEqual(profile.report["total"], 410 * MILLISECOND, delta=40 * MILLISECOND)

    def test_threads_children_and_daemons(self):
        profile = self.sample(self.build("family"))
        for function in "in_thread", "in_child", "in_daemon":
            self.assertGreater(profile.tree[function], 150 * MILLISECOND, function)
        self.assertIn("worker", {thread["name"] for thread in profile.report["threads"]})
        self.assertGreaterEqual(len(profile.report["processes"]), 3)

    def test_a_program_that_a_second_thread_executes(self):
        profile = self.sample(self.build("family"), self.build("shares"), status=7)
        self.assert_mostly_below(profile, "heavy", "main")

    def test_programs_that_a_shell_runs(self):
        self.build("shares")
        profile = self.sample("sh", "-c", "./shares 0.2; exec ./shares 0.4", status=7)
        self.assert_mostly_below(profile, "heavy", "main")
        self.assertLessEqual({"./shares 0.2", "./shares 0.4"},
                             {process["command"] for process in profile.report["processes"]})

    def test_time_in_line_for_a_processor_is_waiting(self):
        self.build("shares")
        profile = self.sample("taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c",
                              "./shares 0.1 & ./shares 0.1 & ./shares 0.1; wait")
        self.assertAlmostEqual(profile.tree["outer"], 330 * MILLISECOND, delta=70 * MILLISECOND)
        waiting = self.report("--event", "waiting", "run.ticktree")
        self.assertGreater(waiting.tree["outer"], 0.5 * profile.tree["outer"])

    def test_recursion_is_folded(self):
        profile = self.sample(self.build("stacks"), "recursion")
        self.assert_mostly_below(profile, "bottom", "ping", "pong", "main")
        self.assertLessEqual(profile.tree["ping"], profile.report["total"])
        self.assertLessEqual({("ping", "pong"), ("pong", "ping"), ("ping", "bottom")},
                             set(profile.edges))
        self.assertNotIn(("pong", "bottom"), profile.edges)
        self.assertEqual([path for path in self.paths(profile)
                          if path[0] == "main" and path[-1] == "pong"], [("main", "ping", "pong")])

    def test_stacks_lead_through_signal_handlers_and_libraries(self):
        program = self.build("stacks")
        self.assert_mostly_below(self.sample(program, "signal"), "handler", "main")
        self.assert_mostly_below(self.sample(program, "callback"), "compare", "main")

    def test_a_deep_stack_keeps_its_callers(self):
        program = self.build("stacks")
        for choice, *callers in (("deep", "below_a_megabyte", "main"), ("long", "main"),
                                 ("gap", "below_a_gap", "in_thread")):
            self.assert_mostly_below(self.sample(program, choice), "bottom", *callers)

    def test_code_that_is_copied_over_itself_keeps_its_names(self):
        self.assert_mostly_below(self.sample(self.build("huge-text")), "moved", "main")

    def test_the_cap_on_paths_keeps_func_times(self):
        profile = self.sample(self.build("shares"), status=7, options=["--max-paths", "2"])
        self.assertEqual(profile.report["info"]["path_cap"], 2)
        self.assert_mostly_below(profile, "heavy", "[other paths]")

    def test_an_excluded_function_goes_to_its_caller(self):
        profile = self.sample(self.build("shares"), status=7, options=["--exclude", "hea*"])
        self.assertNotIn("heavy", profile.tree)
        self.assert_share(profile, profile.tree["light"], profile.tree["outer"], 0.25)

    def test_the_program_survives_ticktree(self):
        script = f"{self.build('shares')} 0.5; echo $?"
        recorder = self.start(*self.command("record", "sh", "-c", script))
        self.assertEqual(recorder.stdout.readline(), b"ready\n")
        time.sleep(0.1)
        recorder.kill()
        self.assertEqual(recorder.stdout.read(), b"7\n")

    def test_death_by_a_signal_is_reported(self):
        self.build("shares")
        profile = self.sample("sh", "-c", "./shares 0.2; kill -KILL $$", status=128 + 9)
        self.assertGreater(profile.tree["heavy"], 100 * MILLISECOND)

    def test_a_static_program_has_its_times_from_samples(self):
        profile = self.sample(self.build("shares", "-static"), status=7, method="auto")
        self.assert_mostly_below(profile, "heavy", "main")
        self.assertEqual(profile.calls["main"], 1)

    @unittest.skipUnless(shutil.which("go"), "needs Go")
    def test_a_go_program_has_its_times_from_samples(self):
        self.execute("go", "build", "-o", "full", TESTS / "collector/sample/programs/counting.go",
                     env=os.environ | {"GOCACHE": str(self.folder / "cache"),
                                       "GOPATH": str(self.folder / "go")})
        self.execute("strip", "-o", "stripped", "full")
        for program in "./full", "./stripped":
            profile = self.sample(program, method="auto")
            self.assert_mostly_below(profile, "main.churn", "main.worker")
            self.assertLess(profile.tree["[unknown callers]"], 0.2 * profile.report["total"])

    def test_plugins_at_one_address_keep_their_names(self):
        plugins = [self.build("plugin", "-shared", "-fPIC", f"-DNAME={name}", name=f"{name}.so")
                   for name in ("alpha", "omega")]
        profile = self.sample(self.build("plugin", "-DLOADER"), *plugins)
        self.assert_mostly_below(profile, "alpha", "main")
        self.assert_mostly_below(profile, "omega", "main")

    @unittest.skipUnless(X86_64, "needs x86-64")
    def test_generated_code_gets_a_bucket_or_its_own_names(self):
        program = self.build("generated")
        self.assert_mostly_below(self.sample(program), "[anonymous code]", "main")
        profile = self.sample(program, "-")
        Path(f"/tmp/perf-{int(self.result.stdout)}.map").unlink()
        self.assert_mostly_below(profile, "script: hot loop", "main")
        (self.folder / "names").touch()
        profile = self.sample(program, "names", options=["--symbols", "names"])
        self.assert_mostly_below(profile, "script: hot loop", "main")

    def wait_for_samples(self, recorder, symbol):
        """Takes snapshots until one holds the function."""
        for _ in range(300):
            time.sleep(0.1)
            profile = self.snapshot(recorder)
            if profile.tree[symbol] > 20 * MILLISECOND:
                return profile
        return self.fail(f"{symbol} was never sampled")

    def snapshot(self, recorder):
        self.ticktree("control", "snapshot", recorder.pid)
        [path] = self.folder.glob("run?*.ticktree")
        profile = self.report(path)
        path.unlink()
        return profile

    def test_attach_pause_reset_and_detach(self):
        target = self.start(self.build("shares"), "100")
        target.stdout.readline()
        recorder = self.start(*self.command("attach", target.pid))
        self.assertTrue(recorder.stderr.readline().startswith(b"Attached"))
        self.assert_mostly_below(self.wait_for_samples(recorder, "heavy"), "heavy", "main")
        self.ticktree("control", "pause", recorder.pid)
        self.ticktree("control", "reset", recorder.pid)
        time.sleep(0.1)
        self.assertEqual(self.snapshot(recorder).report["total"], 0)
        self.ticktree("control", "resume", recorder.pid)
        self.wait_for_samples(recorder, "heavy")
        recorder.send_signal(signal.SIGINT)
        self.assertEqual(recorder.wait(60), 0)
        self.assertGreater(self.report("run.ticktree").tree["heavy"], 20 * MILLISECOND)
        self.assertIsNone(target.poll())
        self.assertIn("TracerPid:\t0\n", Path(f"/proc/{target.pid}/status").read_text())


class SamplingWithoutPerf(Sampling):
    source = "ptrace"

    def test_a_program_that_turns_real_time_does_not_starve_the_sampler(self):
        machine.require("two processors", "real-time priority")
        profile = self.sample("chrt", "-f", "1", self.build("clocks"), "calls")
        self.assertLess(profile.tree["[not sampled]"], 0.5 * profile.report["total"])


class Symbols(Case):
    """Names for a stripped program."""

    def setUp(self):
        super().setUp()
        self.full = self.compile("collector/sample/programs/shares.c", name="full")
        self.execute("strip", "-o", "bare", self.full)

    def sample(self, *options):
        return self.record("./bare", "0.2", options=["--method", "sample", *options], status=7)

    def test_without_symbols_code_is_named_after_its_module(self):
        hottest = max(self.sample().functions, key=lambda function: function["func"])
        self.assertRegex(hottest["symbol"], r"^bare\+0x[0-9a-f]+$")

    def test_code_that_nothing_describes_goes_to_its_modules_bucket(self):
        self.compile("collector/sample/programs/shares.c", "-s", "-fno-asynchronous-unwind-tables",
                     name="bare")
        profile = self.sample()
        self.assertGreater(profile.tree["[bare]"], 0.5 * profile.report["total"])

    def test_each_kind_of_symbol_file(self):
        self.execute("objcopy", "--only-keep-debug", self.full, "debug")
        listing = self.execute("nm", self.full).stdout.decode()
        (self.folder / "nm").write_text(listing)
        (self.folder / "sized").write_bytes(self.execute("nm", "-S", self.full).stdout)
        (self.folder / "wordy").write_bytes(self.execute("nm", "-A", "-l", self.full).stdout)
        (self.folder / "plain").write_text("\n".join(
            f"0x{words[0]} {words[2]}" for words in map(str.split, listing.splitlines())
            if words[1] in "tT"))
        for name in "full", "debug", "nm", "sized", "wordy", "plain":
            with self.subTest(name):
                profile = self.sample("--symbols", name)
                self.assertLessEqual({("main", "outer"), ("outer", "heavy")}, set(profile.edges))

    def test_a_list_from_a_pipe_keeps_its_first_line(self):
        lines = self.execute("nm", self.full).stdout.splitlines(keepends=True)
        lines.sort(key=lambda line: not line.endswith(b" heavy\n"))
        profile = self.record("./bare", "0.2", input=b"".join(lines), status=7,
                              options=["--method", "sample", "--symbols", "/dev/stdin"])
        self.assertIn(("outer", "heavy"), profile.edges)

    def test_symbols_of_another_program_are_not_used(self):
        profile = self.sample("--symbols", self.compile("collector/sample/programs/stacks.c"))
        self.assertNotIn("main", profile.tree)
        self.assertIn("match none", " ".join(profile.report["warnings"]))

    def test_a_program_that_is_rebuilt_during_the_run_keeps_its_names(self):
        profile = self.record("sh", "-c", "./full 0.3; cp bare new; mv new full",
                              options=["--method", "sample"])
        self.assertIn(("outer", "heavy"), profile.edges)
        self.assertIn("rebuilt or replaced", " ".join(profile.report["warnings"]))

    def test_bad_requests_fail_before_the_program_runs(self):
        (self.folder / "prose").write_text("These are no symbols.\n")
        for options, cause in ((["--symbols", "prose"], b"holds no symbols"),
                               (["--symbols", "absent"], b"absent"),
                               (["--symbols", "."], b"directory"),
                               (["--rate", "1000000"], b"at most")):
            result = self.ticktree("record", "-m", "sample", *options, "./bare", status=125)
            self.assertIn(cause, result.stderr)
            self.assertEqual(result.stdout, b"")


if __name__ == "__main__":
    runner.main()
