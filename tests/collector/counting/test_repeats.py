"""The later processes of a huge program count in pages of slots, and are as exact as the first."""

import os
import shlex

import runner
import test_counting
from harness import TICKTREE
from test_counting import HOT, PROGRAMS, Counting

COUNTS = vars(test_counting.Counts)


class Repeats(Counting):
    def build(self, source, *flags, **keywords):
        huge = [] if "-shared" in flags else [PROGRAMS / "huge.c"]
        return super().build(source, *huge, *flags, **keywords)

    def script(self, program, script, options=(), **keywords):
        """Records a script after a first process of the program, which it knows as $0."""
        result = self.ticktree("record", "-o", "run.ticktree", *options, "--", "sh", "-c",
                               f'FIRST=1 "$0"; sleep 0.2; {script}', program,
                               env=os.environ | {"G_MESSAGES_DEBUG": "all"}, **keywords)
        self.assertIn(b"is a repeat", result.stderr)
        return self.report("run.ticktree"), result.stdout.split()

    def counted(self, program, *arguments, **keywords):
        return self.script(program, f'exec "$0" {shlex.join(arguments)}', **keywords)

    def edges_into(self, profile, callee):
        """Without those of the shell and its commands, which are stripped."""
        return {caller: calls for caller, calls in super().edges_into(profile, callee).items()
                if "+0x" not in caller}

    test_tail_jumps = COUNTS["test_a_tail_jump_of_any_kind_names_its_own_function"]
    test_signals = COUNTS["test_a_signal_handler_may_interrupt_the_site_that_it_uses"]
    test_a_kill = COUNTS["test_a_program_that_is_killed_has_every_call"]
    test_callbacks = COUNTS["test_a_call_from_uncounted_code_has_its_true_caller_or_none"]
    test_modules = COUNTS["test_calls_between_modules_go_where_the_loader_binds_them"]
    test_the_gs_segment = COUNTS["test_a_program_keeps_the_gs_segment_if_it_wants_it"]
    test_the_api = COUNTS["test_pauses_and_regions_hold_for_calls_that_are_only_counted"]

    def test_threads_and_children(self):
        program = self.build("tasks.c")
        for mode, callers in (("threads", {"repeat": 19 * HOT}),
                              ("children", {"repeat": 61 * HOT, "by_instruction": 2})):
            self.assertEqual(self.edges_into(self.counted(program, mode)[0], "leaf"), callers)

    def test_more_calls_than_a_slot_holds(self):
        self.assert_calls(self.counted(self.build("tasks.c"), "longest")[0], leaf=1100 * HOT)

    def test_a_pause_and_a_reset_from_outside(self):
        # Between two commands the program makes a million calls.
        commands = " ".join(f'"{TICKTREE} control {action} $PPID"'
                            for action in ("pause", "resume", "reset", "pause", "resume"))
        profile, _ = self.script(self.build("tasks.c"), f'"$0" commands {commands}')
        self.assert_calls(profile, leaf=2 * HOT)

    def test_they_share_a_row_and_each_call_is_in_one_range(self):
        profile, _ = self.script(self.build("tasks.c"), 'for i in $(seq 30); do "$0" once; done')
        # On a busy machine the sampler may come to one too late to tell that it is a repeat.
        counts = [row["count"] for row in profile.report["processes"]
                  if "tasks" in row["command"].split()[0]]
        self.assertEqual(counts[0], 1)
        self.assertGreater(max(counts), 20)
        self.assert_calls(profile, leaf=30 * HOT, repeat=30)
        middle = (profile.report["info"]["elapsed"] / 1e9 + 0.2) / 2
        halves = [self.report(side, middle, "run.ticktree").calls["leaf"]
                  for side in ("--to", "--from")]
        self.assertEqual(sum(halves), 30 * HOT)


if __name__ == "__main__":
    runner.main()
