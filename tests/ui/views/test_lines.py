"""Inlined functions, hot lines and machine code in the window, and names that are found later."""

import shutil
import socket

import runner
from harness import TESTS
from views_case import ViewsCase


class Lines(ViewsCase):
    def build(self):
        sources = shutil.copytree(TESTS / "lines" / "programs", self.folder / "src")
        self.source = sources / "inlined.c"
        return self.compile(self.source)

    def line_of(self, mark):
        lines = self.source.read_text().splitlines()
        return next(i for i, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))

    def switch(self, item):
        self.window.click("Filter the Profile")
        self.window.click(item)

    def test_from_a_function_to_its_hottest_line_and_instruction(self):
        self.record(self.build(), 5000)
        window = self.window = self.open("run.ticktree")
        window.show_view("source")
        window.select("wrapper")
        self.expect_announced("source-text", f"{self.line_of('wrapper')}: → heavy")
        window.click("source-text", at=(450, 5))
        window.key("F8")
        self.expect_announced("source-text", f"{self.line_of('wrapper')}: → heavy")
        window.key("Return")
        self.expect_announced("source-text", f"{self.line_of('heavy')}: Self ")

        window.select("leaf")
        self.expect_announced("source-text", f"{self.line_of('leaf') - 1}: → deep · 5")
        window.click("Machine Code")
        window.shows("→ deep", within="code-text")
        window.click("Next Hottest Line")
        self.expect_announced("source-text", f"{self.line_of('leaf')}: Self ")
        window.click("code-text", at=(450, 5))

        # Which instructions drew a sample is up to chance, so this goes round until the call.
        def steps_to_the_call():
            window.key("F8")
            return "→ deep" in window.find(name="source-text").description

        window.wait(steps_to_the_call, "the call's line")

        self.assertIn("heavy (inlined)", window.names("functions"))
        self.switch("Inlined Functions")
        window.wait(lambda: "heavy (inlined)" not in window.names("functions"), "no inlined rows")
        self.source.write_text("\n" + self.source.read_text())
        window.select("deep")
        window.find("The Source Has Changed")
        window.shows(f"Line {self.line_of('deep') - 1}: ")
        self.switch("Only My Code")
        window.find("Only my code", within="rules")

    def test_a_download_can_be_cancelled_and_a_debug_file_located(self):
        program = self.build()
        self.execute("strip", "-o", "stripped", program)
        self.record("./stripped", 2000)
        with socket.create_server(("127.0.0.1", 0)) as silent:
            window = self.window = self.open("run.ticktree", environment={
                "DEBUGINFOD_URLS": f"http://127.0.0.1:{silent.getsockname()[1]}", "no_proxy": "*",
                "DEBUGINFOD_CACHE_PATH": str(self.folder / "cache")})
            window.shows("Downloading names", within="names")
            window.click("Cancel", within="names")
            window.shows("have no names", within="names")
        window.show_view("source")
        window.shows("ret", within="code-text")
        window.click("Locate Debug File…")
        window.choose_file(program)
        window.wait(lambda: "heavy (inlined)" in window.names("functions"), "names")
        window.gone(name="names")


if __name__ == "__main__":
    runner.main()
