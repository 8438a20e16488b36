"""Names for stripped, split, folded and kernel code, at the time of recording or later."""

import os
import select
import signal
import socket
import subprocess
import time
import urllib.request

import machine
import runner
from harness import TICKTREE
from lines_case import LinesCase, by_line, line_of

HEAVY = line_of("inlined.c", "heavy")
ADVICE = "have no names"


class Naming(LinesCase):
    def record_stripped(self):
        """Leaves the whole program in the folder `debug`."""
        (self.folder / "debug").mkdir()
        self.execute("strip", "-o", "inlined", self.build("inlined.c", name="debug/whole"))
        self.record("./inlined", 1000)

    def assert_named(self, profile):
        self.assertEqual((profile.calls["host"], profile.edges["far", "leaf"]), (1000, 1000))
        self.assertGreater(profile.func["heavy"], 0)
        self.assertGreater(by_line(profile, "func")[HEAVY], 0)

    def environment(self, port):
        return {key: value for key, value in os.environ.items() if "proxy" not in key.lower()} | {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{port}",
            "DEBUGINFOD_CACHE_PATH": str(self.folder / "cache")}

    def start(self, *command, **options):
        child = subprocess.Popen(list(map(str, command)), cwd=self.folder,
                                 stdin=subprocess.DEVNULL, **options)
        self.enterContext(child)
        self.addCleanup(child.kill)
        return child

    def test_a_debug_file_names_a_recorded_profile(self):
        self.record_stripped()
        self.assertIn(ADVICE, self.text("report", "run.ticktree"))
        hottest = self.running().functions[0]["name"]
        self.assert_row(self.text("annotate", hottest, "run.ticktree"), r"ms +\d+\.\d% +\w+ ")
        self.assert_named(self.running("--inline", "--symbols", "debug/whole"))
        self.ticktree("merge", "--symbols", "debug/whole", "-o", "named", "run.ticktree")
        self.assert_named(self.running("--inline", file="named"))
        self.assertNotIn(ADVICE, self.text("report", "named"))
        other = self.build("inlined.c", "-O1", name="other")
        self.assertIn(b"none of the builds",
                      self.ticktree("report", "--symbols", other, "run.ticktree", status=2).stderr)

    def wait_for_server(self, port, build_id):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        url = f"http://127.0.0.1:{port}/buildid/{build_id}/source{self.folder}/src/inlined.c"
        for _ in range(600):
            try:
                return opener.open(url).close()
            except OSError:
                time.sleep(0.05)
        self.fail("debuginfod does not serve the program")

    def test_debuginfod_gives_names_and_sources_only_when_it_is_set(self):
        self.record_stripped()
        self.execute("touch", "-d", "tomorrow", "src/inlined.c")
        loopback = self.compile("lines/programs/loopback.c", "-shared", "-fPIC")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        server = self.start("debuginfod", "-F", "-d", ":memory:", "-p", port, "-c", 1, "debug",
                            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                            env=os.environ | {"LD_PRELOAD": str(loopback)})
        [build_id] = [module["build_id"] for module in self.running().report["modules"]
                      if module["path"].endswith("/inlined")]
        self.wait_for_server(port, build_id)
        self.assertIn(ADVICE, self.text("report", "run.ticktree"))
        env = self.environment(port)
        result = self.ticktree("merge", "-o", "named", "run.ticktree", env=env)
        self.assertIn("Downloading for “inlined”", result.stderr.decode())
        self.assert_named(self.running("--inline", file="named"))

        (self.folder / "inlined").unlink()
        self.assertIn("is newer than", self.text("annotate", "host", "named"))
        text = self.text("annotate", "host", "named", env=env)
        self.assertNotIn("is newer than", text)
        self.assertIn("SPIN(x, 40000)", text)
        self.assertIn("→ leaf", text)

        server.kill()
        server.wait()
        self.assert_row(self.text("report", "run.ticktree", env=env), r" i +heavy$")

    def test_ctrl_c_skips_a_download(self):
        self.record_stripped()
        with socket.create_server(("127.0.0.1", 0)) as silent:
            report = self.start(TICKTREE, "report", "run.ticktree", stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE,
                                env=self.environment(silent.getsockname()[1]))
            self.assertTrue(select.select([silent], [], [], 60)[0])
            report.send_signal(signal.SIGINT)
            out, err = report.communicate(timeout=30)
        self.assertEqual(report.returncode, 0)
        self.assertIn(b"cancelled", err)
        self.assertIn(ADVICE, out.decode())

    def test_mini_debug_info(self):
        program = self.build("pieces.c")
        self.execute("sh", "-ec", 'objcopy --only-keep-debug "$0" mini; objcopy -S -K left mini; '
                     'xz mini; strip "$0"; head -c 100 mini.xz >cut.xz; '
                     'objcopy --add-section .gnu_debugdata=cut.xz "$0" damaged; '
                     'objcopy --add-section .gnu_debugdata=mini.xz "$0"', program)
        self.assert_calls(self.record(program), left=500, right=0)
        self.assert_calls(self.record("./damaged"), left=0)

    def test_zstd_sections_give_lines_or_a_warning(self):
        program = self.build("inlined.c")
        self.execute("objcopy", "--compress-debug-sections=zstd", program, "packed")
        profile = self.record("./packed", 1000)
        warned = any("zstd" in warning for warning in profile.report["warnings"])
        self.assertNotEqual(warned, by_line(profile, "func")[HEAVY] > 0)
        self.assert_named(self.running("--inline", "--symbols", program))

    def test_folded_functions_have_all_their_names(self):
        profile = self.record(self.build("pieces.c", "-ffunction-sections", "-fuse-ld=lld",
                                         "-Wl,--icf=all"))
        self.assertEqual((profile.function("left")["name"], profile.calls["left"]),
                         ("left | right", 1000))
        self.assertEqual(self.running("--focus", "right").calls["left"], 1000)

    def test_a_part_belongs_to_its_function_under_every_method(self):
        program = self.build("pieces.c")
        self.assertIn(b"guarded.part.0", self.execute("nm", program).stdout)
        for options, calls in ([], 1000), (["--time-every-call"], 1000), (["-m", "sample"], None):
            with self.subTest(options):
                profile = self.record(program, options=options)
                self.assertEqual([row["symbol"] for row in profile.functions
                                  if "guarded" in row["symbol"]], ["guarded"])
                self.assertEqual(profile.function("guarded")["calls"], calls)
                self.assertEqual(profile.edges["guarded", "guarded"], 0)
                self.assertGreater(profile.func["guarded"], 0)
                self.assertIn("guarded.part.0\n",
                              self.text("export", "-f", "symbol-order", "run.ticktree"))

    def test_the_kernel_has_functions_where_it_may_be_sampled(self):
        machine.require("root", "perf events")
        self.record("dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=100",
                    options=["-m", "sample"])
        profile = self.running()
        self.assertGreater(profile.tree["vfs_read"], profile.report["total"] / 2)
        self.assertGreater(self.running("--fold-module", "[kernel]").func["read"],
                           profile.report["total"] / 2)


if __name__ == "__main__":
    runner.main()
