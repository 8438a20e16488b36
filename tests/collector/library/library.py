"""Builds programs against libticktree in the build folder, through its pkg-config file."""

import shlex

from harness import BUILD, Case

LIBRARY = BUILD / "collector" / "library"


class LibraryCase(Case):
    def flags(self, *kinds):
        return shlex.split(
            self.execute("pkg-config", *kinds, LIBRARY / "ticktree.pc").stdout.decode())

    def build(self, source, *flags, **options):
        return self.compile(f"collector/library/programs/{source}", "-D_GNU_SOURCE", *flags,
                            *self.flags("--cflags", "--libs"), **options)
