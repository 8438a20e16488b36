"""Runs the linters over every file of the project. Usage: lint.py BUILD_FOLDER [TOOL…]"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# For C that the tests, benchmarks and fuzzers compile themselves.
LOOSE_FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", '-DGETTEXT_PACKAGE="ticktree"']


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def project_files():
    names = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return [Path(name) for name in names.split("\0") if os.path.isfile(name)]


def with_suffix(*suffixes):
    return [path for path in project_files() if path.suffix in suffixes]


def scripts(interpreters):
    pattern = re.compile(rf"#!.*\b({interpreters})\b".encode())
    return [path for path in project_files() if pattern.match(path.read_bytes())]


def passes(*command):
    return subprocess.run(command, check=False).returncode == 0


def clang_format(build):
    return passes("clang-format", "--dry-run", "--Werror", *with_suffix(".c", ".h", ".cpp"))


def flake8(build):
    return passes("flake8", *sorted({*with_suffix(".py"), *scripts("python3")}))


def shellcheck(build):
    return passes("shellcheck", "--external-sources", "--source-path=SCRIPTDIR",
                  *sorted({*with_suffix(".sh", ".bash"), *scripts("sh|bash")}))


def compile_commands(build, sources):
    """Returns one command for each source: meson's first, or a general one where it has none."""
    known = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        known.setdefault(Path(entry["directory"], entry["file"]).resolve(), entry)
    flags = [*LOOSE_FLAGS, "-I.", "-Icollector/include", f"-I{build}",
             *output_of("pkg-config", "--cflags", "gio-unix-2.0", "json-glib-1.0").split()]
    return [known.get(source.resolve(), {"directory": str(ROOT), "file": str(source),
                                         "arguments": ["cc", *flags, str(source)]})
            for source in sources]


def clang_tidy(build):
    sources = sorted(with_suffix(".c"), key=os.path.getsize, reverse=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(
            json.dumps(compile_commands(build, sources)))

        def check(source):
            result = subprocess.run(["clang-tidy", "-p", folder, "--quiet", source], check=False,
                                    stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            if result.returncode != 0:
                print(result.stdout.decode(errors="replace"), end="", flush=True)
            return result.returncode == 0

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            results = list(pool.map(check, sources))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return all(results)


TOOLS = {"clang-format": clang_format, "flake8": flake8, "shellcheck": shellcheck,
         "clang-tidy": clang_tidy}


def main(build, *names):
    if unknown := set(names) - set(TOOLS):
        sys.exit(f"Unknown linter {', '.join(sorted(unknown))}; there are {', '.join(TOOLS)}.")
    build = Path(build).resolve()
    os.chdir(ROOT)
    if failed := [name for name in names or TOOLS if not TOOLS[name](build)]:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
