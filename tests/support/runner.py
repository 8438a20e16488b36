"""Runs a file of Python tests, and reports each case as GLib's tests do: in TAP."""

import sys
import unittest

SKIPPED = 77


class Result(unittest.TextTestResult):
    def addSuccess(self, test):
        super().addSuccess(test)
        print(f"ok - {test.id()}", flush=True)

    def addSkip(self, test, reason):
        super().addSkip(test, reason)
        print(f"ok - {test.id()} # SKIP {reason}", flush=True)


def main():
    """A file counts as passed only if all of its cases ran."""
    runner = unittest.TextTestRunner(resultclass=Result)
    result = unittest.main(testRunner=runner, exit=False).result
    if not result.wasSuccessful() or not (result.testsRun or result.skipped):
        sys.exit(1)
    sys.exit(SKIPPED if result.skipped else 0)
