"""Filters, steering a recording while it runs, and what happens when either side fails."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import runner
from harness import TESTS, TICKTREE
from recorded import MS, PROGRAMS, Recorded


class Filters(Recorded):
    def test_a_function_that_is_left_out_gives_its_callees_and_time_to_its_caller(self):
        for build in "hooks", "plain":
            program = self.subject("steered.c", build)
            for options in (["--exclude", "wor?", "--exclude", "nap", "--exclude", "usleep"],
                            ["--include", "main", "--include", "le*"]):
                with self.subTest(build=build, options=options):
                    profile = self.record(program, options=options, input=b"wwn")
                    self.assertFalse({"work", "nap"} & set(profile.calls))
                    self.assertEqual(profile.edges["main", "leaf"], 2000)
                    self.assertGreater(profile.tree["main"], 9 * MS)

    def test_a_module_can_be_left_out(self):
        for build in "hooks", "plain":
            with self.subTest(build):
                program = self.subject("steered.c", build)
                self.plugin("alpha", build)
                self.assert_calls(self.record(program, input=b"l"), load=1, alpha_leaf=1)
                profile = self.record(program, options=["--exclude-module", "alpha*"], input=b"l")
                self.assert_calls(profile, load=1, alpha_leaf=0)


class Running(Recorded):
    def start(self, *options, build="hooks"):
        self.host = subprocess.Popen(
            [TICKTREE, "record", "-o", "run.ticktree", *options, self.subject("steered.c", build)],
            cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL, bufsize=0)
        self.addCleanup(self.host.__exit__, None, None, None)
        self.order(".")

    def order(self, orders):
        """Has the program carry out each order, and returns what else it printed."""
        printed = []
        for order in orders:
            self.host.stdin.write(order.encode())
            while (line := self.host.stdout.readline().decode()) != order + "\n":
                self.assertTrue(line, "the program has ended")
                printed.append(line)
        return printed

    def control(self, action):
        self.ticktree("control", action, self.host.pid)

    def finish(self):
        self.host.stdin.close()
        self.assertEqual(self.host.wait(100), 0)
        return self.checked("run.ticktree")


class Steering(Running):
    def test_a_pause_leaves_out_calls_and_time_in_every_process(self):
        for build in "hooks", "plain":
            with self.subTest(build):
                self.start("--paused", build=build)
                self.order("wsN")
                began = time.monotonic_ns()
                self.control("resume")
                self.order("wwn")
                self.control("pause")
                counting = time.monotonic_ns() - began
                self.order("wwwsN")
                profile = self.finish()
                self.assert_calls(profile, main=0, work=2, leaf=2000, nap=1, spawn=0)
                self.assertEqual(profile.edges["main", "work"], 2)
                self.assertTrue(9 * MS < profile.report["total"] < counting)
                self.assertEqual(len(profile.report["processes"]), 1)

    def test_a_call_that_spans_a_pause_keeps_only_the_rest(self):
        self.start()
        self.control("pause")
        began = time.monotonic_ns()
        self.order("N")
        paused = time.monotonic_ns() - began
        self.control("resume")
        self.control("snapshot")
        for profile in self.finish(), self.checked("run.snapshot-1.ticktree"):
            most = profile.report["info"]["elapsed"] - paused * 0.99
            self.assertLess(profile.tree["main"], most)
            self.assertLess(max(row["duration"] for row in profile.report["slow_calls"]), most)

    def test_pauses_that_race_with_a_threads_calls_do_no_harm(self):
        program = self.subject("flicker.c")
        for options in [], ["--time-every-call"]:
            self.ticktree("record", "-o", "run.ticktree", *options, program)
            profile = self.checked("run.ticktree")
            self.assertEqual(profile.report["warnings"], [])
            self.assertTrue(0 < profile.calls["work"] <= 20000)
            self.assertTrue(0 < profile.tree["main"] < profile.report["info"]["elapsed"])

    def test_a_reset_forgets_counts_times_durations_and_ended_processes(self):
        self.start()
        self.order("wsNN")
        began = time.monotonic_ns()
        self.control("reset")
        self.order("wn")
        profile = self.finish()
        since = time.monotonic_ns() - began
        self.assert_calls(profile, main=0, work=1, leaf=1000, nap=1, spawn=0)
        self.assertEqual(len(profile.report["processes"]), 1)
        self.assertLess(profile.report["total"], since)
        self.assertEqual(profile.function("nap")["durations"]["timed"], 1)
        for function in profile.functions:
            self.assertLess((function["durations"] or {"max": 0})["max"], since, function)
        for call in profile.report["slow_calls"]:
            self.assertLess(call["duration"], since)
            self.assertLess(call["start"] + call["duration"], since + MS)

    def test_every_call_after_a_reset_has_a_duration_and_none_in_a_pause(self):
        self.start("--time-every-call")
        self.order("ww")
        self.control("reset")
        self.order("w")
        self.control("pause")
        self.order("ww")
        self.control("resume")
        self.order("w")
        leaf = self.finish().function("leaf")
        self.assertEqual((leaf["calls"], leaf["durations"]["timed"]), (2000, 2000))

    def test_snapshots_include_open_calls_and_change_nothing(self):
        self.start()
        for _ in range(2):
            self.order("wsn")
            self.control("snapshot")
        profiles = [self.finish(), *(self.checked(f"run.snapshot-{n}.ticktree") for n in (1, 2))]
        self.assertEqual([profile.calls["leaf"] for profile in profiles], [4000, 2000, 4000])
        self.assertGreater(profiles[1].tree["main"], 9 * MS)


class Mishaps(Running):
    def test_a_program_outlives_a_killed_host_and_leaves_no_segment(self):
        self.plugin("alpha", "plain")
        for build in "hooks", "plain":
            with self.subTest(build):
                self.start(build=build)
                [mapping] = self.order("wm")
                segment = mapping.split()[4]
                self.assertIn(segment, self.segments())
                self.host.kill()
                self.host.wait()
                self.order("wslnw")
                self.host.stdin.close()
                self.assertEqual(self.host.stdout.read(), b"")
                deadline = time.monotonic() + 60
                while segment in self.segments():
                    self.assertLess(time.monotonic(), deadline)
                    time.sleep(0.01)

    def segments(self):
        return [row.split()[1] for row in Path("/proc/sysvipc/shm").read_text().splitlines()]

    def test_waiting_for_the_host_is_not_the_programs_time(self):
        self.plugin("alpha")
        self.start()
        self.host.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.host.pid, os.WSTOPPED)
        self.host.stdin.write(b"l")
        time.sleep(3)
        self.host.send_signal(signal.SIGCONT)
        profile = self.finish()
        self.assertLess(profile.tree["load"], profile.report["info"]["elapsed"] / 2)

    def test_files_rebuilt_during_the_run_keep_their_own_names(self):
        self.plugin("alpha")
        self.start()
        self.order("wl")
        other = self.compile(PROGRAMS / "recursion.c", "-finstrument-functions")
        os.replace(other, self.folder / "steered")
        # Written in place, as cp does, so that the file keeps its inode.
        before = (self.folder / "alpha.so").stat().st_mtime_ns
        (self.folder / "alpha.so").write_bytes(self.plugin("omega").read_bytes())
        os.utime(self.folder / "alpha.so", ns=(before, before ^ 1))  # Within the same second.
        self.order("wll")
        (self.folder / "alpha.so").write_bytes(b"")
        self.assert_calls(self.finish(), work=2, leaf=2000, alpha_leaf=1, omega_leaf=2)

    def test_a_program_that_writes_over_the_segment_still_gives_a_readable_profile(self):
        program = self.subject("scribbler.c", "hooks", "-I", TESTS.parent)
        for seed, share in enumerate([1000, 500, 100, 100, 30, 30, 30, 10, 10, 10, 0]):
            with self.subTest(seed=seed, share=share):
                self.ticktree("record", "-o", "run.ticktree", program, seed, share)
                report = json.loads(self.ticktree("report", "--format", "json",
                                                  "run.ticktree").stdout)
                if share >= 100 or share == 0:
                    self.assertIn("wrote over", " ".join(report["warnings"]))


if __name__ == "__main__":
    runner.main()
