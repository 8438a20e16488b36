// The C library's functions that the runtime stands in for, and those that it needs for itself.
// A program may define the latter too, as a sanitizer does, and not be ready when the runtime
// starts.
#pragma once

typedef enum {
    TT_NEXT_LONGJMP,
    TT_NEXT_BSD_LONGJMP,
    TT_NEXT_SIGLONGJMP,
    TT_NEXT_LONGJMP_CHK,
    TT_NEXT_EXECVE,
    TT_NEXT_EXECVPE,
    TT_NEXT_FEXECVE,
    TT_NEXT_EXECVEAT,
    TT_NEXT_POSIX_SPAWN,
    TT_NEXT_POSIX_SPAWNP,
    TT_NEXT_SYSTEM,
    TT_NEXT_POPEN,
    TT_NEXT_WORDEXP,
    TT_NEXT_CLONE,
    TT_NEXT_SYSCALL,
    TT_NEXT_PRCTL,
    TT_NEXT_SIGACTION,
    TT_NEXT_SIGNAL,
    TT_NEXT_SYSV_SIGNAL,
    TT_NEXT_SIGSET,
    TT_NEXT_DLCLOSE,
    TT_NEXT_FIND_OBJECT,
    TT_NEXT_MONSTARTUP,
    TT_NEXT_MCLEANUP,
    TT_NEXT_STAND_INS, // Their number.
    TT_NEXT_DL_ITERATE_PHDR = TT_NEXT_STAND_INS,
    TT_NEXT_GETAUXVAL,
    TT_NEXT_KEY_CREATE,
    TT_NEXT_SETSPECIFIC,
    TT_NEXT_SELF,
    TT_NEXT_GETCPUCLOCKID,
    TT_NEXT_COUNT,
} TtNext;

// Looks them all up now: dlsym is not safe in a signal handler or after a fork.
void tt_next_prepare(void);

void *tt_next(TtNext which);

#define TT_NEXT(function, which) ((__typeof__(function) *)tt_next(TT_NEXT_##which))
