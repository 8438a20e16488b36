"""The program's terminal: its output drains whatever the window does, and its input arrives."""

import os

import runner
from driver import WindowCase


class Terminal(WindowCase):
    def launch(self, script):
        (self.folder / "script").write_text(script)
        window = self.open()
        window.profile("sh", arguments="script")
        return window

    def answer(self, window, text, *keys):
        window.click("terminal")
        window.type(text)
        window.key(*keys, "Return")

    def test_output_drains_in_a_second_tab_with_the_default_renderer(self):
        self.desktop.use_gtk_defaults()
        (self.folder / "script").write_text('seq 20000; printf "Name? "; read a; echo "<$a>"')
        (self.folder / "a.folded").write_text("main;work 1\n")
        window = self.open("a.folded")
        window.profile("sh", arguments="script")
        window.shows("20000\nName?", within="terminal")
        self.answer(window, "Ada")
        window.shows("<Ada>", within="terminal")

    def test_output_drains_while_the_main_loop_is_stuck(self):
        for name in "go", "printed":
            os.mkfifo(self.folder / name)
        window = self.launch('echo ready; read a <go; seq 400000; printf "Name? "; '
                             'echo all >printed; read a')
        window.shows("ready", within="terminal")
        with window.stuck():
            said = self.execute("sh", "-c", "echo >go; cat printed").stdout
        self.assertEqual(said, b"all\n")
        window.shows("399999\n400000\nName?", within="terminal")

    def test_keys_and_the_size_reach_the_program_and_ctrl_s_does_not_block_it(self):
        window = self.launch('echo ready; read a; echo "<$a>"; read a; echo "${#a} byte"; '
                             'stty size >size; echo done')
        window.shows("ready", within="terminal")
        self.answer(window, "Adam", "BackSpace")
        window.shows("<Ada>", within="terminal")
        window.key("ctrl+s", "Return")
        window.shows("1 byte\ndone", within="terminal")
        rows, columns = map(int, (self.folder / "size").read_text().split())
        self.assertIn(rows, range(2, 10))  # The panel is 100 pixels high and as wide as the window.
        self.assertGreater(columns, 100)

    def test_a_program_is_idle_until_a_new_child_of_it_works(self):
        os.mkfifo(self.folder / "go")
        window = self.launch("read a <go; (while :; do :; done); exit")
        window.shows("(idle)", within="run-status")
        self.execute("sh", "-c", "echo >go")
        window.wait(lambda: "idle" not in window.find("run-status").text, "the child to work")

    def test_a_prompt_in_a_hidden_terminal_marks_its_button(self):
        os.mkfifo(self.folder / "go")
        window = self.launch('echo ready; read a <go; printf "Name? "; read a')
        window.shows("ready", within="terminal")
        window.click("Terminal", within="GtkToggleButton")
        window.gone(name="terminal")
        self.execute("sh", "-c", "echo >go")
        window.click("Terminal, With New Output")
        window.shows("Name?", within="terminal")
        window.gone("Terminal, With New Output")


if __name__ == "__main__":
    runner.main()
