// A library of its own, preloaded where a D program's runtime keeps its hooks. It hides any earlier
// trace.log from that runtime, which would merge into it and damage it, and diverts the new one.
#include "collector/library/dlang.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef FILE *Opener(const char *path, const char *mode);

// They have C names of their own, because <stdio.h> may declare fopen() as fopen64().
__attribute__((visibility("default"))) Opener stand_in __asm__("fopen");
__attribute__((visibility("default"))) Opener stand_in_64 __asm__("fopen64");

static uintptr_t bounds[TT_DLANG_BOUNDS];
static char log_path[PATH_MAX];
static pid_t program;

// Takes Ticktree's part out of the environment again.
__attribute__((constructor)) static void start(void) {
    char *value = getenv(TT_DLANG_VARIABLE);
    if (!value)
        return;
    for (int i = 0; i < TT_DLANG_BOUNDS; i++)
        bounds[i] = strtoumax(value, &value, 16);
    snprintf(log_path, sizeof log_path, "%s", value + strspn(value, " "));
    program = getpid();
    unsetenv(TT_DLANG_VARIABLE);
    const char *libraries = getenv("LD_PRELOAD");
    const char *theirs = libraries ? strchr(libraries, ':') : NULL;
    if (theirs)
        setenv("LD_PRELOAD", theirs + 1, true);
    else
        unsetenv("LD_PRELOAD");
}

// Without symbols, only the file's name tells the profiler's calls from the program's own.
static bool is_profilers(const char *path, const void *caller) {
    if (!bounds[0])
        return path && (strcmp(path, "trace.log") == 0 || strcmp(path, "trace.def") == 0);
    uintptr_t address = (uintptr_t)caller - _r_debug.r_map->l_addr;
    for (int i = 0; i < TT_DLANG_BOUNDS; i += 2)
        if (address > bounds[i] && address <= bounds[i + 1])
            return true;
    return false;
}

// The profiler writes the log and then the link order. A forked child's log would repeat the calls
// from before the fork.
static FILE *open_for(const void *caller, const char *name, const char *path, const char *mode) {
    Opener *next = dlsym(RTLD_NEXT, name);
    if (!is_profilers(path, caller))
        return next(path, mode);
    if (*mode == 'r') {
        errno = ENOENT;
        return NULL;
    }
    FILE *log = program == getpid() && *log_path ? next(log_path, mode) : NULL;
    program = 0;
    return log ? log : next("/dev/null", mode);
}

FILE *stand_in(const char *path, const char *mode) {
    return open_for(__builtin_return_address(0), "fopen", path, mode);
}

FILE *stand_in_64(const char *path, const char *mode) {
    return open_for(__builtin_return_address(0), "fopen64", path, mode);
}
