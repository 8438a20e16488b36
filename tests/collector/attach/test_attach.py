"""Attaching counts exactly, never harms the program, and leaves its code as it was."""

import os
import shutil
import signal
import time
import unittest
from pathlib import Path

import machine
import runner
from harness import BUILD, BUILDS, TICKTREE, Case
from subject import PATIENCE, Attach, Subject, await_text

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
BOTH = "plain", "hooks"


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def await_state(pid, state):
    deadline = time.monotonic() + PATIENCE
    while state_of(pid) != state:
        assert time.monotonic() < deadline, f"the state stays {state_of(pid)}"
        time.sleep(0.002)


class AttachCase(Case):
    def build(self, source, *flags, build="plain"):
        return self.compile(f"collector/attach/programs/{source}", "-D_GNU_SOURCE", "-pthread",
                            *flags, *BUILDS[build], name=f"{Path(source).stem}-{build}")

    def run_subject(self, *command, **options):
        subject = Subject(*command, **options)
        self.addCleanup(subject.kill)
        return subject

    def start(self, source, *flags, build="plain"):
        return self.run_subject(self.build(source, *flags, build=build))

    def begin(self, subject, *arguments, ticktree=TICKTREE, **options):
        attach = Attach(ticktree, subject.pid, self.folder / "a.ticktree", *arguments, **options)
        self.addCleanup(attach.kill)
        return attach

    def finish(self, attach):
        attach.detach()
        return self.report("a.ticktree")

    def cycle(self, subject, commands="..", *arguments, **options):
        """Attaches for these commands, checks that nothing is left, and returns the profile."""
        attach = self.begin(subject, *arguments, **options).ready()
        subject.ask(commands)
        profile = self.finish(attach)
        self.assertEqual(profile.calls["handle"], 1000 * len(commands), profile.report["warnings"])
        self.assert_restored(subject)
        return profile

    def assert_restored(self, subject, pid=None):
        self.assertEqual(subject.changed_code(pid), set())
        self.assertFalse(subject.has_shared_memory(pid))

    def survives(self, subject, cycles=3):
        for _ in range(cycles):
            self.cycle(subject)
        self.assertEqual(subject.end(), 0)

    def copy_for_everyone(self):
        """Returns a copy of the built command that another user can run."""
        self.folder.chmod(0o777)
        for part in "app/ticktree", "collector/**/*.so":
            for path in BUILD.glob(part):
                copy = self.folder / "build" / path.relative_to(BUILD)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy)
        (self.folder / "build/meson-private").mkdir()
        return self.folder / "build/app/ticktree"


class Counting(AttachCase):
    def test_each_kind_of_build_is_counted_and_restored(self):
        for build in BUILDS:
            with self.subTest(build):
                subject = self.run_subject(self.build("frames.c", build=build), cwd=self.folder)
                attach = self.begin(subject).ready()
                self.assertIn(f"frames-{build}", subject.changed_code())
                subject.ask("...")
                profile = self.finish(attach)
                self.assertEqual(profile.edges["serve_one", "handle"], 3000)
                self.assertEqual(profile.calls["write"], 3)
                self.assertEqual("gmon.out" in " ".join(profile.report["warnings"]), build == "pg")
                self.assert_restored(subject)
                self.survives(subject, 1)

    def test_open_frames_are_callers_and_end_when_they_return(self):
        for build in BOTH:
            with self.subTest(build):
                subject = self.start("frames.c", build=build)
                await_state(subject.pid, "S")
                profile = self.cycle(subject, ".r.")
                for pair in ("main", "outer"), ("outer", "inner"), ("idle", "pause"):
                    self.assertIn(pair, profile.edges)
                    self.assertEqual(profile.edges[pair], 0)
                    self.assertGreater(profile.tree[pair[1]], 0)
                self.assertEqual(profile.edges["inner", "serve_one"], 1)
                self.assertEqual(profile.edges["main", "later"], 1)
                self.assertEqual(subject.end(), 0)

    def test_open_frames_appear_again_behind_their_stubs(self):
        subject = self.start("frames.c")
        self.cycle(subject)
        profile = self.cycle(subject, ".r")
        self.assertIn(("outer", "inner"), profile.edges)
        self.assertEqual(profile.edges["main", "later"], 1)

    def test_libraries_loaded_meanwhile_are_counted_and_restored(self):
        for build in BOTH:
            with self.subTest(build):
                plugin = self.build("plugin.c", "-shared", "-fPIC", build=build)
                subject = self.run_subject(self.build("loading.c", "-rdynamic", build=build),
                                           plugin)
                self.assertEqual(self.cycle(subject, "lwulw").calls["plugin_step"], 400)
                subject.ask("w")
                self.assertEqual(self.cycle(subject, "wu").calls["plugin_step"], 200)
                self.assertEqual(subject.end(), 0)

    def test_forked_children_are_counted_and_restored(self):
        for build in BOTH:
            with self.subTest(build):
                subject = self.start("frames.c", build=build)
                self.cycle(subject, ".f.")
                child = int(Path(f"/proc/{subject.pid}/task/{subject.pid}/children").read_text())
                self.assert_restored(subject, child)
                subject.pid = child
                self.survives(subject, 1)

    def test_other_options_serve_the_next_attach(self):
        subject = self.start("frames.c")
        self.assertNotIn("write", self.cycle(subject, ".", "--no-library-calls").calls)
        self.assertEqual(self.cycle(subject, ".", "--include-module", "libc.so*").calls["handle"],
                         1000)
        self.survives(subject, 1)

    def test_the_profile_is_saved_when_the_program_ends(self):
        subject = self.start("frames.c")
        attach = self.begin(subject).ready()
        subject.ask()
        self.assertEqual(subject.end(), 0)
        attach.wait()
        self.assertEqual(self.report("a.ticktree").calls["handle"], 1000)

    def test_exec_ends_the_recording_with_a_warning(self):
        subject = self.start("frames.c")
        attach = self.begin(subject).ready()
        subject.ask("x")
        attach.wait()
        profile = self.report("a.ticktree")
        self.assertEqual(profile.calls["handle"], 1000)
        self.assertIn("started another program", " ".join(profile.report["warnings"]))
        subject.ask()

    def test_attaching_again_takes_no_more_memory(self):
        subject = self.start("frames.c")
        sizes = []
        for _ in range(5):
            self.cycle(subject)
            sizes.append((subject.kibibytes("VmSize"), len(subject.mappings())))
        self.assertEqual(sizes[1], sizes[-1])


class OrdinaryUser(AttachCase):
    def setUp(self):
        super().setUp()
        self.user = NOBODY if os.geteuid() == 0 else {}
        self.copy = self.copy_for_everyone()

    def launch(self, *command, method="auto", commands=b"."):
        self.execute(self.copy, "record", "-o", "u.ticktree", "--method", method, *command,
                     input=commands, **self.user)
        profile = self.report("u.ticktree")
        return profile, " ".join(profile.report["warnings"])

    def test_launching_counts_and_samples(self):
        program = self.build("guarded.c")
        profile, warnings = self.launch(program)
        self.assertEqual((profile.calls["handle"], warnings), (1000, ""))
        profile, _ = self.launch("--rate", "5000", program, method="sample", commands=b"." * 60000)
        self.assertGreater(profile.tree["serve_one"], 0)

    def test_a_program_that_cannot_be_read_says_so(self):
        program = self.build("guarded.c")
        program.chmod(0o111)
        self.assertRegex(self.launch(program)[1], "^Ticktree may not look.*as root.$")
        self.assertIn("you cannot read", self.launch(program, method="sample")[1])

    def test_a_plugin_of_a_process_that_forbids_tracing_is_not_missed_silently(self):
        plugin = self.compile("collector/sample/programs/plugin.c", "-shared", "-fPIC",
                              "-DNAME=work")
        profile, warnings = self.launch(self.build("guarded.c"), "private", plugin)
        self.assertEqual(profile.calls["handle"], 1000)
        self.assertIn("was not patched", warnings)

    def test_refusals_to_sample_name_their_cause(self):
        def refusal(subject):
            return self.execute(self.copy, "attach", "--method", "sample", subject.pid, status=2,
                                **self.user).stderr

        program = self.build("guarded.c")
        subject = self.run_subject(program, "private", **self.user)
        self.assertIn(b"asked not to be traced", refusal(subject))
        subject.process.stdin.close()
        os.waitid(os.P_PID, subject.pid, os.WEXITED | os.WNOWAIT)
        self.assertIn(b"It has ended.", refusal(subject))
        if self.user:
            self.assertIn(b"another user", refusal(self.run_subject(program)))

    def test_attaching_keeps_the_memory_private(self):
        subject = self.run_subject(self.build("frames.c"), **self.user)
        for options in self.user, {}:
            attach = self.begin(subject, ticktree=self.copy, **options).ready()
            subject.ask()
            rows = [line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines()]
            made = {(row[2][-3:], int(row[7])) for row in rows if row[4] == str(attach.process.pid)}
            self.assertEqual(made, {("600", self.user.get("user", os.geteuid()))})
            self.assertEqual(self.finish(attach).calls["handle"], 1000)


class Harmless(AttachCase):
    def test_busy_threads_keep_their_registers_signals_and_heap(self):
        for build in BOTH:
            with self.subTest(build):
                self.survives(self.start("busy.c", build=build))

    def test_a_thread_that_holds_the_allocator_s_lock_is_not_used(self):
        for flags in [], ["-DOWN_MALLOC"], ["-DOWN_MALLOC", "-s", "-rdynamic"]:
            for _ in range(2):
                with self.subTest(flags):
                    self.survives(self.start("allocating.c", *flags), 1)

    def test_it_waits_for_the_loader_s_lock(self):
        plugin = self.build("plugin.c", "-shared", "-fPIC")
        subject = self.run_subject(self.build("loading.c", "-rdynamic"), plugin)
        subject.ask("h")
        attach = self.begin(subject)
        # The first thread would not answer if it had been sent to wait for the lock.
        for _ in range(20):
            time.sleep(0.02)
            subject.ask()
        subject.ask("r")
        attach.ready()
        subject.ask("w")
        self.assertEqual(self.finish(attach).calls["plugin_step"], 200)

    def test_a_thread_may_load_and_unload_all_the_time(self):
        plugin = self.build("plugin.c", "-shared", "-fPIC")
        subject = self.run_subject(self.build("loading.c", "-rdynamic"), plugin)
        subject.ask("c")
        for _ in range(3):
            attach = self.begin(subject).ready()
            subject.ask()
            self.assertEqual(self.finish(attach).calls["handle"], 1000)
            self.assertFalse(subject.has_shared_memory())
        self.assertEqual(subject.end(), 0)

    def test_system_calls_go_on(self):
        self.survives(self.start("waiting.c"))

    def test_threads_within_patched_bytes_go_on(self):
        subject = self.start("displaced.c")
        for _ in range(3):
            self.assertEqual(self.cycle(subject).calls["bare_read"], 4)
            subject.ask()
        self.survives(subject, 2)

    def test_an_exception_on_its_way_is_still_caught(self):
        subject = self.start("throwing.cpp")
        self.assertEqual(self.cycle(subject, "tt").edges["_ZL9catch_allv", "_ZL7betweenv"], 2)
        self.assertEqual(subject.end(), 0)

    def test_so_is_one_whose_catcher_has_no_exception_table(self):
        subject = self.start("foreign.c", "-fexceptions")
        self.assertEqual(self.cycle(subject, "tt").edges["catch_all", "guarded"], 2)
        self.assertEqual(subject.end(), 0)

    def test_a_process_can_be_sampled_through_the_stubs_that_are_left(self):
        subject = self.start("frames.c")
        self.cycle(subject, ".")
        attach = self.begin(subject, "--method", "sample", "--rate", "5000").ready()
        for _ in range(5000):
            subject.ask()
        profile = self.finish(attach)
        self.assertGreater(profile.tree["serve_one"], 0)
        self.assertGreater(profile.tree["main"], 0.9 * profile.tree["serve_one"])

    def test_a_stopped_process_stays_stopped(self):
        subject = self.start("frames.c")
        subject.process.send_signal(signal.SIGSTOP)
        await_state(subject.pid, "T")
        self.finish(self.begin(subject).ready())
        await_state(subject.pid, "T")
        self.assert_restored(subject)
        subject.process.send_signal(signal.SIGCONT)
        self.survives(subject, 1)


class Moved(AttachCase):
    """The thread is stopped on an instruction that patching moves. See programs/stepping.c."""

    PROLOGUE, RETURN, WHOLE_FUNCTION = [1, 2, 4], [56, 58, 59, 60], [64, 66, 68]
    UNMOVED = [0, 6, 54]
    IN_HANDLER = 128

    def setUp(self):
        super().setUp()
        self.subject = self.start("stepping.c")
        # The idle thread is the one that loads the runtime, so it must have come to rest.
        for thread in os.listdir(f"/proc/{self.subject.pid}/task"):
            await_state(thread, "S")

    def pc(self):
        return int(Path(f"/proc/{self.subject.pid}/syscall").read_text().split()[-1], 16)

    def stop_at(self, command):
        self.subject.process.stdin.write(bytes([command]))
        await_state(self.subject.pid, "T")

    def go_on(self, command):
        self.subject.process.send_signal(signal.SIGCONT)
        await_text(self.subject.process.stdout, bytes([command]))

    def go_on_while_attached(self, attach, command):
        self.go_on(command)
        self.subject.ask()
        profile = self.finish(attach)
        place = command % self.IN_HANDLER
        self.assertEqual([profile.edges["call_both", name] for name in ("framed", "brief")],
                         [1 + (place == 0), 1 + (place <= 60)], command)
        self.assertEqual(profile.edges["serve_one", "handle"], 1000, command)

    def test_it_goes_on_from_the_copy(self):
        # Returns are patched only where every call is timed.
        for options, moved in (([], self.PROLOGUE + self.WHOLE_FUNCTION[:1]),
                               (["--time-every-call"],
                                self.PROLOGUE + self.RETURN + self.WHOLE_FUNCTION)):
            for place in self.PROLOGUE + self.RETURN + self.WHOLE_FUNCTION + self.UNMOVED:
                self.stop_at(place)
                before = self.pc()
                attach = self.begin(self.subject, *options).ready()
                await_state(self.subject.pid, "T")
                self.assertEqual(self.pc() != before, place in moved, (options, place))
                self.go_on_while_attached(attach, place)
        self.survives(self.subject, 1)

    def test_so_does_one_that_a_signal_interrupted_there(self):
        for place in self.PROLOGUE + self.RETURN + self.WHOLE_FUNCTION:
            self.stop_at(place + self.IN_HANDLER)
            self.go_on_while_attached(self.begin(self.subject).ready(), place + self.IN_HANDLER)
        self.survives(self.subject, 1)

    def test_the_copy_still_serves_after_detaching(self):
        for command in 2, 58, 60, 66, 59 + self.IN_HANDLER:
            self.stop_at(command)
            self.begin(self.subject).ready().detach()
            self.assert_restored(self.subject)
            self.go_on(command)
        self.survives(self.subject, 1)


class Killed(AttachCase):
    def setUp(self):
        super().setUp()
        self.killer = self.build("killer.c", "-shared", "-fPIC")

    def kill_at(self, subject, step, **variables):
        environment = {"LD_PRELOAD": self.killer, "KILL_AT": str(step),
                       "ASAN_OPTIONS": "verify_asan_link_order=0"}
        result = self.ticktree("attach", "-o", "k.ticktree", "--duration", "0.001", subject.pid,
                               env=os.environ | environment | variables, status=None)
        self.assertIn(result.returncode, (0, 128 + signal.SIGKILL), result.stderr)
        subject.ask()
        return result.stdout

    def test_the_program_survives_a_kill_at_any_step(self):
        moments = int(os.environ.get("TICKTREE_KILL_MOMENTS", "8"))
        for source, build in ("busy.c", "hooks"), ("displaced.c", "plain"), ("busy.c", "plain"):
            program = self.build(source, build=build)
            subject = self.run_subject(program)
            steps = int(self.kill_at(subject, 0))
            subject.kill()
            for step in range(steps, 0, -max(steps // moments, 1)):
                with self.subTest(source=source, build=build, step=step):
                    subject = self.run_subject(program)
                    self.kill_at(subject, step)
                    self.survives(subject, 1)

    def test_a_sleep_goes_on_after_a_kill_while_its_thread_waits_for_an_answer(self):
        subject = self.start("waiting.c")
        for thread in os.listdir(f"/proc/{subject.pid}/task"):
            await_state(thread, "S")
        self.assertEqual(self.kill_at(subject, 0, KILL_IN_QUESTION="1"), b"")
        self.survives(subject, 1)

    def test_the_next_attach_removes_the_patches_that_were_left(self):
        subject = self.start("waiting.c")
        self.begin(subject).ready().kill()
        subject.ask()
        self.assertIn("waiting-plain", subject.changed_code())
        self.survives(subject, 1)


class Refusals(AttachCase):
    def refusal(self, subject, ticktree=TICKTREE, **options):
        result = self.execute(ticktree, "attach", "--method", "patch", "-o", "r.ticktree",
                              subject.pid, status=2, **options)
        subject.ask()
        return result.stderr.decode()

    def unshared(self, *words):
        command = "unshare", "--map-root-user", *words
        machine.require("user namespaces")
        return command

    def test_a_traced_process_names_its_tracer(self):
        subject = self.run_subject(self.build("guarded.c"), "traced")
        self.assertRegex(self.refusal(subject), rf"already traced by .*{os.getpid()}.*Detach")

    def test_a_process_that_has_ended_says_so(self):
        subject = self.start("frames.c")
        subject.process.stdin.close()
        os.waitid(os.P_PID, subject.pid, os.WEXITED | os.WNOWAIT)
        self.assertIn(b"It has ended.", self.ticktree("attach", subject.pid, status=2).stderr)

    def test_a_second_ticktree_does_not_disturb_the_first(self):
        subject = self.start("frames.c")
        attach = self.begin(subject).ready()
        self.assertIn("Another Ticktree", self.refusal(subject))
        self.assertEqual(self.finish(attach).calls["handle"], 1000)
        self.assert_restored(subject)

    def test_a_linked_in_thread_sanitizer_is_not_provoked(self):
        subject = self.start("guarded.c", "-fsanitize=thread", "-static-libtsan")
        self.assertIn("ThreadSanitizer", self.refusal(subject))

    def test_a_seccomp_filter_is_not_provoked(self):
        subject = self.run_subject(self.build("guarded.c"), "filtered")
        self.assertIn("seccomp filter", self.refusal(subject))

    def test_a_filter_that_allows_attaching_is_obeyed(self):
        machine.require("root", "no seccomp filter")
        self.survives(self.run_subject(self.build("guarded.c"), "mildly-filtered"), 2)

    def test_a_filter_that_comes_later_is_not_provoked_by_detaching(self):
        subject = self.start("guarded.c")
        attach = self.begin(subject).ready()
        subject.ask("f.")
        attach.process.send_signal(signal.SIGINT)
        self.assertIn(b"seccomp filter", attach.process.communicate(timeout=PATIENCE)[1])
        self.assertEqual(self.report("a.ticktree").calls["handle"], 2000)
        subject.ask()
        self.assertEqual(subject.end(), 0)

    @unittest.skipUnless(machine.has("root"), "needs root")
    def test_another_user_s_process(self):
        said = self.refusal(self.start("guarded.c"), self.copy_for_everyone(), **NOBODY)
        self.assertRegex(said, "another user.*as root")

    def test_a_process_that_forbids_tracing(self):
        user = NOBODY if os.geteuid() == 0 else {}
        ticktree = self.copy_for_everyone()
        subject = self.run_subject(self.build("guarded.c"), "private", **user)
        self.assertIn("asked not to be traced", self.refusal(subject, ticktree, **user))

    def test_another_mount_namespace_has_durations_only_with_the_runtime(self):
        program, command = self.build("guarded.c"), self.unshared("--mount")
        self.cycle(self.run_subject(*command, program), "..", "--time-every-call")
        hidden = self.run_subject(*command, "sh", "-c", 'mount -t tmpfs none "$0" && exec "$1"',
                                  BUILD / "collector", program)
        self.cycle(hidden)
        report = self.finish(self.begin(hidden, "--time-every-call").ready()).report
        self.assertRegex(" ".join(report["warnings"]), "is sampled.*container")

    def test_a_32_bit_program(self):
        machine.require("32-bit programs")
        program = self.compile("collector/attach/programs/narrow.S", "-m32", "-nostdlib", "-static")
        subject = self.run_subject(program)
        self.assertRegex(self.refusal(subject), "32-bit.*-m32")

    def test_hooks_are_not_asked_of_a_plain_build(self):
        result = self.ticktree("attach", "--method", "hooks", self.start("guarded.c").pid, status=2)
        self.assertIn(b"-finstrument-functions", result.stderr)


if __name__ == "__main__":
    runner.main()
