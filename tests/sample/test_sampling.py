"""Sampling, through perf events where they are allowed and again with them refused."""

import math
import os
import platform
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from harness import TESTS, TICKTREE, Case

X86_64 = platform.machine() == "x86_64"


class Sampling(Case):
    """Through perf events, unless the machine refuses them."""

    wrapper = ()

    def build(self, source, *flags, **options):
        return self.compile(f"sample/programs/{source}.c", "-D_GNU_SOURCE", "-pthread",
                            "-fomit-frame-pointer", *flags, **options)

    def command(self, *words, options=(), method="sample"):
        return [*self.wrapper, TICKTREE, words[0], "-o", "run.ticktree", "--method", method,
                "--rate", "2000", *options, *map(str, words[1:])]

    def sample(self, *command, status=0, **options):
        self.result = self.execute(*self.command("record", *command, **options), status=status)
        return self.report("run.ticktree")

    def start(self, *command, **options):
        process = subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def assert_share(self, part, whole, expected):
        """Allows five standard errors, and a little for start-up and for reading the clock."""
        part, whole = part / 5e5, whole / 5e5
        self.assertGreater(whole, 15)
        self.assertAlmostEqual(part / whole, expected,
                               delta=0.03 + 5 * math.sqrt(expected * (1 - expected) / whole))

    def assert_mostly_below(self, profile, callee, *callers):
        """Checks that `callee` was sampled, nearly always with these callers on the stack."""
        self.assertGreater(profile.tree[callee], 5)
        for caller in callers:
            self.assertGreaterEqual(profile.tree[caller], 0.9 * profile.tree[callee], caller)

    def warnings(self, profile):
        return " ".join(profile.report["warnings"])

    def test_shares_and_callers_without_frame_pointers(self):
        profile = self.sample(self.build("shares"), status=7)
        self.assertEqual(self.result.stdout, b"ready\n")
        self.assertEqual(profile.report["unit"], "ns")
        self.assertEqual({f["calls"] for f in profile.functions}, {None})
        self.assertEqual(sum(profile.func.values()), profile.report["total"])
        self.assert_share(profile.tree["heavy"], profile.tree["outer"], 0.75)
        self.assert_mostly_below(profile, "outer", "main")
        self.assertLessEqual({("main", "outer"), ("outer", "heavy")}, set(profile.edges))
        [line] = [site["line"] for site in profile.report["sites"]
                  if profile.functions[site["callee"]]["symbol"] == "heavy"]
        source = (TESTS / "sample/programs/shares.c").read_text().splitlines()
        self.assertEqual(source[line - 1].strip(), "heavy();")
        self.assertIn(b"Sampling error", self.ticktree("report", "run.ticktree").stdout)

    def test_the_rate_is_never_exceeded(self):
        profile = self.sample(self.build("shares"), status=7, options=["--rate", "50"])
        self.assertIn(profile.report["total"] // 20000000, range(2, 50))  # 0.4 s are worth 20.

    def test_threads_children_and_daemons(self):
        profile = self.sample(self.build("family"))
        for function in "in_thread", "in_child", "in_daemon":
            self.assertGreater(profile.tree[function], 5, function)
        self.assertIn("worker", {thread["name"] for thread in profile.report["threads"]})
        self.assertGreaterEqual(len(profile.report["processes"]), 3)

    def test_programs_that_a_shell_runs(self):
        self.build("shares")
        profile = self.sample("sh", "-c", "./shares 0.2; exec ./shares 0.4", status=7)
        self.assert_mostly_below(profile, "heavy", "main")
        self.assertLessEqual({"./shares 0.2", "./shares 0.4"},
                             {process["command"] for process in profile.report["processes"]})

    def test_waiting_for_a_processor_is_not_time_in_the_kernel(self):
        self.build("shares")
        profile = self.sample("taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c",
                              "./shares 0.2 & ./shares 0.2 & ./shares 0.2; wait")
        self.assertGreater(profile.tree["outer"], 15)
        self.assertLess(profile.func["[kernel]"], 0.4 * profile.report["total"])

    def test_recursion_is_folded(self):
        profile = self.sample(self.build("stacks"), "recursion")
        self.assert_mostly_below(profile, "bottom", "ping", "pong", "main")
        self.assertLessEqual(profile.tree["ping"], profile.tree["main"])
        self.assertLessEqual({("ping", "pong"), ("pong", "ping"), ("ping", "bottom")},
                             set(profile.edges))
        self.assertNotIn(("pong", "bottom"), profile.edges)
        symbols = [profile.functions[n["function"]]["symbol"] for n in profile.report["nodes"]]
        self.assertEqual(symbols.count("pong"), 1)

    def test_stacks_lead_through_signal_handlers_and_libraries(self):
        program = self.build("stacks")
        self.assert_mostly_below(self.sample(program, "signal"), "handler", "main")
        self.assert_mostly_below(self.sample(program, "callback"), "compare", "main")

    def test_a_deep_stack_keeps_its_callers(self):
        profile = self.sample(self.build("stacks"), "deep")
        self.assert_mostly_below(profile, "bottom", "below_a_megabyte", "main")

    def test_the_cap_on_paths_keeps_func_times(self):
        profile = self.sample(self.build("shares"), status=7, options=["--max-paths", "2"])
        self.assertEqual(profile.report["info"]["path_cap"], 2)
        self.assert_mostly_below(profile, "heavy", "[other paths]")

    def test_an_excluded_function_goes_to_its_caller(self):
        profile = self.sample(self.build("shares"), status=7, options=["--exclude", "hea*"])
        self.assertNotIn("heavy", profile.tree)
        self.assert_share(profile.tree["light"], profile.tree["outer"], 0.25)

    def test_no_call_fails_and_sigprof_is_the_programs(self):
        self.sample(self.build("waits"), options=["--rate", "10000"])
        self.assertEqual(self.result.stdout, b"interrupted 0\nstray signals 0\nown signals 1\n")

    def test_no_transfer_is_cut_short(self):
        self.sample(self.build("transfers"), 15, options=["--rate", "5000"])
        self.assertEqual(self.result.stdout, b"ready\ndamaged 0\n")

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
        self.assertGreater(profile.tree["heavy"], 5)

    def test_auto_samples_a_static_program_and_says_so(self):
        profile = self.sample(self.build("shares", "-static"), status=7, method="auto")
        self.assert_mostly_below(profile, "heavy", "main")
        self.assertIn("statically", self.warnings(profile))

    @unittest.skipUnless(shutil.which("go"), "needs Go")
    def test_auto_samples_a_go_program(self):
        self.execute("go", "build", "-o", "full", TESTS / "sample/programs/counting.go",
                     env=os.environ | {"GOCACHE": str(self.folder / "cache"),
                                       "GOPATH": str(self.folder / "go")})
        self.execute("strip", "-o", "stripped", "full")
        for program in "./full", "./stripped":
            profile = self.sample(program, method="auto")
            self.assert_mostly_below(profile, "main.churn", "main.worker")
            self.assertIn("Go program", self.warnings(profile))
            self.assertLess(profile.tree["[unknown callers]"], 0.2 * profile.report["total"])

    def test_plugins_at_one_address_keep_their_names(self):
        plugins = [self.build("plugin", "-shared", "-fPIC", f"-DNAME={name}", name=f"{name}.so")
                   for name in ("alpha", "omega")]
        profile = self.sample(self.build("plugin", "-DLOADER"), *plugins)
        self.assert_mostly_below(profile, "alpha", "main")
        self.assert_mostly_below(profile, "omega", "main")

    @unittest.skipUnless(X86_64, "generates x86-64 code")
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
            if profile.tree[symbol] > 20:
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
        self.assertGreater(self.report("run.ticktree").tree["heavy"], 20)
        self.assertIsNone(target.poll())
        self.assertIn("TracerPid:\t0\n", Path(f"/proc/{target.pid}/status").read_text())


@unittest.skipUnless(X86_64, "the fallback needs x86-64")
class SamplingWithoutPerf(Sampling):
    def setUp(self):
        super().setUp()
        self.wrapper = [self.build("without-perf")]

    def test_it_really_is_the_fallback(self):
        self.execute(*self.wrapper, TICKTREE, "record", "-o", "run.ticktree", "-m", "sample",
                     "true")
        self.assertEqual(self.report("run.ticktree").report["unit"], "ns")


class Symbols(Case):
    """Names for a stripped program."""

    def setUp(self):
        super().setUp()
        self.full = self.compile("sample/programs/shares.c", name="full")
        self.execute("strip", "-o", "bare", self.full)

    def sample(self, *options):
        return self.record("./bare", "0.2", options=["--method", "sample", *options], status=7)

    def test_without_symbols_code_is_named_after_its_module(self):
        hottest = max(self.sample().functions, key=lambda function: function["func"])
        self.assertRegex(hottest["symbol"], r"^bare\+0x[0-9a-f]+$")

    def test_code_that_nothing_describes_goes_to_its_modules_bucket(self):
        self.compile("sample/programs/shares.c", "-s", "-fno-asynchronous-unwind-tables",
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
        profile = self.sample("--symbols", self.compile("sample/programs/stacks.c"))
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


class Memory(Case):
    def test_many_threads_share_rows(self):
        program = self.compile("sample/programs/crowd.c", "-pthread")
        report = self.record(program, options=["--method", "sample", "--rate", "5000"]).report
        self.assertLessEqual(len(report["threads"]), 257)
        if not any("perf_event_paranoid to 2" in warning for warning in report["warnings"]):
            self.assertGreater(sum(thread["count"] for thread in report["threads"]), 350)


if __name__ == "__main__":
    unittest.main()
