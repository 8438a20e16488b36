"""A running program to attach to, and a Ticktree attached to it. See programs/subject.h."""

import os
import re
import select
import signal
import subprocess
from pathlib import Path

PATIENCE = 120


def await_text(stream, text):
    """Reads an unbuffered stream up to the text, and returns all that it read."""
    seen = b""
    while text not in seen:
        if not select.select([stream], [], [], PATIENCE)[0]:
            raise AssertionError(f"no {text} after {seen}")
        byte = stream.read(1)
        if not byte:
            raise AssertionError(f"the stream ended before {text}: {seen.decode()}")
        seen += byte
    return seen


class Subject:
    def __init__(self, *command, **options):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        bufsize=0, **options)
        self.pid = self.process.pid
        self.ask()

    def ask(self, commands="."):
        for command in commands:
            self.process.stdin.write(command.encode())
            await_text(self.process.stdout, command.encode())

    def end(self):
        """Closes its input, and returns its status."""
        self.process.stdin.close()
        return self.process.wait(PATIENCE)

    def kill(self):
        with self.process:
            self.process.kill()

    def mappings(self, pid=None):
        lines = Path(f"/proc/{pid or self.pid}/maps").read_text().splitlines()
        return [(line.split(maxsplit=5) + [""])[:6] for line in lines]

    def changed_code(self, pid=None):
        """The names of the mapped files whose read-only bytes are not as on disk, or as here."""
        changed = set()
        with open(f"/proc/{pid or self.pid}/mem", "rb", buffering=0) as memory:
            for span, access, offset, _, _, path in self.mappings(pid):
                start, end = (int(number, 16) for number in span.split("-"))
                if path == "[vdso]":
                    original = own_vdso()[:-32]  # A write that was cut short goes on from there.
                elif path.startswith("/") and ("x" in access or access + offset == "r--p00000000"):
                    with open(path, "rb") as file:
                        original = os.pread(file.fileno(), end - start, int(offset, 16))
                else:
                    continue
                if "w" in access or os.pread(memory.fileno(), len(original), start) != original:
                    changed.add(Path(path).name)
        return changed

    def has_shared_memory(self, pid=None):
        return any(row[5].startswith("/SYSV") for row in self.mappings(pid))

    def kibibytes(self, field):
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.search(rf"^{field}:\s*(\d+)", status, re.MULTILINE)[1])


def own_vdso():
    [line] = [line for line in Path("/proc/self/maps").read_text().splitlines() if "[vdso]" in line]
    start, end = (int(number, 16) for number in line.split()[0].split("-"))
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), end - start, start)


class Attach:
    def __init__(self, ticktree, pid, output, *arguments, **options):
        self.process = subprocess.Popen([ticktree, "attach", "-o", output, *arguments, str(pid)],
                                        stderr=subprocess.PIPE, bufsize=0, **options)

    def ready(self):
        await_text(self.process.stderr, b"Attached")
        return self

    def wait(self):
        """Waits for it to end by itself, and returns what it said."""
        said = self.process.communicate(timeout=PATIENCE)[1].decode()
        if self.process.returncode != 0:
            raise AssertionError(f"attach ended with status {self.process.returncode}: {said}")
        return said

    def detach(self):
        self.process.send_signal(signal.SIGINT)
        return self.wait()

    def kill(self):
        with self.process:
            self.process.kill()
