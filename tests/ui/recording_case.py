"""What the tests of recordings share: a program that makes the calls it is told to."""

from driver import WindowCase


class RecordingCase(WindowCase):
    def setUp(self):
        super().setUp()
        self.subject = self.compile("ui/subject.c", "-finstrument-functions")
        self.orders = 0

    def launch(self, **fields):
        window = self.open()
        window.profile(self.subject, **fields)
        window.shows("ready", within="terminal")
        return window

    def tell(self, window, line):
        window.click("terminal", at=(20, 10))
        window.type(line)
        window.key("Return")
        self.orders += 1
        if line[0] not in "xs":
            window.shows(f"done {self.orders}", within="terminal")

    def calls(self, window, table="functions", **fields):
        return {row[0].split()[0]: row[1] for row in window.rows(table, **fields)}

    def expect_calls(self, window, name, count):
        window.expect(lambda: self.calls(window).get(name), f"{count:,}")
