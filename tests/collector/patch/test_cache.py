"""Plans come from a private, checked cache, and a large module's patched code is mapped from it."""

import os
import re
import resource
import shutil
import stat
import subprocess

import runner
from harness import TICKTREE, Case

LARGE = 2300000  # Bytes of code.


class Cache(Case):
    def setUp(self):
        super().setUp()
        self.plans = self.folder / "cache/ticktree/plans"
        self.environment = os.environ | {"XDG_CACHE_HOME": str(self.folder / "cache"),
                                         "G_MESSAGES_DEBUG": "all"}

    def build(self, *flags, calls=10, size=LARGE, name="large", compiler="gcc"):
        return self.compile("collector/patch/programs/large.c", f"-DCALLS={calls}",
                            f"-DSIZE={size}", *flags, name=name, compiler=compiler)

    def run_program(self, *command, calls=10, options=(), **keywords):
        """Checks the count, and returns all that was printed."""
        result = self.ticktree("record", "-o", "run.ticktree", *options, "--", *command,
                               env=self.environment, **keywords)
        self.assertEqual(self.report("run.ticktree").edges["middle", "leaf"], calls)
        return (result.stdout + result.stderr).decode()

    def assert_planned(self, said, planned=True):
        self.assertIn("/large: planning" if planned else "/large: its plan is in the cache", said)

    def test_a_second_run_maps_what_the_first_has_planned(self):
        for compiler, *flags in ["gcc"], ["gcc", "-no-pie"], ["musl-gcc", "-static"]:
            with self.subTest(flags):
                program = self.build(*flags, compiler=compiler)
                for planned in True, False:
                    said = self.run_program(program)
                    self.assert_planned(said, planned)
                    self.assertRegex(said, r"leaf is in .*\.ticktree-plan")
        self.assertEqual({stat.S_IMODE(path.stat().st_mode) for path in self.plans.iterdir()},
                         {0o600})
        self.assertEqual(stat.S_IMODE(self.plans.stat().st_mode), 0o700)

    def test_samples_in_mapped_code_keep_their_names_once_the_process_is_gone(self):
        # lld lets two segments with different biases share a page of the file.
        program = self.build("-fuse-ld=lld", calls=1000000)
        self.run_program("sh", "-c", f"for i in $(seq 60); do {program}; done", calls=60000000)
        profile = self.report("--event", "running", "run.ticktree")
        self.assertGreater(profile.tree["middle"], 0)
        self.assertEqual(profile.tree["before"] + profile.tree["after"], 0)

    def test_a_large_library_beside_a_program_with_more_counters(self):
        self.build("-shared", "-fPIC", "-Dmain=library_main", name="liblarge.so")
        for name, calls in ("few", 1), ("many", 3000):
            (self.folder / f"{name}.c").write_text(
                "int library_main(int, char **);\n__attribute__((noipa)) void own(void) {}\n"
                f"int main(void) {{ {'own();' * calls} return library_main(1, 0); }}")
            program = self.compile(self.folder / f"{name}.c", "-L.", "-llarge", "-Wl,-rpath,.")
            self.assertRegex(self.run_program(program), r"leaf is in .*\.ticktree-plan")
            self.assert_calls(self.report("run.ticktree"), own=calls)

    def test_a_program_that_looks_for_its_file_finds_it(self):
        said = self.run_program(self.build("-DLOOKS"))
        self.assertRegex(said, r"leaf is in .*/large\n")
        self.assertIn("stubs are in a file", said)

    def test_a_rebuild_with_the_same_build_id_size_and_time_is_planned_anew(self):
        for calls in 10, 11:
            program = self.build("-Wl,--build-id=0x1234", calls=calls)
            os.utime(program, (0, 0))
            self.assert_planned(self.run_program(program, calls=calls))

    def test_other_options_get_another_plan(self):
        program = self.build()
        self.run_program(program)
        self.assert_planned(self.run_program(program, calls=0, options=["--exclude", "leaf"]))

    def test_a_damaged_entry_is_never_applied(self):
        program = self.build()
        self.run_program(program)
        for damage in "flip", "cut", "empty":
            with self.subTest(damage):
                entry = max(self.plans.iterdir(), key=lambda path: path.stat().st_size)
                content = bytearray(entry.read_bytes())
                content[len(content) // 2] ^= 1
                entry.write_bytes({"flip": content, "cut": content[:9000], "empty": b""}[damage])
                self.assert_planned(self.run_program(program))
        self.assert_planned(self.run_program(program), False)

    def test_a_folder_that_others_can_write_is_not_used(self):
        program = self.build()
        self.run_program(program)
        self.plans.chmod(0o777)
        self.assert_planned(self.run_program(program))

    def test_a_limit_on_the_size_of_files_does_no_harm(self):
        self.run_program(self.build(), preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, [100000] * 2))

    def test_the_least_recently_used_entries_go(self):
        self.plans.mkdir(0o700, parents=True)
        for age in 1, 2, 3:
            with open(self.plans / f"{age}.ticktree-plan", "wb") as entry:
                entry.truncate(800 << 20)
            os.utime(entry.name, (1000 - age, 1000 - age))
        self.run_program(self.build(size=200000))
        self.assertEqual(sorted(path.name[0] for path in self.plans.glob("?.*")), ["1", "2"])

    def test_recordings_at_the_same_time_share_it(self):
        program = self.build()
        runs = [subprocess.Popen([TICKTREE, "record", "-o", f"{index}.ticktree", program],
                                 cwd=self.folder, env=self.environment, stdout=subprocess.DEVNULL,
                                 stderr=subprocess.DEVNULL) for index in range(4)]
        self.assertEqual([run.wait(120) for run in runs], [0] * 4)
        for index in range(4):
            self.assert_calls(self.report(f"{index}.ticktree"), leaf=10)
        self.assert_planned(self.run_program(program), False)

    def test_later_processes_of_a_small_program_map_its_stubs_and_keep_its_code(self):
        program = self.build("-DSITES", calls=1, size=1)
        said = self.run_program("sh", "-c", f"for i in $(seq 9); do {program}; done", calls=9)
        self.assertEqual(len(re.findall(r"leaf is in .*/large\n", said)), 9)
        self.assertEqual(said.count("stubs are in a file"), 6)

    def test_many_programs_that_each_run_often_leave_descriptors_and_segments_free(self):
        program = self.build("-DSITES", calls=1, size=150000)
        for number in range(300):
            shutil.copy(program, self.folder / f"copy{number}")
        said = self.run_program(
            "sh", "-c", "for p in copy*; do ./$p; ./$p; ./$p; ./$p; done; "
            "echo segments $(grep -c SYSV /proc/$PPID/maps)", calls=1200,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, [256] * 2))
        self.assertIn(int(re.search(r"segments (\d+)", said)[1]), range(1, 258))

    def test_the_slots_of_many_libraries_stay_close_together(self):
        library = self.build("-DSITES", "-shared", "-fPIC", size=1, name="library")
        copies = [shutil.copy(library, self.folder / f"lib{number}.so") for number in range(60)]
        program = self.compile("collector/counting/programs/tasks.c", "-pthread",
                               "-Wl,--no-as-needed", *copies)
        output = self.ticktree("record", "sh", "-c",
                               f"for i in $(seq 5); do {program} slots; done")
        self.assertEqual([int(calls) > 0 for calls in output.stdout.split()], [True] * 5)

    def test_more_processes_at_once_than_descriptors(self):
        program = self.build("-DNAPS", calls=1, size=1)
        for hard in 128, resource.getrlimit(resource.RLIMIT_NOFILE)[1]:
            said = self.run_program(
                "sh", "-c", f"ulimit -Sn; for i in $(seq 200); do {program} & done; wait",
                calls=200,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, [128, hard]))
            self.assertRegex(said, r"^128\n")

    def test_hundreds_of_processes_start_at_once(self):
        dynamic, static = self.build(calls=1), self.build("-static", calls=1, size=1, name="static")
        self.run_program("sh", "-c", f"for i in $(seq 125); do {dynamic} & {static} & done; wait",
                         calls=250)


if __name__ == "__main__":
    runner.main()
