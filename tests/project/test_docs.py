"""The manual's links lead somewhere, and its commands run, page by page and in order."""

import os
import re
import shutil

import runner
from harness import BUILD, TESTS, TICKTREE, Case

PAGES = [TESTS.parent / "README.md", *sorted((TESTS.parent / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
# Tasks of ./dev, which tests/release tries; and the window, which needs a display.
ELSEWHERE = re.compile(r"^(\./dev |meson |export |LANGUAGE=|ticktree (--tabs|\S+\.\w+))")
# The files that the examples speak of.
FILES = """
cp "$TESTS/data/formats/programs/work.c" program.c
cp "$TESTS/data/formats/samples/recursion-ldc130.log" trace.log
mkdir old new
cc -O1 -g program.c -o app
for copy in old/app new/app program program-unstripped; do cp app $copy; done
printf '#!/bin/sh\\nexec sleep 100\\n' >server && chmod +x server
seq 100000 | tee input.txt >big.txt
echo 'fn main() {}' >program.rs
echo 'void main() {}' | tee program.d >example.d
ticktree record -q ./app && cp app.ticktree profile.ticktree
ticktree export --format symbol-order -o order.txt app.ticktree
"""
PROLOGUE = """
set -e
trap 'jobs -p | xargs -r kill; wait' EXIT
perf() { cat "$TESTS/data/formats/samples/work.perf"; }
"""


def anchors(page):
    titles = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def adapt(example):
    example = re.sub(r"^\./dev run (?=\w)", "ticktree ", example, flags=re.M)
    example = example.replace("--duration 10", "--duration 0.1")
    # Times differ, so the gate may fail.
    example = re.sub(r"(ticktree diff .*)", r"\1 || [ $? = 1 ]", example)
    if " PID" in example:
        example = "sleep 100 &\n" + example.replace(" PID", " $!")
    return example


class Manual(Case):
    def test_links_lead_to_files_and_headings(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(page=page.name, path=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_commands_run(self):
        environment = os.environ | {
            "PATH": f"{TICKTREE.parent}:{os.environ['PATH']}", "TESTS": str(TESTS),
            "PKG_CONFIG_PATH": str(BUILD / "collector/library"), "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_rmaps_base_oversubscribe": "1"}
        (self.folder / "files").mkdir()
        self.execute("bash", "-ec", FILES, cwd=self.folder / "files", env=environment)
        examples = 0
        for page in PAGES:
            folder = shutil.copytree(self.folder / "files", self.folder / page.stem)
            if page.stem == "c-api":
                (folder / "trace.log").unlink()
            for language, text in BLOCK.findall(page.read_text()):
                if language == "c":
                    (folder / "example.c").write_text(text)
                lines = [line for line in adapt(text).splitlines() if not ELSEWHERE.match(line)]
                if language == "sh" and lines:
                    examples += 1
                    with self.subTest(page=page.name, example=text):
                        self.execute("bash", "-c", PROLOGUE + "\n".join(lines), cwd=folder,
                                     env=environment)
        self.assertGreater(examples, 15)


if __name__ == "__main__":
    runner.main()
