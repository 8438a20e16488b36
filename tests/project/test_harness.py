"""A case that rests on chance gets one second try, and only for a figure."""

import contextlib
import io
import unittest

import runner
from harness import Case


def outcome(*tries, by_chance=True):
    """Whether a case passes that does each of these in turn, and how many it came to."""
    remaining = list(tries)

    class Subject(Case):
        rests_on_chance = by_chance

        def runTest(self):
            with self.subTest():
                remaining.pop(0)(self)

    result = unittest.TestResult()
    with contextlib.redirect_stdout(io.StringIO()):
        Subject().run(result)
    return result.wasSuccessful(), len(tries) - len(remaining)


def right(case):
    case.assertLess(1, 2)


def off(case):
    case.assertLess(2, 1)


class SecondTries(unittest.TestCase):
    def test_a_figure_has_to_be_off_twice(self):
        self.assertEqual(outcome(right, off), (True, 1))
        self.assertEqual(outcome(off, right), (True, 2))
        self.assertEqual(outcome(off, off, right), (False, 2))
        self.assertEqual(outcome(off, right, by_chance=False), (False, 1))

    def test_a_wrong_status_or_an_error_fails_at_once(self):
        self.assertEqual(outcome(lambda case: case.execute("false"), right), (False, 1))
        self.assertEqual(outcome(lambda case: case.absent, right), (False, 1))


if __name__ == "__main__":
    runner.main()
