"""What the end-to-end tests share: the built command, a scratch folder and a compiler."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("TICKTREE_BUILD", TESTS.parent / "build")).resolve()
TICKTREE = BUILD / "app" / "ticktree"
BUILDS = {
    "hooks": ["-finstrument-functions"],
    "plain": [],
    "pg": ["-pg"],
    "patchable": ["-fpatchable-function-entry=5"],
}
# No test may ask a server that the machine is set up for.
os.environ.pop("DEBUGINFOD_URLS", None)


class Profile:
    """A JSON report, with its figures summed by symbol."""

    def __init__(self, report):
        self.report = report
        self.functions = report["functions"]
        self.calls, self.tree, self.func, self.edges = Counter(), Counter(), Counter(), Counter()
        for function in self.functions:
            for field in "calls", "tree", "func":
                getattr(self, field)[function["symbol"]] += function[field] or 0
        for edge in report["edges"]:
            pair = tuple(self.functions[edge[end]]["symbol"] for end in ("caller", "callee"))
            self.edges[pair] += edge["calls"] or 0

    def function(self, symbol):
        [found] = [f for f in self.functions if f["symbol"] == symbol]
        return found


class Fault(AssertionError):
    """A failure that chance cannot explain: a wrong status, or a wrong count."""


class Case(unittest.TestCase):
    """A test with a scratch folder, in which its commands run."""

    # Its figures come from samples or clocks, which now and then fall outside any useful bound. So
    # it fails only if it fails twice in a row, or with a Fault or an error.
    rests_on_chance = False

    def run(self, result):
        if not self.rests_on_chance:
            return super().run(result)
        first = unittest.TestResult()
        super().run(first)
        texts = [text for _, text in first.failures]
        if texts and not first.errors and not any("harness.Fault" in text for text in texts):
            cause = re.search(r"^AssertionError.*", texts[0], re.MULTILINE)[0]
            print(f"# second try: {self.id()}: {cause:.200}", flush=True)
            return super().run(result)
        result.startTest(self)
        result.failures += first.failures
        result.errors += first.errors
        for test, reason in first.skipped:
            result.addSkip(test, reason)
        if first.wasSuccessful() and not first.skipped:
            result.addSuccess(self)
        result.stopTest(self)
        return result

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="ticktree-test-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def execute(self, *command, status=0, **options):
        """Runs a command and checks its status, as a shell reports it, unless that is None."""
        options = {"cwd": self.folder, "timeout": 120} | options
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        words = [word if isinstance(word, bytes) else str(word) for word in command]
        result = subprocess.run(words, capture_output=True, check=False, **options)
        if result.returncode < 0:
            result.returncode = 128 - result.returncode
        if status not in (None, result.returncode):
            raise Fault(f"status {result.returncode}, not {status}: "
                        + result.stderr.decode(errors="replace"))
        return result

    def ticktree(self, *arguments, **options):
        return self.execute(TICKTREE, *arguments, **options)

    def compile(self, source, *flags, compiler="gcc", name=None):
        """Builds a source file, given relative to tests/, into the scratch folder."""
        source = TESTS / source
        if source.suffix == ".cpp":
            compiler = {"gcc": "g++", "clang": "clang++"}[compiler]
        target = self.folder / (name or source.stem)
        self.execute(compiler, "-O2", "-g", source, "-o", target, *flags)
        return target

    def report(self, *arguments):
        return Profile(json.loads(self.ticktree("report", "--format", "json", *arguments).stdout))

    def assert_calls(self, profile, **calls):
        counted = {symbol: profile.calls[symbol] for symbol in calls}
        if counted != calls:
            raise Fault(f"{counted} != {calls}")

    def record(self, *command, options=(), **keywords):
        """Records a command into run.ticktree and returns its profile."""
        self.ticktree("record", "-o", "run.ticktree", *options, "--", *command, **keywords)
        return self.report("run.ticktree")
