"""Drives the real window on a private X server: real input in, what is on screen out.

Input comes from xdotool, and a preloaded probe (probe.c) reports the mapped widgets. Everything
that looks for something waits for it, so a slow machine only makes a test slower. With
TICKTREE_SCREENSHOTS set to a folder, a failed wait leaves a picture of the screen there.
"""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from harness import BUILD, Case

PROGRAM = BUILD / "ui" / "ticktree-window"
PROBE = BUILD / "tests" / "ui" / "libprobe.so"
PATIENCE = float(os.environ.get("TICKTREE_PATIENCE", 60))
VIEWS = "overview", "callers", "graph", "flame", "tree", "calls", "source", "compare", "waits"
GTK_SETTINGS = """[Settings]
gtk-enable-animations=0
gtk-cursor-blink=0
gtk-double-click-time=300
gtk-font-name=Cantarell 11
"""


class Widget:
    """A widget as it was at one moment. Its place is in pixels of its X window."""

    def __init__(self, fields, parent=None):
        self.parent = parent
        for key in "type", "name", "css", "text", "label", "description", "tooltip":
            setattr(self, key, fields.get(key, ""))
        for key in "sensitive", "focused", "selected", "checked", "busy", "labelled":
            setattr(self, key, key in fields)
        for key in "surface", "x", "y", "width", "height":
            setattr(self, key, fields.get(key, 0))
        self.children = [Widget(child, self) for child in fields["children"]]

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()

    def all(self, words=None, **fields):
        """The widgets in this one whose name, text, label or tooltip is `words`."""
        return [w for w in self.walk()
                if (words is None or words in (w.name, w.text, w.label, w.tooltip))
                and all(getattr(w, key) == value for key, value in fields.items())]

    def texts(self):
        return [w.text or w.label for w in self.walk() if w.text or w.label]

    def __repr__(self):
        return f"<{self.type} {self.name!r} {self.text or self.label!r}>"


class Desktop:
    """An X server, a session bus and a home folder that nothing else uses."""

    def __init__(self, folder, size=(1400, 900)):
        self.folder, self.processes = Path(folder), []
        home = self.folder / "home"
        (home / ".config" / "gtk-4.0").mkdir(parents=True)
        (home / ".config" / "gtk-4.0" / "settings.ini").write_text(GTK_SETTINGS)
        (home / "run").mkdir(mode=0o700)
        self.environment = {
            key: value for key, value in os.environ.items()
            if not key.startswith(("XDG_", "WAYLAND_", "GTK_", "GDK_", "DBUS_", "AT_SPI"))
        } | {
            "HOME": str(home), "XDG_RUNTIME_DIR": str(home / "run"), "GDK_BACKEND": "x11",
            "XDG_CACHE_HOME": str(BUILD / "tests" / "ui" / "cache"), "LC_ALL": "C.UTF-8",
            "GSK_RENDERER": "cairo", "GSETTINGS_BACKEND": "keyfile", "GTK_A11Y": "test",
            "GIO_USE_VFS": "local", "GIO_USE_VOLUME_MONITOR": "unix", "ADW_DISABLE_PORTAL": "1",
            "GDK_DEBUG": "gl-disable", "G_DEBUG": "fatal-criticals",
        }
        self.environment["DISPLAY"] = ":" + self._serve(
            "Xvfb", "-displayfd", "1", "-noreset", "-r", "-nolisten", "tcp",
            "-screen", "0", f"{size[0]}x{size[1]}x24")
        self.environment["DBUS_SESSION_BUS_ADDRESS"] = self._serve(
            "dbus-daemon", "--session", "--print-address", f"--address=unix:dir={home / 'run'}")

    def use_gtk_defaults(self):
        """Gives later windows what a user has: OpenGL, animations and a blinking cursor."""
        (self.folder / "home/.config/gtk-4.0/settings.ini").unlink()
        del self.environment["GSK_RENDERER"], self.environment["GDK_DEBUG"]

    def _serve(self, *command):
        """Starts a server and returns the line with which it announces itself."""
        server = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        with server.stdout:
            return server.stdout.readline().strip()

    def start(self, *command, environment=None, **options):
        options = {"cwd": self.folder, "stdin": subprocess.DEVNULL} | options
        process = subprocess.Popen(command, env=self.environment | (environment or {}),
                                   start_new_session=True, **options)
        self.processes.append(process)
        return process

    def run(self, *command, check=True):
        return subprocess.run([str(word) for word in command], env=self.environment, check=check,
                              stdout=subprocess.PIPE, text=True, timeout=PATIENCE).stdout

    def close(self):
        for process in reversed(self.processes):
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)
                try:
                    process.wait(10)
                except subprocess.TimeoutExpired:
                    print(f"{process.args[0]} did not end on SIGTERM", file=sys.stderr)
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()


class Window:
    """One run of the window's program. A target is a Widget, or words for find()."""

    def __init__(self, desktop, *arguments, environment=None, **options):
        self.desktop = desktop
        stem = desktop.folder / "home" / f"window-{len(desktop.processes)}"
        self.socket, self.log = stem.with_suffix(".socket"), stem.with_suffix(".log")
        self.stall = self.work = self.pressed = self.painted = 0
        self._clicked = None, 0
        self._killed = False
        self.tolerated = None  # Part of a warning that is no fault.
        sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0:detect_leaks=0"
        environment = {"LD_PRELOAD": PROBE.name, "LD_LIBRARY_PATH": str(PROBE.parent),
                       "TICKTREE_PROBE": str(self.socket),
                       "ASAN_OPTIONS": sanitizer} | (environment or {})
        with self.log.open("w") as log:
            self.process = desktop.start(PROGRAM, *arguments, environment=environment,
                                         stdout=log, stderr=log, **options)
        self.wait(lambda: self.screen().children, "the window")

    # Looking

    def screen(self):
        """The present state of all windows, as the children of one Widget."""
        self.check()
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(PATIENCE)
                connection.connect(str(self.socket))
                with connection.makefile("rb") as stream:
                    answer = json.load(stream)
        except (FileNotFoundError, ConnectionError, json.JSONDecodeError):
            return Widget({"children": []})
        self.stall = max(self.stall, answer["stall"] / 1e6)
        self.work = max(self.work, answer["work"] / 1e6)
        self.pressed, self.painted = answer["input"] / 1e6, answer["paint"] / 1e6
        return Widget({"children": answer["windows"]})

    def check(self):
        """Fails if the program has died, as it does on a critical."""
        if self.process.poll() and not self._killed:
            raise AssertionError(f"The window ended with status {self.process.returncode}:\n"
                                 + self.log.read_text(errors="replace"))

    def wait(self, condition, what="a condition"):
        """Returns the first true result of `condition`."""
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            if time.monotonic() > deadline:
                if folder := os.environ.get("TICKTREE_SCREENSHOTS"):
                    self.screenshot(Path(folder) / "failure.png")
                what = what() if callable(what) else what
                raise AssertionError(f"Waited in vain for {what}. On screen: "
                                     f"{list(dict.fromkeys(self.screen().texts()))}\n"
                                     + self.log.read_text(errors="replace")[-1500:])
            time.sleep(0.03)
        return result

    def expect(self, getter, expected):
        """Waits until `getter` returns `expected`."""
        self.wait(lambda: getter() == expected, lambda: f"{expected!r}, and got {getter()!r}")

    def all(self, words=None, within=None, **fields):
        """What matches now, with the newest window first. `within` is words for an ancestor."""
        scopes = self.screen().children[::-1]
        if within:
            scopes = [found for scope in scopes for found in scope.all(within)]
        return [found for scope in scopes for found in scope.all(words, **fields)]

    def find(self, words=None, within=None, **fields):
        """Waits for a widget that has been laid out. One in a menu comes first."""
        def look():
            found = [w for w in self.all(words, within, **fields) if w.width > 0]
            return max(found, key=_in_popover, default=None)
        return self.wait(look, f"{words or ''} {fields or ''}")

    def gone(self, words=None, within=None, **fields):
        self.wait(lambda: not self.all(words, within, **fields), f"{words} {fields} to go")

    def texts(self, within=None):
        return [w.text or w.label for w in self.all(within=within) if w.text or w.label]

    def shows(self, part, within=None):
        """Waits for a text or an accessible label that contains `part`, and returns it."""
        return self.wait(lambda: [t for t in self.texts(within) if part in t], repr(part))[0]

    def rows(self, table, **fields):
        """The texts of the rows in sight in the table of that name."""
        def look():
            rows = sorted(self.all(within=table, css="row", **fields), key=lambda row: row.y)
            cells = [[c.label for c in row.all(css="tablecell") if c.width] for row in rows]
            cells = [row for row in cells if row]
            return all(map(any, cells)) and [cells]  # New rows have no text until the next frame.
        return self.wait(look, f"{table} to be drawn")[0]

    def names(self, table, **fields):
        return [row[0] for row in self.rows(table, **fields)]

    def selection(self):
        """The full name of the selected function."""
        return "".join(w.text for w in self.all(name="selection"))

    def settle(self):
        """Waits until no worker is busy and no more frames are drawn."""
        def quiet():
            before = self.painted
            time.sleep(0.05)
            return not self.screen().all(busy=True) and self.painted == before
        self.wait(quiet, "the window to settle")

    def clipboard(self):
        return self.desktop.run("xclip", "-selection", "clipboard", "-out", check=False)

    def screenshot(self, path, target=None):
        """Saves the screen, or one widget of it, as a PNG file."""
        widget = target and self._resolve(target)
        crop = ["-crop", f"{widget.width}x{widget.height}+{widget.x}+{widget.y}",
                "+repage"] if widget else []
        self.desktop.run("import", "-window", widget.surface if widget else "root", *crop, path)

    # Acting

    def _resolve(self, target, within=None):
        """Finds a target that is sensitive and has stopped moving."""
        if isinstance(target, Widget):
            return target
        places = []

        def still():
            widget = self.find(target, within, sensitive=True)
            places.append((widget.surface, widget.x, widget.y, widget.width, widget.height))
            return widget if places[-2:-1] == places[-1:] else None
        return self.wait(still, f"{target} to stop moving")

    def xdotool(self, *arguments):
        return self.desktop.run("xdotool", *arguments)

    def hover(self, target, at=None, within=None):
        """Moves the pointer to the middle of a target, or to `at` from its top left corner."""
        widget = self._resolve(target, within)
        x, y = at or (widget.width / 2, widget.height / 2)
        place = widget.surface, round(widget.x + x), round(widget.y + y)
        self.xdotool("mousemove", "--window", *place)
        return place

    def click(self, target, at=None, within=None, button=1, count=1, slow=False):
        """Buttons 4 and 5 scroll up and down. A `slow` click lasts as long as a hand's."""
        widget = self._resolve(target, within)
        place = self.hover(widget, at)
        if place == self._clicked[0]:  # Two clicks are not to become a double click.
            time.sleep(max(0, self._clicked[1] + 0.35 - time.monotonic()))
        self._focus()
        if slow:
            self.xdotool("mousedown", button, "sleep", 0.1)
            self.screen()
            self.xdotool("mouseup", button)
        else:
            self.xdotool("click", "--repeat", count, "--delay", 1, button)
        self._clicked = place, time.monotonic()
        if _in_popover(widget):  # A menu keeps the keyboard for a frame or two after its choice.
            self.screen()
            time.sleep(0.1)
            self.screen()

    def click_holding(self, key, target, within=None):
        self._focus()
        self.xdotool("keydown", key)
        self.click(target, within=within)
        self.xdotool("keyup", key)

    def drag(self, target, start, end):
        widget = self._resolve(target)
        self.hover(widget, start)
        self.xdotool("mousedown", 1)
        for part in 0.3, 0.6, 1:
            self.hover(widget, [a + (b - a) * part for a, b in zip(start, end)])
            self.screen()
        self.xdotool("mouseup", 1)

    def _focus(self):
        """Does a window manager's job: the newest window gets the keyboard."""
        def focus():
            screen = self.screen()
            if screen.all(css="popover") or not screen.children:
                return screen.children
            command = "xdotool", "windowfocus", str(screen.children[-1].surface)
            return subprocess.run(command, env=self.desktop.environment, check=False,
                                  stderr=subprocess.DEVNULL).returncode == 0
        self.wait(focus, "a window to take the keyboard")

    def key(self, *keys):
        """Presses keys as xdotool names them, such as "ctrl+f" and "Return"."""
        self._focus()
        self.xdotool("key", "--delay", 2, *keys)

    def type(self, text):
        self._focus()
        self.xdotool("type", "--delay", 2, "--", text)

    def fill(self, target, text):
        """Replaces the text of an entry."""
        self.click(target)
        self.key("ctrl+a", "BackSpace")
        self.type(text)

    def choose_file(self, path, replace=False):
        """Answers the file chooser that is opening, and its question about a file that exists."""
        chooser = self.find(type="GtkFileChooserDialog")
        if not chooser.all(type="GtkFileChooserEntry"):
            self.key("ctrl+l")
        self.find(type="GtkText", focused=True, within="GtkFileChooserEntry")
        self.key("ctrl+a")
        self.type(str(path))
        self.key("shift+End", "Delete")  # What a late completion has left.
        self.find(text=str(path), type="GtkFileChooserEntry")

        def accepted():  # The chooser ignores Return until it has read the folder.
            self.key("Return")
            for _ in range(30):
                if replace and self.all(type="GtkMessageDialog"):
                    self.key("alt+r")
                if not self.all(type="GtkFileChooserDialog"):
                    return True
                time.sleep(0.05)
            return False
        self.wait(accepted, "the file chooser to close")

    def show_view(self, name):
        """Brings forward the view of that name in the table of views, by its shortcut."""
        self.find("totals")
        self.key(f"alt+{VIEWS.index(name) + 1}")
        return self.find(name=name)

    def select(self, name):
        """Selects a function through the search, and clears the search again."""
        self.find("totals")
        self.key("ctrl+f")
        self.type(name)
        self.find(name="search", text=name)
        self.settle()
        self.click(self.wait(lambda: [cell for cell in self.all(within="functions", css="tablecell")
                                      if cell.label.split(" ")[0] == name], name)[0])
        self.wait(lambda: name in self.selection(), f"{name} to be selected")
        self.key("ctrl+f", "Escape")
        self.find(name="search", text="")

    def profile(self, program, **fields):
        """Fills in the Profile dialog, and starts the program."""
        self.click("Profile")
        for name, text in ({"program": program} | fields).items():
            self.fill(name, str(text))
        self.click("accept")
        self.leave_terminal()

    def leave_terminal(self):
        """Gives the window's shortcuts back, which the terminal of a new program takes."""
        self.wait(lambda: self.all(name="terminal", focused=True)
                  or self.all("Profile Again", within="run"), "the program to start")
        self.key("F6")

    @contextlib.contextmanager
    def stuck(self):
        """Holds the main loop, as a long computation or a frozen display would."""
        hold = Path(f"{self.socket}.hold")
        hold.touch()
        self.screen()
        try:
            yield
        finally:
            hold.unlink()

    def resize(self, width, height):
        self.xdotool("windowsize", self.find(type="TtWindow").surface, width, height)

    def kill(self):
        self._killed = True
        self.process.kill()
        self.process.wait()

    def ended(self):
        """Waits for the program to end, and returns its status."""
        return self.process.wait(PATIENCE)

    def complaints(self):
        """What GTK and GLib warned of."""
        return [line for line in self.log.read_text(errors="replace").splitlines()
                if ("CRITICAL" in line or "WARNING" in line or "runtime error" in line)
                and not (self.tolerated and self.tolerated in line)]


def process_memory(process, field="VmRSS"):
    """One of the kernel's memory figures for a process, in bytes."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split(field + ":")[1].split()[0]) * 1024


def _in_popover(widget):
    while widget and widget.css != "popover":
        widget = widget.parent
    return widget is not None


class WindowCase(Case):
    """A test with a desktop of its own. A critical or a warning in any window fails it."""

    screen_size = 1400, 900

    def setUp(self):
        super().setUp()
        self.desktop = Desktop(self.folder, self.screen_size)
        self.addCleanup(self.desktop.close)

    def open(self, *arguments, **options):
        """Starts the window in the scratch folder. Options go to Window."""
        window = Window(self.desktop, *arguments, **options)
        self.addCleanup(self._check, window)
        return window

    def open_text(self, text, **options):
        """Starts the window on a file with this text, and waits for its functions."""
        (self.folder / "trace.log").write_text(text)
        window = self.open("trace.log", **options)
        window.wait(lambda: window.rows("functions"), "rows")
        return window

    def _check(self, window):
        window.screen()
        self.assertEqual(window.complaints(), [])
