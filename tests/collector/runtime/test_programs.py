"""Each hard program behaves as it does alone and is counted exactly, however it was built.

A program states what to check in comments:

    // flags: FLAG...               for the compiler
    // builds: BUILD...             only these, as when it expects counts of inlined functions
    // plugins: NAME...             built from programs/plugins, beside it
    // expect calls FUNCTION N
    // expect edge CALLER CALLEE N
    // expect lasts FUNCTION MS     its tree time is at least this
    // expect processes N
    // expect warnings N            of a signal handler that switches coroutines, where callers come
                                    from the timers or hooks; otherwise, and if not stated, 0
    // expect exit STATUS           as a shell reports it

Status 77 means that this machine cannot run it.
"""

import runner
from harness import BUILDS
from recorded import PROGRAMS, Recorded

SOURCES = sorted(PROGRAMS.glob("[!.]*.c*"))


def comments(source, word):
    rows = [line.split()[1:] for line in source.read_text().splitlines() if line[:3] == "// "]
    return [row[1:] for row in rows if row[0] == word]


def setting(source, word):
    return [value for row in comments(source, word) for value in row]


def edge_calls(profile, caller, callee):
    """Calls from the nearest function of the program itself, past a library call."""
    library = {f["symbol"] for f in profile.functions if f["library"]}
    return profile.edges[caller, callee] + sum(
        profile.edges[via, callee] for via in library if (caller, via) in profile.edges)


def check(case, source, compiler, flags, options):
    program = case.compile(source, *flags, *setting(source, "flags:"), compiler=compiler)
    for name in setting(source, "plugins:"):
        case.compile(PROGRAMS / "plugins" / f"{name}.c", "-fPIC", "-shared", *flags,
                     compiler=compiler, name=f"{name}.so")
    expectations = comments(source, "expect")
    if not options and "-finstrument-functions" not in flags:
        expectations = [row for row in expectations if row[0] != "warnings"]
    # musl runs a thread's destructors from where the thread ends, without unwinding first.
    if compiler == "musl-gcc":
        expectations = [row for row in expectations if (row[0], *row[2:3]) != ("edge", "destroy")]
    if not any(row[0] == "warnings" for row in expectations):
        expectations.append(["warnings", "0"])
    alone = case.execute(program, status=None)
    if alone.returncode == 77:
        case.skipTest("needs AVX")
    profile = case.record_like(alone, program, options=options)
    measures = {
        "calls": lambda wanted, name: profile.calls[name],
        "edge": lambda wanted, caller, callee: edge_calls(profile, caller, callee),
        "lasts": lambda wanted, name: min(profile.tree[name] // 1000000, wanted),
        "processes": lambda wanted: sum(row["count"] for row in profile.report["processes"]),
        "warnings": lambda wanted: sum("coroutines" in text for text in profile.report["warnings"]),
        "exit": lambda wanted: alone.returncode,
    }
    wrong = [f"{kind} {' '.join(names)}: {found}, not {wanted}"
             for kind, *names, wanted in expectations
             if (found := measures[kind](int(wanted), *names)) != int(wanted)]
    case.assertFalse(wrong)


def make_case(name, compiler, build, *extra, sources=SOURCES, options=()):
    tests = {f"test_{source.stem}":
             lambda case, source=source:
             check(case, source, compiler, [*BUILDS[build], *extra], options)
             for source in sources if build in (setting(source, "builds:") or BUILDS)}
    globals()[name] = type(name, (Recorded,), tests)


for build in BUILDS:
    for compiler in "gcc", "clang":
        make_case(f"{build}_{compiler}", compiler, build)

for build in "hooks", "plain":
    make_case(f"{build}_every_call", "gcc", build, options=["--time-every-call"])

# The shapes of frames change with these options, so the programs that leave frames run again.
LEAVING = [source for source in SOURCES
           if any(word in source.stem for word in ("jump", "jmp", "exception", "frames", "corout"))]
make_case("unoptimized", "gcc", "hooks", "-O0", "-no-pie", "-fno-pie", sources=LEAVING)
make_case("optimized", "clang", "hooks", "-O3", "-D_FORTIFY_SOURCE=2", sources=LEAVING)
make_case("fortified", "gcc", "plain", "-O3", "-D_FORTIFY_SOURCE=2", "-no-pie", sources=LEAVING)

# These get the freestanding runtime, which has no timers, and counts what clone() starts and the C
# library's own functions too.
STATIC = [source for source in SOURCES
          if not source.stem.startswith(("dlopen", "exec_forms", "fork_forms", "qsort",
                                         "raw_clone"))]
MUSL = [source for source in SOURCES if source.stem in (
    "ctor_dtor", "dlopen_plugins", "exec_self", "fork", "qsort_callback", "short_threads",
    "signal_forks", "tail_calls", "thread_endings")]
make_case("static", "gcc", "plain", "-static", sources=STATIC)
make_case("musl", "musl-gcc", "plain", sources=MUSL)

if __name__ == "__main__":
    runner.main()
