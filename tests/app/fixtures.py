"""What the command's tests share: written profiles, and processes to talk to."""

import os
import select
import signal
import subprocess
import time

from harness import TICKTREE, Case

# Symbol: (calls, tree, func, {callee: calls}).
PROGRAM = {
    "main": (0, 10000, 1000, {"parse": 2, "emit": 5}),
    "parse": (2, 7000, 3000, {"lex": 400}),
    "lex": (400, 4000, 4000, {}),
    "emit": (5, 2000, 2000, {}),
}


def trace_log(functions, frequency=None):
    """Returns the bytes of a trace.log."""
    text = ""
    for name, (calls, tree, func, callees) in sorted(functions.items()):
        text += "-" * 18 + "\n"
        text += "".join(f"\t{row[3][name]:5}\t{caller}\n" for caller, row in functions.items()
                        if name in row[3])
        text += f"{name}\t{calls}\t{tree}\t{func}\n"
        text += "".join(f"\t{count:5}\t{callee}\n" for callee, count in callees.items())
    text += (f"\n======== Timer Is {frequency} Ticks/Sec, Times are in Microsecs ========\n"
             if frequency else
             "\n======== Timer frequency unknown, Times are in Megaticks ========\n")
    return text.encode(errors="surrogateescape")


def flat(**times):
    return {name: (0, time, time, {}) for name, time in times.items()}


class CommandCase(Case):
    def log(self, name, functions=PROGRAM, frequency=None):
        (self.folder / name).write_bytes(trace_log(functions, frequency))
        return name

    def text(self, *arguments, **options):
        return self.ticktree(*arguments, **options).stdout.decode()

    def rows(self, *arguments):
        """The lines of a text report, each with single spaces."""
        return [" ".join(line.split()) for line in self.text(*arguments).splitlines()]

    def refusal(self, *arguments, status=2, **options):
        result = self.ticktree(*arguments, status=status, **options)
        self.assertEqual(result.stdout, b"")
        return result.stderr.decode()

    def start(self, *arguments, program=TICKTREE, **options):
        """Starts a command with pipes, in a process group that ends with the test."""
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                   "cwd": self.folder, "start_new_session": True} | options
        process = subprocess.Popen([program, *map(str, arguments)], bufsize=0, **options)
        self.addCleanup(self._end, process)
        return process

    @staticmethod
    def _end(process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        with process:
            pass

    def expect(self, pipe, text):
        """Reads up to the end of `text`, and returns all of that."""
        seen, deadline = b"", time.monotonic() + 60
        while not seen.endswith(text):
            ready = select.select([pipe], [], [], max(deadline - time.monotonic(), 0))[0]
            byte = os.read(pipe.fileno(), 1) if ready else b""
            self.assertTrue(byte, f"waited for {text}, got {seen}")
            seen += byte
        return seen
