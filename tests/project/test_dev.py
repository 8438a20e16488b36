"""./dev installs only what is missing and passes arguments on. The system's tools are stand-ins."""

import json
import os
from pathlib import Path

import runner
from harness import TESTS, Case

DEV = TESTS.parent / "dev"
DEBIAN = "ID=debian" in Path("/etc/os-release").read_text().splitlines()


class Dev(Case):
    def setUp(self):
        super().setUp()
        for tool in "apt-get", "meson", "ninja":
            self.script(f"bin/{tool}", f'echo "{tool} $*" >> "{self.folder}/calls"; echo noise')
        self.script("bin/sudo", 'exec "$@"')
        self.script("build/app/ticktree", 'printf "%s|" "$PWD" "$@"; echo; exit ${STATUS:-0}')
        self.lack()

    def script(self, name, body):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)

    def lack(self, *packages):
        """Makes every word of ./dev an installed package, except these."""
        words = set(DEV.read_text().replace("(", " ").replace(")", " ").split()) - set(packages)
        (self.folder / "packages").write_text("".join(f"installed {word}\n" for word in words))
        self.script("bin/dpkg-query", f'cat "{self.folder}/packages"')

    def dev(self, *arguments, status=0, **variables):
        environment = {"PATH": f"{self.folder}/bin:{os.environ['PATH']}", "TICKTREE_BUILD": "build"}
        return self.execute(DEV, *arguments, status=status, env=environment | variables)

    def installed(self):
        return [call.split(" install ")[1]
                for call in (self.folder / "calls").read_text().splitlines() if " install " in call]

    def test_nothing_is_installed_when_nothing_is_missing(self):
        self.dev("build")
        self.assertNotIn("apt-get", (self.folder / "calls").read_text())

    def test_only_missing_packages_that_the_command_needs_are_named_and_installed(self):
        self.lack("libdw-dev", "libgtk-4-dev", "xvfb", "clang-tidy")
        self.assertIn(b" libdw-dev libgtk-4-dev\n", self.dev("build").stderr)
        self.assertEqual(self.installed(), ["libdw-dev libgtk-4-dev"] if DEBIAN else [])

    def test_a_build_without_the_window_needs_no_gtk(self):
        self.lack("libgtk-4-dev")
        self.assertNotIn(b"libgtk", self.dev("build", "-Dgui=false").stderr)

    def test_run_keeps_the_folder_the_arguments_the_output_and_the_status(self):
        result = self.dev("run", "report", "a b.log", status=7, STATUS="7")
        self.assertEqual(result.stdout.decode(), f"{self.folder}|report|a b.log|\n")

    def test_run_opens_the_window_on_a_display_and_reports_on_the_demo_without(self):
        self.assertEqual(self.dev("run", DISPLAY=":1").stdout.decode(), f"{self.folder}|\n")
        lines = self.dev("run").stdout.decode().splitlines()
        self.assertEqual([line.split("|")[1] for line in lines], ["record", "report"])

    def test_failed_tests_are_counted_and_fail_the_command(self):
        self.script("bin/meson", """[ "$1" = test ] || exit 0
            mkdir build/meson-logs
            printf '{"result": "%s"}\\n' OK FAIL OK TIMEOUT OK > build/meson-logs/results.json
            exit 1""")
        self.assertEqual(self.dev("test", status=1).stdout, b"3 passed, 2 failed\n")

    def test_a_skip_is_shown_and_fails_unless_the_machine_is_the_cause(self):
        # The stand-in for a build has no window.
        for reason, status in ("needs a build with the window", 0), ("needs rustc", 1):
            run = {"result": "SKIP", "stdout": f"ok - first\nok 2 /second # SKIP {reason}\n"}
            (self.folder / "log").write_text(json.dumps(run))
            self.script("bin/meson",
                        "mkdir -p build/meson-logs; cp log build/meson-logs/results.json")
            *_, skip, total = self.dev("test", status=status).stdout.decode().splitlines()
            self.assertTrue(skip.endswith(f": /second: {reason}"), skip)
            self.assertEqual(total, "1 passed, 0 failed, 1 skipped")

    def test_an_unknown_command_or_benchmark_is_refused(self):
        self.assertIn(b"Usage", self.dev("bulid", status=2).stderr)
        self.assertIn(b"no benchmark", self.dev("bench", "support", status=2).stderr)


if __name__ == "__main__":
    runner.main()
