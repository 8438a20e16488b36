"""An output destroys no other file, and gives away no program's arguments."""

import gzip
import json
import os
import shutil
import stat

import runner
from fixtures import CommandCase, flat, trace_log

SOURCE = b"int main;\n"


class OutputCase(CommandCase):
    def put(self, name, data):
        (self.folder / name).write_bytes(data)
        return name

    def get(self, name):
        return (self.folder / name).read_bytes()

    def session(self, name, time):
        """A session whose total tells it from others."""
        return self.put(name, self.ticktree("merge", "-o", "-", "-",
                                            input=trace_log(flat(f=time))).stdout)

    def total(self, name):
        return self.report(name).report["total"]

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def assert_spared(self, phrase, *arguments, **options):
        before = self.files()
        self.assertIn(phrase, self.refusal(*arguments, **options))
        self.assertEqual(self.files(), before)

    def said(self, *arguments, **options):
        return self.ticktree(*arguments, **options).stderr.decode()


class Export(OutputCase):
    def test_spares_a_session_under_any_name(self):
        self.session("s", 1)
        self.put("packed", gzip.compress(self.get("s")))
        self.put("cut", self.get("s")[:20])
        (self.folder / "link").symlink_to("s")
        self.log("a.log")
        for form, output in [("folded", "s"), ("trace-log", "packed"), ("pprof", "cut"),
                             ("symbol-order", "link")]:
            self.assert_spared("is a session", "export", "-f", form, "-o", output, "a.log")

    def test_spares_its_inputs_under_any_name(self):
        self.log("a"), self.log("b"), self.put("program", b"\x7fELF")
        (self.folder / "soft").symlink_to("b")
        os.link(self.folder / "b", self.folder / "hard")
        for form, output in [("svg", "./a"), ("callgrind", "soft"), ("ticktree", "hard"),
                             ("folded", "program")]:
            self.assert_spared("is an input", "export", "-f", form, "-o", output,
                               "--symbols", "program", "a", "b")
        with open(self.folder / "a", "rb") as log:
            self.assert_spared("is an input", "export", "-f", "dot", "-o", "a", "-", stdin=log)

    def test_keeps_what_it_rewrites_in_the_same_format_or_by_force(self):
        for name, options in [(self.session("s", 1), "-f ticktree --focus f"),
                              (self.log("a"), "-f trace-log --focus parse"),
                              (self.session("forced", 1), "-f folded --force")]:
            before = self.get(name)
            self.assertIn(f"“{name}.old”", self.said("export", *options.split(), "-o", name, name))
            self.assertEqual(self.get(f"{name}.old"), before)
            self.assertNotEqual(self.get(name), before)

    def test_replaces_an_earlier_export(self):
        for time in 1, 2:
            self.ticktree("export", "-f", "folded", "-o", "out", self.session("s", time))
        self.assertEqual(self.files().keys(), {"s", "out"})
        self.assertEqual(self.get("out"), b"f 2\n")


class Save(OutputCase):
    def test_spares_a_file_that_is_no_profile(self):
        self.log("a")
        self.put("main.c", SOURCE), self.put("ages", b"ann 30\nbob 41\n")
        self.put("notes.log", gzip.compress(b"Dear diary\n"))
        (self.folder / "link").symlink_to("main.c")
        sleeper = self.start("600", program="sleep")
        for output in "main.c", "ages", "notes.log", "link":
            self.assert_spared("--force", "record", "-o", output, "touch", "ran", status=125)
            self.assert_spared("is not a profile", "merge", "-o", output, "a")
            self.assert_spared("is not a profile", "attach", "-o", output, sleeper.pid)

    def test_spares_a_file_that_appears_during_the_run_and_rescues_the_recording(self):
        said = self.said("record", "-o", "out", "sh", "-c", "echo result >out", status=125,
                         env=os.environ | {"TMPDIR": str(self.folder)})
        self.assertIn("is not a profile", said)
        self.assertEqual(self.get("out"), b"result\n")
        [rescued] = self.folder.glob("rescued-*")
        self.assertIn("echo result", self.report(rescued).report["info"]["title"])

    def test_replaces_an_empty_file_and_by_force_any_other(self):
        self.ticktree("merge", "-o", self.put("empty", b""), self.session("s", 7))
        self.ticktree("merge", "--force", "-o", self.put("main.c", SOURCE), "s")
        self.ticktree("record", "--force", "-o", self.put("other.c", SOURCE), "true")
        self.assertEqual([self.total("empty"), self.total("main.c")], [7, 7])
        self.assertEqual(self.report("other.c").report["info"]["title"], "true")
        self.assertEqual(self.files().keys(), {"empty", "main.c", "other.c", "s"})

    def test_keeps_the_profile_that_it_replaces(self):
        runs = [self.session(f"r{time}", time) for time in (1, 2, 4)]
        self.assertIn("“r1.old”", self.said("merge", "-o", *runs))
        self.assertEqual([self.total("r1"), self.total("r1.old")], [6, 1])
        self.assertIn("“r1.old”", self.said("record", "-o", "r1", "true"))
        self.assertEqual(self.total("r1.old"), 6)
        self.ticktree("merge", "-o", self.log("a.log", flat(f=9)), "r2")
        self.assertEqual([self.total("a.log"), self.total("a.log.old")], [2, 9])

    def test_keeps_it_beside_the_file_that_a_link_names(self):
        (self.folder / "store").mkdir()
        (self.folder / "link").symlink_to(self.session("store/s", 1))
        self.assertIn("store/s.old", self.said("merge", "-o", "link", self.session("new", 2)))
        self.assertEqual([self.total("store/s"), self.total("store/s.old")], [2, 1])

    def test_spares_another_file_with_the_backups_name(self):
        self.session("s", 1), self.put("s.old", SOURCE)
        self.assert_spared("“s.old”", "record", "-o", "s", "touch", "ran", status=125)
        self.ticktree("merge", "--force", "-o", "s", self.session("new", 2))
        self.assertEqual([self.total("s"), self.total("s.old")], [2, 1])
        (self.folder / "new.old").mkdir()
        self.assert_spared("directory", "record", "--force", "-o", "new", "true", status=125)

    def test_a_failure_leaves_the_profile_and_its_backup(self):
        self.session("s", 1), self.session("s.old", 2), self.put("main.c", SOURCE)
        self.assert_spared("absent", "record", "-o", "s", "./absent", status=127)
        self.assert_spared("main.c", "merge", "-o", "s", "main.c")

    def test_adding_and_streams_make_no_backup(self):
        self.ticktree("merge", "--append", "-o", self.session("s", 1), self.session("new", 2))
        self.ticktree("merge", "-o", "/dev/null", "s")
        with open(self.folder / "redirected", "wb", buffering=0) as file:
            file.write(SOURCE)
            self.assertEqual(self.start("merge", "-o", "/dev/stdout", "s", stdout=file).wait(), 0)
        self.assertEqual(self.total(self.put("s", self.get("redirected")[len(SOURCE):])), 3)
        os.mkfifo(self.folder / "pipe")
        writer = self.start("merge", "-o", "pipe", "s")
        self.assertEqual([self.total("pipe"), writer.wait()], [3, 0])
        self.assertEqual(self.files().keys(), {"s", "new", "redirected"})


class Arguments(OutputCase):
    NAMING = "svg", "dot", "chrome", "speedscope", "callgrind"

    def exported(self, form, *arguments):
        data = self.ticktree("export", "-f", form, *arguments).stdout
        return (gzip.decompress(data) if form == "pprof" else data).decode(errors="replace")

    def test_only_its_owner_may_read_a_session(self):
        (self.folder / self.session("replaced", 1)).chmod(0o666)
        (self.folder / self.put("touched", b"")).chmod(0o666)
        self.log("a")
        for arguments, mode in [
            ("record -o new true", 0o600), ("record -o replaced true", 0o600),
            ("record -o touched true", 0o600), ("record -o appended --append true", 0o600),
            ("merge -o sum a", 0o600), ("export -o copy -f ticktree a", 0o600),
            ("export -o picture -f svg a", 0o644), ("merge -o sum.log --append a", 0o644),
        ]:
            self.ticktree(*arguments.split(), umask=0o022)
            status = (self.folder / arguments.split()[2]).stat()
            self.assertEqual(stat.S_IMODE(status.st_mode), mode, arguments)
        with open(self.folder / "redirected", "wb") as file:
            os.fchmod(file.fileno(), 0o644)
            self.assertEqual(self.start("merge", "-o", "-", "a", stdout=file).wait(), 0)
            self.assertEqual(stat.S_IMODE(os.fstat(file.fileno()).st_mode), 0o600)

    def test_exports_name_programs_without_them_unless_asked(self):
        shutil.copy(shutil.which("sh"), self.folder / "my sh")
        self.record("./my sh", "-c", "env SECRET=CHILD sleep 0.05; :", "a · SECRET")
        for form in *self.NAMING, "pprof", "folded", "trace-log":
            text = self.exported(form, "run.ticktree")
            self.assertNotIn("SECRET", text, form)
            if form in self.NAMING:
                self.assertIn("./my sh", text, form)
                self.assertIn("SECRET", self.exported(form, "--with-arguments", "run.ticktree"))
        events = json.loads(self.exported("chrome", "run.ticktree"))["traceEvents"]
        self.assertIn("sleep", [e["args"]["name"] for e in events if e["name"] == "process_name"])
        self.assertIn("arguments are left out", self.said("export", "-f", "svg", "run.ticktree"))

    def test_a_sum_and_a_part_still_say_what_they_are(self):
        self.ticktree("record", "-o", "a", "sleep", "0.001")
        self.ticktree("record", "-o", "b", "sleep", "0.002")
        self.ticktree("export", "-f", "ticktree", "-o", "part", "--process", "sleep 0.001", "a")
        self.assertIn("cmd: sleep, …\n", self.exported("callgrind", "a", "b"))
        self.assertIn("cmd: sleep · Process sleep\n", self.exported("callgrind", "part"))

    def test_an_imported_command_loses_them_and_a_files_name_stays_whole(self):
        self.put("my run", b"cmd:  ./app --key=SECRET\nevents: Ir\nfn=main\n1 5\n")
        self.assertIn("cmd: ./app\n", self.exported("callgrind", "my run"))
        self.assertIn("cmd: my log\n", self.exported("callgrind", self.log("my log")))


if __name__ == "__main__":
    runner.main()
