"""The loop of profile, fix and compare: pasted commands, several runs, and running a file again."""

import runner
from recording_case import RecordingCase


class Again(RecordingCase):
    def test_a_pasted_command_runs_several_times_with_the_keyboard_in_its_terminal(self):
        window = self.open()
        window.key("ctrl+p")
        window.fill("arguments", "stale")
        window.fill("program", f"$ GREETING='a b' {self.subject} one \"two words\"")
        window.find(name="arguments", sensitive=False)
        window.click("runs", at=(10, 10))
        window.key("Up", "Up", "Up")
        window.click("accept")
        for run, status in (1, 0), (2, 0), (3, 7):
            window.shows(f"Run {run} of 4 · Recording process")
            window.type(f"a 5\nx {status}\n")
        window.shows("Run 3 was interrupted or ended differently")
        self.expect_calls(window, "alpha", 10)
        window.key("ctrl+p")
        window.find(name="arguments", text='one "two words"')
        window.find(name="environment", text="GREETING='a b'")

        window.fill("program", f"echo 'a 4' | {self.subject}")
        window.click("accept")
        window.shows("Run 4 of 4 · Exited")
        window.fill("search", "alpha")
        self.expect_calls(window, "alpha", 16)

    def test_a_reopened_session_shows_its_command_and_becomes_the_baseline(self):
        self.ticktree("record", "-o", "old.ticktree", self.subject, "two words")
        window = self.open("old.ticktree")
        window.find("totals")
        window.key("F5")
        window.find(name="program", text=str(self.subject))
        window.find(name="arguments", text="'two words'")
        window.click("accept")
        window.shows("argument <two words>", within="terminal")
        window.type("a 3\nx 0\n")
        window.shows("Exited")
        window.show_view("compare")
        self.assertRegex(window.shows("Before: "),
                         r"Before: 1 run · .*\d:\d\d, build \w+\nAfter: 1 run · .*, same build")
        self.assertNotRegex(" ".join(window.texts("compare")), r"--\w")
        window.key("F1")
        window.shows("Check a change", within="help")

    def test_the_function_in_which_it_crashed_is_named(self):
        (self.folder / "crash.c").write_text(
            "__attribute__((noipa)) int peek(int *at) { return *at; }\n"
            "int main(void) { return peek(0) + 1; }\n")
        self.execute("gcc", "-O1", "-g", "crash.c", "-o", "crash")
        window = self.open()
        window.profile(self.folder / "crash")
        window.shows("crashed in peek (crash.c:1)", within="run-status")


if __name__ == "__main__":
    runner.main()
