"""Sums up meson's log of a test run. Fails if a case was skipped for want of set-up."""

import json
import re
import sys
from collections import Counter

import machine

CASE = re.compile(r"^ok (?:\d+ |- )(.*?)(?: # SKIP (.*))?$", re.MULTILINE)
SECOND_TRY = re.compile(r"^# (second try: .*)$", re.MULTILINE)


def main(log):
    counts, excused = Counter(), True
    with open(log, encoding="utf-8") as lines:
        runs = [json.loads(line) for line in lines]
    for run in runs:
        cases = CASE.findall(run.get("stdout", ""))
        for line in SECOND_TRY.findall(run.get("stdout", "")):
            print(line)
        skips = [(case, reason) for case, reason in cases if reason]
        if run["result"] == "SKIP" and not skips:
            skips = [(run["name"], "no reason given")]
        for case, reason in skips:
            fair = machine.excuses(reason)
            excused &= fair
            print(f"{'skipped' if fair else 'SKIPPED WITHOUT CAUSE'}: {case}: {reason}")
        counts["passed"] += sum(not reason for _, reason in cases) or run["result"] == "OK"
        counts["failed"] += run["result"] not in ("OK", "SKIP")
        counts["skipped"] += len(skips)
    print(f"{counts['passed']} passed, {counts['failed']} failed"
          + (f", {counts['skipped']} skipped" if counts["skipped"] else ""))
    return 0 if excused else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
