"""record, attach and control, on real processes."""

import fcntl
import json
import os
import shutil
import signal
import socket
import termios
import unittest

import machine
import runner
from fixtures import CommandCase, flat
from harness import BUILD, TESTS, TICKTREE

FILL_DISK = "./subject work 9; head -c 99999 /dev/zero >disk/filler"


class Recording(CommandCase):
    def setUp(self):
        super().setUp()
        self.subject = self.compile("app/subject.c", "-D_GNU_SOURCE", "-finstrument-functions")

    def work(self, name="subject.ticktree"):
        return self.report(name).calls["work"]

    def ask(self, process):
        process.stdin.write(b".")
        self.expect(process.stdout, b"done\n")

    def finish(self, process, status=0):
        errors = process.communicate(timeout=100)[1]
        self.assertEqual(process.returncode, status, errors)
        return errors.decode()


class DebugLog(Recording):
    def log_of(self, *arguments):
        result = self.ticktree("record", "-o", "run", *arguments, "work", 7,
                               env=os.environ | {"G_MESSAGES_DEBUG": "ticktree"})
        self.assertEqual(result.stdout, b"")
        return result.stderr.decode()

    def test_explains_method_modules_and_times(self):
        plain = self.compile("app/subject.c", "-D_GNU_SOURCE", name="plain")
        log = self.log_of(plain)
        for line in (r"Method for \S+/plain: .*by patching", r"Clock of the timers: (tsc|wall)",
                     r"Module \S+/plain is patched in [1-9]\d* of \d+ functions",
                     r"Module \S+/libc\.so\.6 is not counted\. It is a system library"):
            self.assertRegex(log, line)
        info = json.loads(self.text("report", "--format", "json", "run"))["info"]
        self.assertIn(f"Times come from {info['times']}", log)

    def test_follows_the_options(self):
        self.assertIn("Times come from timers, since no samples are taken",
                      self.log_of("--time-every-call", self.subject))
        log = self.log_of("--method", "sample", self.subject)
        info = json.loads(self.text("report", "--format", "json", "run"))["info"]
        self.assertIn(f"Sample source: {info['sampling']['source']}\n", log)
        self.assertNotIn("Module", log)

    def test_is_silent_unless_asked_for(self):
        self.assertNotIn(b"DEBUG", self.ticktree("record", self.subject, "work", 7).stderr)


class Status(Recording):
    def test_is_the_programs(self):
        result = self.ticktree("record", self.subject, "work", 7, 42, status=42)
        self.assertEqual(result.stdout, b"")
        self.assertIn("“subject.ticktree”", result.stderr.decode())
        self.assertEqual(self.work(), 7)
        self.ticktree("record", self.subject, "abort", 8, status=128 + signal.SIGABRT)
        self.assertEqual(self.work(), 8)

    def test_own_failures_are_those_of_env(self):
        (self.folder / "text").write_text("no program")
        for arguments, status, word in [
            ("./missing", 127, "missing"), ("./text", 126, "text"), ("", 125, "missing"),
            ("--bogus ./subject", 125, "--bogus"), ("--method guess ./subject", 125, "hooks"),
            ("--clock sun ./subject", 125, "tsc"), ("--repeat 0 ./subject", 125, "--repeat"),
            ("--max-paths -1 ./subject", 125, "--max-paths"), ("-o %r ./subject", 125, "mpirun"),
            ("-o no/folder ./subject state", 125, "no/folder"), ("-o . ./subject state", 125, "."),
            ("subject", 127, "./subject"),
            ("--append -o text ./subject state", 125, "text"),
            ("-o subject ./subject state", 125, "the program itself"),
        ]:
            with self.subTest(arguments):
                self.assertIn(word, self.refusal("record", *arguments.split(), status=status))
        self.assertEqual(sorted(os.listdir(self.folder)), ["subject", "text"])

    def test_options_after_the_program_are_its_own(self):
        words = ["-o", "x", "-r2", "--", "--help", "", b"\xff"]
        self.assertEqual(self.ticktree("record", "printf", "[%s]", *words).stdout,
                         b"[-o][x][-r2][--][--help][][\xff]")


class Signals(Recording):
    def test_the_program_inherits_what_it_would_alone(self):
        def unusual():
            for number in signal.SIGPIPE, signal.SIGCHLD, signal.SIGHUP:
                signal.signal(number, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGTTIN])
            os.close(0)

        def state(*command, **options):
            result = self.execute(*command, self.subject, "state", 0, 3, status=3, **options)
            return result.stdout.splitlines()

        with open(os.devnull) as extra:
            for options in {}, {"preexec_fn": unusual, "pass_fds": [extra.fileno()]}:
                for method in "auto", "sample":
                    self.assertEqual(state(TICKTREE, "record", "-m", method, **options),
                                     state(**options))

    def test_those_sent_to_ticktree_reach_the_program(self):
        process = self.start("record", self.subject, "signals", 5)
        self.expect(process.stdout, b"ready\n")
        for number in signal.SIGHUP, signal.SIGINT, signal.SIGUSR1, signal.SIGTERM:
            process.send_signal(number)
            self.assertEqual(self.expect(process.stdout, b"\n"), b"signal %d\n" % number)
        self.finish(process)
        self.assertEqual(self.work(), 5)

    def test_those_sent_to_the_group_reach_it_once(self):
        for mode in "signals", "signals-in-own-group":
            process = self.start("record", self.subject, mode)
            self.expect(process.stdout, b"ready\n")
            for send in os.killpg, os.kill, os.killpg:
                send(process.pid, signal.SIGINT)
                self.assertEqual(self.expect(process.stdout, b"\n"), b"signal 2\n")
                # Ticktree has dealt with the signal by the time it answers this.
                self.ticktree("control", "resume", process.pid)
            process.terminate()
            self.assertEqual(process.communicate(timeout=100)[0], b"signal 15\n")
            self.assertRaises(ProcessLookupError, os.killpg, process.pid, 0)

    def start_on_terminal(self, *arguments):
        keyboard, terminal = (os.fdopen(end, "wb", buffering=0) for end in os.openpty())
        self.addCleanup(keyboard.close)
        with terminal:
            return keyboard, self.start(*arguments, stdin=terminal,
                                        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def test_ctrl_c_reaches_the_program_once(self):
        keyboard, process = self.start_on_terminal("record", self.subject, "signals")
        self.expect(process.stdout, b"ready\n")
        keyboard.write(b"\x03")
        self.expect(process.stdout, b"signal 2\n")
        process.terminate()
        self.assertEqual(process.communicate(timeout=100)[0], b"signal 15\n")

    def test_ctrl_c_ends_the_program_and_saves_the_profile(self):
        keyboard, process = self.start_on_terminal("record", self.subject, "serve")
        keyboard.write(b"\n")
        self.expect(process.stdout, b"done\n")
        keyboard.write(b"\x03")
        self.finish(process, 130)
        self.assertEqual(self.work(), 100)

    def test_a_closed_error_stream_loses_nothing(self):
        process = self.start("record", self.subject, "serve")
        process.stderr.close()
        self.ask(process)
        process.stdin.close()
        self.assertEqual(process.wait(100), 0)
        self.assertEqual(self.work(), 100)


class Children(Recording):
    def test_are_recorded_until_they_end(self):
        process = self.start("record", self.subject, "linger", 1, 3)
        self.expect(process.stderr, b"still being recorded")
        self.ask(process)
        self.finish(process, 3)
        self.assertEqual(self.work(), 101)

    def test_run_on_after_an_interrupt(self):
        process = self.start("record", self.subject, "linger", 1, 3)
        self.expect(process.stderr, b"still being recorded")
        self.ask(process)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(100), 3)
        self.ask(process)
        self.assertEqual(self.work(), 101)

    def test_are_not_awaited_on_request(self):
        process = self.start("record", "--no-wait", self.subject, "linger", 1, 3)
        self.assertEqual(process.wait(100), 3)
        self.ask(process)
        self.assertEqual(self.work(), 1)


class Output(Recording):
    def test_append_adds_to_a_session_or_a_log(self):
        for output in "sum.ticktree", "trace.log":
            runs = [self.start("record", "--append", "-o", output, self.subject, "work", 10 ** i)
                    for i in range(4)]
            for run in runs:
                self.finish(run)
            profile = self.report(output)
            self.assertEqual(profile.function("work")["calls"], 1111)
            self.assertEqual(profile.edges["repeat_work", "work"], 1111)
        self.assertEqual(profile.report["ticks_per_second"], 10 ** 9)

    def rescued(self, process):
        self.assertIn("rescued-", self.finish(process, 125))
        [path] = self.folder.glob("rescued-*.ticktree")
        return self.work(path)

    def test_a_full_disk_does_not_lose_the_recording(self):
        process = self.start("record", "-o", "/dev/full", self.subject, "work", 9,
                             env=os.environ | {"TMPDIR": str(self.folder)})
        self.assertEqual(self.rescued(process), 9)

    def in_own_namespaces(self, script):
        """Records a program that fills the disk, with mounts and shared memory of its own."""
        unshare = ["unshare", "--map-root-user", "--mount", "--ipc", "sh", "-ec"]
        machine.require("user namespaces")
        self.execute(*unshare, f"mkdir -p disk; {script}")
        return self.execute(*unshare, f'{script}; exec "$@"', "sh", TICKTREE, "record", "-o",
                            "disk/out", "sh", "-c", FILL_DISK,
                            env=os.environ | {"TMPDIR": str(self.folder)}, status=125).stderr

    def test_a_file_system_that_fills_during_the_run_does_not_lose_it(self):
        said = self.in_own_namespaces("mount -t tmpfs -o size=16k small disk")
        self.assertIn(b"disk/out: The file cannot be written: No space left", said)
        [rescued] = self.folder.glob("rescued-*")
        self.assertEqual(self.work(rescued), 9)

    def test_a_lack_of_shared_memory_is_found_before_the_run(self):
        said = self.in_own_namespaces("echo 10 >/proc/sys/kernel/shmall")
        self.assertRegex(said, rb"Cannot reserve .* of shared memory.*--max-paths")
        self.assertFalse((self.folder / "disk" / "filler").exists())

    def test_an_output_that_cannot_take_the_unit_is_found_before_the_run(self):
        self.log("trace.log", flat(f=1))
        self.log("timed.log", flat(f=1), frequency=1000)
        self.ticktree("merge", "-o", "samples", TESTS / "data/formats/samples/work.folded")
        for options, word in [("-a -o trace.log", "frequency"), ("-a -o samples", "units differ"),
                              ("-a -o timed.log -m sample", "call counts"),
                              ("-o new.log -m sample", "call counts")]:
            with self.subTest(options):
                self.assertIn(word, self.refusal("record", *options.split(), self.subject, "state",
                                                 status=125))
        self.assertEqual(self.report("trace.log").func, {"f": 1})

    def test_counted_and_sampled_runs_add_up(self):
        self.ticktree("record", "-o", "sum", self.subject, "work", 9)
        self.ticktree("record", "-a", "-o", "sum", "-m", "sample", self.subject)
        report = self.report("sum").report
        self.assertEqual([report["unit"], report["info"]["runs"]], ["ns", 2])

    def test_a_unit_that_appears_during_the_run_keeps_both_profiles(self):
        process = self.start("record", "--append", "-o", "trace.log", self.subject, "serve",
                             env=os.environ | {"TMPDIR": str(self.folder)})
        self.ask(process)
        self.log("trace.log", flat(f=1))
        self.assertEqual(self.rescued(process), 100)
        self.assertEqual(self.report("trace.log").func, {"f": 1})

    def test_options_that_had_no_effect_are_named(self):
        for option, value in ("--rate", 100), ("--include", "nothing"):
            self.assertIn(option, self.ticktree("record", option, value, self.subject, "work",
                                                1).stderr.decode())

    def test_a_folder_removed_during_the_run_does_not_lose_it(self):
        (self.folder / "out").mkdir()
        process = self.start("record", "-o", "out/a", self.subject, "serve",
                             env=os.environ | {"TMPDIR": str(self.folder)})
        self.ask(process)
        (self.folder / "out").rmdir()
        self.assertEqual(self.rescued(process), 100)

    def test_a_program_that_is_rebuilt_during_the_run_is_named_and_keeps_its_counts(self):
        self.compile("app/subject.c", "-D_GNU_SOURCE", "-O0", name="a b\udcff")
        for program in "./subject", "./a b\udcff":
            profile = self.record("sh", "-c", '"$0" work 9; cp /bin/true new; mv new "$0"', program)
            self.assertEqual(profile.calls["work"], 9)
            self.assertIn("rebuilt or replaced", " ".join(profile.report["warnings"]))

    def test_patterns_name_the_process_and_the_host(self):
        self.ticktree("record", "-o", "%h.%p.100%%.%x\udcff", self.subject)
        [path] = self.folder.glob("*.100%.%x\udcff")
        pid = self.report(path).report["processes"][0]["pid"]
        self.assertEqual(path.name, f"{socket.gethostname()}.{pid}.100%.%x\udcff")

    @unittest.skipUnless(shutil.which("mpirun.openmpi"), "Open MPI is not installed")
    def test_each_mpi_rank_writes_its_own(self):
        script = 'exec "$0" record "$@" ./subject work $((10 * (OMPI_COMM_WORLD_RANK + 1)))'
        mpirun = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", 4,
                  "sh", "-c", script, TICKTREE]
        self.execute(*mpirun, "-o", "rank%r")
        self.assertEqual([self.work(f"rank{rank}") for rank in range(4)], [10, 20, 30, 40])
        self.execute(*mpirun)
        ranks = [f"subject.{rank}.ticktree" for rank in range(4)]
        spread = self.report(*ranks).function("work")["spread"]["calls"]
        self.assertEqual([spread[key] for key in ("min", "mean", "max")], [10, 25, 40])

    def test_each_launchers_rank_is_read(self):
        for rank, size in [("PMI_RANK", "PMI_SIZE"), ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
                           ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"), ("PMIX_RANK", None)]:
            with self.subTest(rank):
                # Slurm's number is that of the task that started the launcher.
                job = os.environ | {"SLURM_PROCID": "7"}
                self.ticktree("record", "-o", f"{rank}.%r", self.subject, "work", 3,
                              env=job | {rank: "2"})
                self.assertEqual(self.work(f"{rank}.2"), 3)
                if size:
                    self.ticktree("record", self.subject, "work", 4,
                                  env=job | {rank: "0", size: "2"})
                    (self.folder / "subject.0.ticktree").unlink()

    def test_an_ordinary_user_records_and_is_refused_a_foreign_folder(self):
        user = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
        machine.require("a build that all may run")
        self.folder.chmod(0o777)
        (self.folder / "foreign").mkdir(0o555)
        self.assertIn("Permission denied", self.refusal(
            "record", "-o", "foreign/a", self.subject, "state", status=125, **user))
        self.ticktree("record", self.subject, "work", 3, **user)
        self.assertEqual(self.work(), 3)


class Repeat(Recording):
    def test_rewinds_the_input_and_keeps_the_spread(self):
        (self.folder / "input").write_text("..")
        with open(self.folder / "input") as source:
            result = self.ticktree("record", "--repeat", 3, self.subject, "serve", stdin=source)
        self.assertEqual(result.stdout, b"done\n" * 6)
        profile = self.report("subject.ticktree")
        self.assertEqual(profile.report["info"]["runs"], 3)
        self.assertEqual(profile.function("work")["spread"]["calls"],
                         {"min": 200, "mean": 200, "max": 200, "stddev": 0})

    def test_the_number_may_touch_its_option_after_another_option(self):
        result = self.ticktree("record", "-o", "out", "--clock", "wall", "-r2", "echo", "-r3")
        self.assertEqual(result.stdout, b"-r3\n" * 2)

    def test_leaves_out_a_run_that_ends_differently(self):
        script = 'echo >> count; exec ./subject work 5 $(($(wc -l < count) / 3))'
        self.assertIn("2 of 5 runs", self.refusal("record", "--repeat", 5, "-o", "runs", "sh", "-c",
                                                  script, status=1))
        self.assertEqual(self.work("runs"), 10)


class Control(Recording):
    def test_pauses_resumes_resets_and_takes_snapshots(self):
        process = self.start("record", "--paused", self.subject, "serve")
        self.ask(process)
        for action in "resume", "snapshot", "reset", "pause", "snapshot", "resume":
            self.ticktree("control", action, process.pid)
            self.ask(process)
        self.finish(process)
        self.assertEqual([self.work(f"subject.snapshot-{n}.ticktree") for n in (1, 2)], [100, 100])
        self.assertEqual(self.work(), 200)

    def test_does_not_signal_any_other_process(self):
        process = self.start("serve", program=self.subject)
        self.assertIn("Ticktree’s own process id", self.refusal("control", "pause", process.pid))
        self.ask(process)


class Attach(Recording):
    def test_an_append_of_another_unit_is_refused_at_once(self):
        target = self.start("serve", program=self.subject)
        self.ask(target)
        self.ticktree("merge", "-o", "samples", TESTS / "data/formats/samples/work.folded")
        for options in "-o samples -m sample", "-o samples":
            self.assertIn("units differ",
                          self.refusal("attach", "-a", "-d", 5, *options.split(), target.pid))
        self.ask(target)
        self.finish(target)

    def test_ends_on_a_signal_a_deadline_or_the_programs_end(self):
        target = self.start("serve", program=self.subject)
        self.ask(target)
        for end in "SIGINT", "SIGTERM", "deadline", "exit":
            limit = ["--duration", 0.1] if end == "deadline" else []
            process = self.start("attach", "-m", "sample", *limit, target.pid)
            self.assertEqual(self.expect(process.stderr, b"Attached"), b"Attached")
            self.ask(target)
            if end == "exit":
                self.finish(target)
            elif not limit:
                process.send_signal(getattr(signal, end))
            self.finish(process)
            output = self.folder / f"subject.{target.pid}.ticktree"
            self.assertEqual(self.report(output).report["info"]["method"], "sample")
            output.unlink()


class Demo(CommandCase):
    def test_its_profile_fills_every_part_of_the_report(self):
        profile = self.record(BUILD / "app/demo/ticktree-demo")
        report, suggest = profile.report, profile.function("suggest")
        self.assertEqual(report["functions"][0]["symbol"], "look_up")
        self.assertEqual(profile.calls["look_up"], 3 * 120 * 1500)
        self.assertEqual(profile.calls["sort_words"], 2 * 4000 - 1)
        self.assertEqual(sum(thread["total"] for thread in report["threads"]), report["total"])
        figures = [suggest["durations"][key] for key in ("min", "median", "p90", "p99", "max")]
        self.assertEqual(figures, sorted(figures))
        paths = [[report["functions"][step]["symbol"] for step in call["path"]]
                 for call in report["slow_calls"]]
        self.assertIn(["run_helper", "check_pages"], [path[-2:] for path in paths])

        parts = "tree,bottom-up,hot-path,slow-calls,processes,threads,modules,skipped"
        text = self.text("report", "--show", parts, "--function", "suggest", "run.ticktree")
        for pattern in (r"Hot path\n(.+\n)+.* look_up\n", r"check_pages ← run_helper",
                        r"Threads\n(.+\n)+.* helper\n", r"Modules\n(.+\n)+.*hooks.*ticktree-demo",
                        r"Processes\n.+\n.*100\.0%.*ticktree-demo",
                        r"Call sites\n(.+\n)+.*demo\.c:\d+ +suggest → edit_distance"):
            self.assertRegex(text, pattern)
        helpers = self.report("--thread", "helper", "run.ticktree")
        self.assertEqual(helpers.calls["look_up"], 2 * 120 * 1500)


if __name__ == "__main__":
    runner.main()
