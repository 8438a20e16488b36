#include "collector/runtime/base/interpose.h"

#include <dlfcn.h>

static const char *const names[TT_NEXT_COUNT] = {
    [TT_NEXT_LONGJMP] = "longjmp",
    [TT_NEXT_BSD_LONGJMP] = "_longjmp",
    [TT_NEXT_SIGLONGJMP] = "siglongjmp",
    [TT_NEXT_LONGJMP_CHK] = "__longjmp_chk",
    [TT_NEXT_EXECVE] = "execve",
    [TT_NEXT_EXECVPE] = "execvpe",
    [TT_NEXT_FEXECVE] = "fexecve",
    [TT_NEXT_EXECVEAT] = "execveat",
    [TT_NEXT_POSIX_SPAWN] = "posix_spawn",
    [TT_NEXT_POSIX_SPAWNP] = "posix_spawnp",
    [TT_NEXT_SYSTEM] = "system",
    [TT_NEXT_POPEN] = "popen",
    [TT_NEXT_WORDEXP] = "wordexp",
    [TT_NEXT_CLONE] = "clone",
    [TT_NEXT_SYSCALL] = "syscall",
    [TT_NEXT_PRCTL] = "prctl",
    [TT_NEXT_SIGACTION] = "sigaction",
    [TT_NEXT_SIGNAL] = "signal",
    [TT_NEXT_SYSV_SIGNAL] = "__sysv_signal",
    [TT_NEXT_SIGSET] = "sigset",
    [TT_NEXT_DLCLOSE] = "dlclose",
    [TT_NEXT_FIND_OBJECT] = "_dl_find_object",
    [TT_NEXT_MONSTARTUP] = "__monstartup",
    [TT_NEXT_MCLEANUP] = "_mcleanup",
    [TT_NEXT_DL_ITERATE_PHDR] = "dl_iterate_phdr",
    [TT_NEXT_GETAUXVAL] = "getauxval",
    [TT_NEXT_KEY_CREATE] = "pthread_key_create",
    [TT_NEXT_SETSPECIFIC] = "pthread_setspecific",
    [TT_NEXT_SELF] = "pthread_self",
    [TT_NEXT_GETCPUCLOCKID] = "pthread_getcpuclockid",
};

static void *functions[TT_NEXT_COUNT];

void *tt_next(TtNext which) {
    if (!functions[which])
        functions[which] = dlsym(RTLD_NEXT, names[which]);
    // The user may have preloaded the C library itself, ahead of the runtime.
    if (!functions[which] &&
        (which >= TT_NEXT_STAND_INS || which == TT_NEXT_SYSCALL || which == TT_NEXT_SIGACTION))
        functions[which] = dlsym(RTLD_DEFAULT, names[which]);
    return functions[which];
}

void tt_next_prepare(void) {
    for (TtNext which = 0; which < TT_NEXT_COUNT; which++)
        tt_next(which);
}
