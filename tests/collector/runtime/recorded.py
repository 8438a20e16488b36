"""What the collector's tests share: recording a command and checking what always holds."""

import resource

import machine
from harness import BUILDS, TESTS, Case

PROGRAMS = TESTS / "collector" / "programs"
SUBJECTS = TESTS / "collector" / "runtime" / "subjects"
MS = 1000000


class Recorded(Case):
    def record_like(self, alone, *command, options=(), **keywords):
        """Records a command, which must print and end as it did in `alone`."""
        watched = self.ticktree("record", "-o", "run.ticktree", *options, "--", *command,
                                status=alone.returncode, **keywords)
        self.assertEqual(watched.stdout, alone.stdout)
        return self.checked("run.ticktree")

    def profile(self, *command, options=(), status=0, **keywords):
        alone = self.execute(*command, status=status, **keywords)
        return self.record_like(alone, *command, options=options, **keywords)

    def checked(self, path):
        profile = self.report(path)
        for function in profile.functions:
            self.assertTrue(0 <= function["func"] <= function["tree"] <= profile.report["total"],
                            function)
        return profile

    def assert_warns(self, profile, pattern):
        self.assertRegex("\n".join(profile.report["warnings"]), pattern)

    def subject(self, name, build="hooks", *flags, **keywords):
        return self.compile(SUBJECTS / name, "-pthread", *BUILDS[build], *flags, **keywords)

    def plugin(self, source, build="hooks", name=None):
        return self.compile(PROGRAMS / "plugins" / f"{source}.c", "-shared", "-fPIC",
                            *BUILDS[build], name=name or f"{source}.so")

    def limited(self, kilobytes):
        """Options that run a command under a limit on address space."""
        machine.require("a build without ASan")  # That needs terabytes of address space.
        return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, [kilobytes << 10] * 2)}
