"""What the tests of lines and names share."""

import re
import shutil
from collections import Counter

from harness import TESTS, Case

PROGRAMS = TESTS / "lines" / "programs"


def line_of(name, mark):
    """The file's name and the number of its line that ends in the comment `mark`."""
    lines = (PROGRAMS / name).read_text().splitlines()
    [number] = [i for i, line in enumerate(lines, 1) if line.endswith(f"// {mark}")]
    return name, number


def by_line(profile, field):
    totals = Counter()
    for row in profile.report["lines"]:
        totals[row["file"].rsplit("/", 1)[-1], row["line"]] += row[field]
    return totals


class LinesCase(Case):
    rests_on_chance = True

    def build(self, source, *flags, **options):
        """Builds a copy of the sources, which the test may then move or change."""
        shutil.copytree(PROGRAMS, self.folder / "src", dirs_exist_ok=True)
        return self.compile(self.folder / "src" / source, *flags, **options)

    def running(self, *options, file="run.ticktree"):
        return self.report("--event", "running", *options, file)

    def text(self, *arguments, **options):
        return self.ticktree(*arguments, **options).stdout.decode()

    def assert_shares(self, figures, whole, wanted):
        """Each figure is its percentage of the whole, as far as some hundred samples tell."""
        for key, share in wanted.items():
            self.assertAlmostEqual(100 * figures[key] / whole, share, delta=9, msg=key)
            self.assertGreater(figures[key], 0, key)

    def assert_row(self, text, pattern):
        self.assertTrue(re.search(pattern, text, re.M), f"no {pattern} in:\n{text}")
