"""Files beyond the stated limits are refused, within a cap on memory and on processor time."""

import gzip
import json
import resource

import runner
from cases import RULE, FormatCase, field, frame_session, varints
from harness import TICKTREE

MIB = 2**20
# AddressSanitizer reserves terabytes, so a cap on address space cannot apply to it.
SANITIZED = b"__asan_init" in TICKTREE.read_bytes()
PPROF_HEAD = field(1, field(1, 1)) + field(6, b"") + field(6, b"n")


def cap():
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (768 * MIB, 768 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (60 if SANITIZED else 15,) * 2)


class Limits(FormatCase):
    def ticktree(self, *arguments, **options):
        return super().ticktree(*arguments, preexec_fn=cap, **options)

    def assert_sparse_refused(self, head, size, phrase):
        with open(self.folder / "profile", "wb") as file:
            file.write(head)
            file.truncate(size)
        self.assertIn(phrase, self.ticktree("report", "profile", status=2).stderr)

    def test_file_size(self):
        self.assert_sparse_refused(RULE, 8192 * MIB + 1, b"limit of 8192 MiB")
        self.assert_sparse_refused(b"\x89TKT\r\n\x1a\n", 1024 * MIB + 1, b"limit of 1024 MiB")

    def test_line_length(self):
        self.assert_sparse_refused(RULE + b"f\t0\t1\t1\n", 4096 * MIB, b"profile:3: The line is")

    def test_decompressed_size(self):
        for head, filler in (RULE + b"f\t0\t1\t1\n", b"\n"), (PPROF_HEAD, field(9, 1)):
            bomb = gzip.compress(head) + gzip.compress(filler * 4 * MIB) * 1000
            self.assert_refused(bomb, "250 times its size")
        self.assert_refused(frame_session(bytes(40 * MIB)), "250 times its size")

    def test_name_length(self):
        layouts = [RULE + b"%s\t0\t1\t1\n", b"a;%s 1\n", b"events: Ir\nfn=%s\n1 1\n",
                   b"a 1 1.0: 1 e: 1 f (m)\na 1 1.0: 1 e: 1 %s (m)\n"]
        for layout in layouts:
            with self.subTest(layout):
                self.assertIn("n" * MIB, self.read(layout % (b"n" * MIB)).func)
                self.assert_refused(layout % (b"n" * (MIB + 1)), "name is longer .* 1 MiB")
        self.assert_refused(PPROF_HEAD + field(6, b"n" * (MIB + 1)), "name is longer")

    def test_depth(self):
        deep = 2_000_001
        self.assert_refused(b"f;" * deep + b"f 1\n", "limit of 2000000 frames")
        self.assert_refused(b"a 1 1.0: e:\n" + b"\t1 f\n" * deep, "limit of 2000000 frames")
        self.assert_refused(PPROF_HEAD + field(4, field(1, 1))
                            + field(2, field(1, b"\1" * deep) + field(2, 1)), "2000000 frames")

    def test_one_stack_a_million_deep_is_read_and_written_whole(self):
        stack = b"a;b;" * 500_000 + b"c 7\n"
        self.assertEqual(self.export("folded", stack)[0], stack)

    def test_no_command_recurses_along_a_chain(self):
        # A frame takes at least 16 bytes, so this chain would need three times this stack.
        depth, stack = 50_000, 256 * 1024
        self.write(b";".join(b"n%d::f%d" % (i % 9, i) for i in range(depth)) + b" 70\n", "paths")
        self.write(b"".join(RULE + b"n::f%d\t1\t%d\t1\n\t1\tn::f%d\n" % (i, depth - i, i + 1)
                            for i in range(depth)), "counts")
        commands = ("report --show tree,bottom-up,hot-path -n 9 --function *f9", "report -f json",
                    "report -n 1 --focus *f9 --fold *7 --group namespace", "merge -o sum {0}",
                    "diff -n 1 --fail-above 1 {0}", "export -f linker-script --order classic")
        for profile in "paths", "counts":
            for command in commands:
                with self.subTest(profile=profile, command=command):
                    self.execute(TICKTREE, *command.format(profile).split(), profile, preexec_fn=(
                        lambda: resource.setrlimit(resource.RLIMIT_STACK, (stack, stack))))

    def test_the_callers_of_a_deep_recursion_are_listed_in_bounded_time(self):
        text = self.ticktree("report", "--show", "bottom-up",
                             self.write(b"a;b;" * 100_000 + b"a 7\n")).stdout
        self.assertIn(b"[500] a\n", text)
        self.assertIn(b"some callers are left out", text)

    def test_stacks_that_would_be_quadratic_are_cut_and_keep_their_time(self):
        chain = b"".join(RULE + b"f%d\t0\t%d\t1\n\t1\tf%d\n" % (i, 20_000 - i, i + 1)
                         for i in range(20_000))
        written, said = self.export("speedscope", chain)
        document = json.loads(written)
        [profile] = document["profiles"]
        self.assertEqual(sum(profile["weights"]), 20_000)
        self.assertEqual(document["shared"]["frames"][max(profile["samples"], key=len)[-1]],
                         {"name": "[deeper calls]"})
        self.assertIn("cut at a depth of 1000", said)

    def test_small_files_that_stand_for_huge_profiles(self):
        self.assert_refused(PPROF_HEAD + field(2, b"") * 4 * MIB, "more memory")
        inlined = field(5, field(1, 1) + field(2, 1)) + field(4, field(1, 1) + field(
            4, field(1, 1)) * 1000) + field(2, field(1, b"\1" * 1000) + field(2, 1)) * 500
        self.assert_refused(PPROF_HEAD + inlined, "frames for each byte")
        self.assert_refused(b"events: Ir\nfn=(1) " + b"n" * MIB + b"\n" + b"".join(
            b"fl=%d\nfn=(1)\n1 1\n" % i for i in range(10_000)), "Long names are repeated")
        self.assert_refused(frame_session(varints(0, 0, 22, 2**40)), "damaged")


if __name__ == "__main__":
    runner.main()
