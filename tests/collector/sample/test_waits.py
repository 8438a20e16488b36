"""What real programs waited for, and who held their locks."""

import gzip
import re
import shutil
import unittest

import runner
from harness import TESTS
from test_sampling import MILLISECOND, Sampled

PROGRAMS = TESTS / "collector/sample/programs"


def names(path):
    return [step["name"].split("(")[0] for step in path]


def call_site(source):
    lines = (PROGRAMS / source).read_text().splitlines()
    return 1 + next(i for i, line in enumerate(lines) if "The call site." in line)


class Waits(Sampled):
    def play(self, *command, method="auto"):
        self.execute(*self.command("record", "--", *command, method=method))
        self.waits = self.report("run.ticktree").report["waits"]

    def wait_in(self, function, waits=None):
        """The longest wait whose path ends in a call that `function` made."""
        found = [wait for wait in waits or self.waits if function in names(wait["path"][-2:])]
        self.assertTrue(found, f"no wait in {function}")
        return max(found, key=lambda wait: wait["time"])

    def text(self, *options):
        return self.ticktree("report", *options, "run.ticktree").stdout.decode()

    def test_each_kind_of_wait_is_told_and_named(self):
        self.play(self.build("waiting"), "kinds")
        folder = re.escape(str(self.folder.resolve()))
        for function, kind, target, idle in [
            ("naps", "sleep", None, False),
            ("reads_pipe", "pipe", r"fd \d+", False),
            ("reads_fifo", "pipe", folder + "/secret.fifo", False),
            ("reads_tcp", "socket", r"tcp 127\.0\.0\.1:\d+", False),
            ("reads_unix", "socket", "unix secret.socket", False),
            ("serves", "socket", r"tcp 127\.0\.0\.1:\d+ \(listening\)", True),
            ("locks_file", "lock", folder + "/secret.lock", False),
            ("joins", "thread", None, True),
        ]:
            with self.subTest(function):
                wait = self.wait_in(function)
                self.assertEqual((wait["kind"], wait["idle"]), (kind, idle))
                self.assertRegex(str(wait["target"]), f"^{target}$")
        self.assertEqual([wait["target"] for wait in self.waits
                          if wait["kind"] == "child" and "waitpid" in names(wait["path"])],
                         ["waiting"])
        naps = self.wait_in("naps")  # Four of 20 ms, and one of 120 ms.
        self.assertIn(naps["count"], range(3, 7))
        self.assertGreater(naps["longest"], 100 * MILLISECOND)
        self.assertTrue(10 * MILLISECOND < naps["median"] < naps["longest"], naps)

        self.assertIn("secret.fifo", self.text("--show", "waits"))
        for name in "chrome", "speedscope", "pprof", "callgrind", "folded", "dot", "svg":
            self.ticktree("export", "-f", name, "-o", name, "run.ticktree")
            written = (self.folder / name).read_bytes()
            written = gzip.decompress(written) if written[:2] == b"\x1f\x8b" else written
            self.assertNotRegex(written, rb"secret|127\.0\.0\.1", name)

    def test_a_mutex_has_its_name_its_call_site_and_its_holder(self):
        program = self.build("waiting")
        for method in "auto", "sample":
            self.play(program, "mutex", method=method)
            wait = self.wait_in("wants_mutex")
            self.assertEqual([wait[key] for key in ("kind", "target", "held_in", "idle")],
                             ["lock", "big", "flush_log", False])
            # A moment's further block in the same call is seen by chance, and makes it an estimate.
            self.assertTrue(wait["count"] == 1 or wait["estimated"])
            self.assertEqual(wait["path"][-2]["line"], call_site("waiting.c"))
            pool = self.wait_in("pool_worker")
            self.assertEqual([pool[key] for key in ("kind", "target", "threads", "idle")],
                             ["condition", "jobs", 3, True])
        self.assertRegex(self.text("--show", "waits"),
                         r"(?s)Lock: big.*held while running in flush_log.*no work.*jobs")
        focused = self.report("--focus", "wants_mutex", "run.ticktree").report["waits"]
        self.assertEqual([(wait["target"], wait["held_in"]) for wait in focused],
                         [("big", "flush_log")])

    def test_a_wait_in_code_that_was_just_loaded_has_its_whole_path(self):
        library = self.build("plug-in", "-shared", "-fPIC", name="libnap.so")
        self.play(self.build("plug-in"), library, method="sample")
        self.assertEqual(names(self.wait_in("naps_in_plug_in")["path"])[:2],
                         ["main", "naps_in_plug_in"])

    def test_a_read_write_lock_shows_its_writer_and_no_reader(self):
        self.play(self.build("waiting"), "rwlock")
        reading, writing = self.wait_in("wants_to_read"), self.wait_in("wants_to_write")
        self.assertEqual((reading["target"], reading["held_in"]), ("table", "writer"))
        self.assertEqual(reading["holders"][0]["kind"], "sleep")
        self.assertEqual((writing["target"], writing["holders"]), ("table", []))
        self.assertIn("readers had the lock", self.text("--show", "waits"))

    def test_a_lock_that_is_held_briefly_is_not_blamed_on_code_outside_it(self):
        self.play(self.build("waiting"), "brief")
        wait = self.wait_in("take_turns")
        self.assertEqual(wait["target"], "big")
        blamed = sum(holder["time"] for holder in wait["holders"]
                     if "outside" in names(holder["path"]))
        self.assertLess(blamed, wait["time"] / 20)

    def test_a_standard_mutex_is_shown_at_the_programs_own_line(self):
        self.play(self.compile(PROGRAMS / "waiting.cpp", "-pthread"))
        wait = self.wait_in("look_up")
        self.assertEqual((wait["target"], wait["held_in"]), ("store::guard", "compact()"))
        self.assertEqual(wait["path"][-2]["line"], call_site("waiting.cpp"))

    @unittest.skipUnless(shutil.which("rustc"), "needs rustc")
    def test_a_rust_mutex_is_named_and_has_no_holder(self):
        self.execute("rustc", "-O", "-g", PROGRAMS / "waiting.rs")
        self.play("./waiting")
        wait = self.wait_in("waiting::deposit")
        self.assertEqual((wait["kind"], wait["target"]), ("lock", "waiting::LEDGER"))
        self.assertIn("holder unknown", self.text("--show", "waits"))


class WaitsWithoutPerf(Waits):
    source = "ptrace"
    # These differ from the others only in their symbols.
    test_a_standard_mutex_is_shown_at_the_programs_own_line = None
    test_a_rust_mutex_is_named_and_has_no_holder = None


if __name__ == "__main__":
    runner.main()
