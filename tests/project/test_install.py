"""The main job works from an installed tree, far from the checkout.

With TICKTREE_PREFIX set, this tests the installation there instead of making one.
"""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import machine
import runner
from harness import BUILD, BUILDS, Case

APP_ID = "org.ticktree.Ticktree"
# Waits for the title to name the file, which it does once the file has loaded. A window that
# died, as it does of a GTK critical, fails the wait or the kill.
OPEN_IN_WINDOW = """
"$1" "$2" &
timeout 60 xdotool search --sync --name "$2"
found=$?
kill $! && exit $found
"""


def install(scratch):
    """Installs the build and moves it to a prefix that it was not configured for."""
    subprocess.run(["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet",
                    "--destdir", scratch / "staged"], check=True)
    options = json.loads((BUILD / "meson-info" / "intro-buildoptions.json").read_text())
    [configured] = [option["value"] for option in options if option["name"] == "prefix"]
    prefix = (scratch / "staged" / configured.lstrip("/")).rename(scratch / "an odd: préfix")
    schemas = prefix / "share" / "glib-2.0" / "schemas"
    if schemas.exists():
        subprocess.run(["glib-compile-schemas", "--strict", schemas], check=True)
    return prefix


class Installed(Case):
    @classmethod
    def setUpClass(cls):
        if "TICKTREE_PREFIX" in os.environ:
            cls.prefix = Path(os.environ["TICKTREE_PREFIX"])
        else:
            scratch = Path(tempfile.mkdtemp(prefix="ticktree-test-"))
            cls.addClassCleanup(shutil.rmtree, scratch)
            cls.prefix = install(scratch)

    def ticktree(self, *arguments, **options):
        return self.execute(self.prefix / "bin" / "ticktree", *arguments, **options)

    def in_libdir(self, name):
        [path] = {path.resolve() for pattern in ("lib*/", "lib/*-linux-*/")
                  for path in self.prefix.glob(pattern + name)}
        return path

    def test_a_program_is_profiled_and_its_link_order_exported(self):
        for build in "hooks", "plain":
            with self.subTest(build):
                self.record(self.compile("project/counted.c", *BUILDS[build]))
                self.ticktree("export", "--format", "trace-log", "-o", "trace.log", "run.ticktree")
                edges = self.report("trace.log").edges
                self.assertEqual((edges["main", "branch"], edges["branch", "leaf"]), (3, 15))
                order = self.ticktree("export", "--format", "trace-def", "trace.log").stdout.split()
                self.assertLessEqual({b"FUNCTIONS", b"main", b"branch", b"leaf"}, set(order))

    def test_a_long_name_is_demangled(self):
        (self.folder / "long.folded").write_text(f"main;_Z2000{'a' * 2000}v 1\n")
        report = self.ticktree("report", "--format", "json", "long.folded")
        self.assertIn(b'"' + b"a" * 2000 + b'()"', report.stdout)

    def test_the_demo_is_profiled(self):
        profile = self.record(self.in_libdir("ticktree/ticktree-demo"))
        self.assertEqual(profile.calls["main"], 1)
        self.assertGreater(len(profile.functions), 5)

    def test_the_command_finds_its_translations(self):
        self.execute("localedef", "-i", "de_DE", "-f", "UTF-8", self.folder / "de_DE.UTF-8")
        german = os.environ | {"LOCPATH": str(self.folder), "LC_ALL": "de_DE.UTF-8", "LANGUAGE": ""}
        self.assertIn("Ein Programm ausführen", self.ticktree("--help", env=german).stdout.decode())

    def test_a_program_builds_against_the_library_through_pkg_config(self):
        # pkg-config and the loader split their paths at colons.
        link = self.folder / "prefix"
        link.symlink_to(self.prefix)
        libdir = link / self.in_libdir("pkgconfig/ticktree.pc").parents[1].relative_to(self.prefix)
        flags = self.execute("pkg-config", f"--define-variable=prefix={link}", "--cflags", "--libs",
                             libdir / "pkgconfig" / "ticktree.pc").stdout.decode()
        (self.folder / "user.c").write_text("#include <ticktree.h>\nint main(void) {}\n")
        program = self.compile(self.folder / "user.c", "-Wl,--no-as-needed", *shlex.split(flags),
                               f"-Wl,-rpath,{libdir}")
        self.assertIn(f"{libdir}/libticktree.so.0", self.execute("ldd", program).stdout.decode())
        self.execute(program)
        counted = self.compile("project/counted.c", *BUILDS["hooks"], *shlex.split(flags),
                               f"-Wl,-rpath,{libdir}")
        self.execute(counted, env={"PATH": "/nowhere"})
        self.assertIn("\tmain\n", (self.folder / "trace.def").read_text())

    def test_the_manual_and_the_completion_are_there(self):
        self.assertTrue(list(self.prefix.glob("share/man/man1/ticktree.1*")))
        self.assertTrue((self.prefix / "share/bash-completion/completions/ticktree").exists())

    def test_the_window_opens_a_log(self):
        machine.require("a build with the window")
        self.assertTrue(list(self.prefix.glob("share/man/man1/ticktree-window.1*")))
        self.record(self.compile("project/counted.c", *BUILDS["hooks"]))
        self.ticktree("export", "--format", "trace-log", "-o", "trace.log", "run.ticktree")
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LC_ALL": "C.UTF-8",
                       "G_DEBUG": "fatal-criticals", "GSK_RENDERER": "cairo", "GTK_A11Y": "none",
                       "GSETTINGS_BACKEND": "memory", "GIO_USE_VFS": "local"}
        self.execute("xvfb-run", "-a", "dbus-run-session", "sh", "-c", OPEN_IN_WINDOW, "sh",
                     self.prefix / "bin" / "ticktree", "trace.log", env=environment)


if __name__ == "__main__":
    runner.main()
