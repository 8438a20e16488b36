"""Attaching to a process that cannot load the runtime: static, musl, Go, or in a container."""

import os
import shutil
from pathlib import Path

import machine
import runner
from harness import BUILD, TESTS
from test_attach import NOBODY, AttachCase


class Freestanding(AttachCase):
    def test_busy_static_threads_keep_their_registers_signals_and_heap(self):
        self.survives(self.start("busy.c", "-static"))

    def test_threads_within_patched_bytes_go_on(self):
        self.survives(self.start("displaced.c", "-static"))

    def test_system_calls_go_on(self):
        self.survives(self.start("waiting.c", "-static-pie"), 2)

    def test_musl(self):
        for flags in [], ["-static"]:
            with self.subTest(flags):
                self.survives(self.run_subject(self.compile(
                    "collector/attach/programs/frames.c", "-D_GNU_SOURCE", *flags,
                    compiler="musl-gcc", name=f"musl{len(flags)}")), 2)

    def test_go(self):
        self.execute("go", "build", "-o", "stress",
                     TESTS / "collector/freestanding/programs/stress.go",
                     env=os.environ | {"GOCACHE": str(BUILD / "go-cache"), "CGO_ENABLED": "0"})
        subject = self.run_subject(self.folder / "stress", "serve")
        for _ in range(3):
            attach = self.begin(subject).ready()
            subject.ask("..")
            self.assertEqual(self.finish(attach).calls["main.handle"], 2000)
            self.assert_restored(subject)
        self.assertEqual(subject.end(), 0)

    def test_attaching_again_takes_no_more_memory(self):
        subject = self.start("frames.c", "-static")
        self.cycle(subject)
        before = subject.kibibytes("VmSize")
        self.cycle(subject)
        self.assertEqual(subject.kibibytes("VmSize"), before)

    def test_the_next_attach_removes_the_patches_of_a_ticktree_that_was_killed(self):
        subject = self.start("busy.c", "-static")
        self.begin(subject).ready().kill()
        subject.ask()
        self.survives(subject, 1)

    def test_a_second_ticktree_does_not_disturb_the_first(self):
        subject = self.start("frames.c", "-static")
        attach = self.begin(subject).ready()
        second = self.ticktree("attach", "--method", "patch", subject.pid, status=2)
        self.assertIn(b"Another Ticktree", second.stderr)
        subject.ask()
        self.assertEqual(self.finish(attach).calls["handle"], 1000)


class Containers(AttachCase):
    def contained(self, source, *namespaces, **user):
        """Runs a program in a root folder of its own, at a path where this one has another."""
        machine.require("user namespaces")
        root, program = self.folder / "root", self.build(source)
        words = self.execute("ldd", program).stdout.decode().split()
        for path, inside in (program, "/usr/bin/env"), *((w, w) for w in words if w[0] == "/"):
            (root / inside[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, root / inside[1:])
        script = 'mount --bind "$0" "$0" && cd "$0" && exec /sbin/chroot . /usr/bin/env'
        subject = self.run_subject("unshare", "--map-root-user", "--mount", "--pid", "--kill-child",
                                   *namespaces, "sh", "-c", script, root, **user)
        subject.pid = int(Path(f"/proc/{subject.pid}/task/{subject.pid}/children").read_text())
        return subject

    def assert_counted(self, subject, **options):
        for _ in range(2):
            attach = self.begin(subject, **options).ready()
            subject.ask("..")
            profile = self.finish(attach)
            self.assertEqual(profile.edges["serve_one", "handle"], 2000, profile.report["warnings"])
            self.assertNotRegex(" ".join(profile.report["warnings"]), "replaced|not counted")
            self.assertEqual([row["pid"] for row in profile.report["processes"]], [subject.pid])
            self.assertFalse(subject.has_shared_memory())
        self.assertEqual(subject.end(), 0)
        return profile

    def test_its_own_files_pids_and_shared_memory(self):
        machine.require("root")
        profile = self.assert_counted(self.contained("busy.c", "--ipc"))
        self.assertGreater(profile.tree["churn"], 0)
        self.assertGreater(profile.calls["churn"], 0)

    def test_an_ordinary_user_s_container(self):
        user = NOBODY if os.geteuid() == 0 else {}
        ticktree = self.copy_for_everyone()
        self.assert_counted(self.contained("frames.c", **user), ticktree=ticktree, **user)

    def test_only_root_shares_memory_with_another_ipc_namespace(self):
        user = NOBODY if os.geteuid() == 0 else {}
        ticktree = self.copy_for_everyone()
        subject = self.contained("frames.c", "--ipc", **user)
        report = self.finish(self.begin(subject, ticktree=ticktree, **user).ready()).report
        self.assertRegex(" ".join(report["warnings"]), "is sampled.*IPC namespace.*root")


if __name__ == "__main__":
    runner.main()
