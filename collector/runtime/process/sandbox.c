#include "collector/runtime/process/sandbox.h"

#include "collector/runtime/base/seccomp.h"
#include "collector/runtime/patch/crashes.h"
#include "collector/runtime/timing/threads.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP_IF(value, distance) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, distance, 0)

static struct sock_filter strict_steps[] = {
    LOAD(arch),
    SKIP_IF(TT_AUDIT_ARCH, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_THREAD),
    LOAD(nr),
    SKIP_IF(SYS_read, 4),
    SKIP_IF(SYS_write, 3),
    SKIP_IF(SYS_exit, 2),
    SKIP_IF(SYS_rt_sigreturn, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_THREAD),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
};

static const struct sock_fprog strict_filter = {sizeof strict_steps / sizeof *strict_steps,
                                                strict_steps};

static bool is_strict(long number, const long *arguments) {
    if (number == SYS_prctl)
        return (int)arguments[0] == PR_SET_SECCOMP && arguments[1] == SECCOMP_MODE_STRICT;
    return (unsigned)arguments[0] == SECCOMP_SET_MODE_STRICT && !(unsigned)arguments[1] &&
           !arguments[2];
}

// Libraries probe the kernel's features with a null filter.
static bool has_filter(long number, const long *arguments) {
    if (number == SYS_prctl)
        return (int)arguments[0] == PR_SET_SECCOMP && arguments[1] == SECCOMP_MODE_FILTER;
    return (unsigned)arguments[0] == SECCOMP_SET_MODE_FILTER && arguments[2];
}

bool tt_sandbox_is_entered_by(long number, const long arguments[6]) {
    return (number == SYS_prctl || number == SYS_seccomp) && TT_READ(tt_runtime.header) &&
           (is_strict(number, arguments) || has_filter(number, arguments));
}

// Where strict mode forbids reading the cycle counter, a filter of the same effect takes its place.
// A thread that has a filter is refused strict mode, and has to stay so.
static bool may_replace_strict_mode(void) {
    return TT_STRICT_MODE_STOPS_CYCLES && TT_SYSCALL(SYS_prctl, PR_GET_SECCOMP) == 0 &&
           TT_SYSCALL(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1) == 0;
}

long tt_sandbox_enter(long number, const long arguments[6]) {
    // These come easier while system calls are allowed.
    tt_thread_touch();
    tt_reserve_memory();
    tt_crashes_stop_watching();

    bool strict = is_strict(number, arguments);
    const struct sock_fprog *filter = strict ? &strict_filter : (const void *)arguments[2];
    unsigned flags = number == SYS_seccomp ? (unsigned)arguments[1] : 0;
    bool replaced = strict && may_replace_strict_mode();
    tt_seccomp_begin_install();
    long result = replaced ? tt_syscall6(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                                         (long)filter, 0, 0, 0)
                           : tt_syscall_for_program(number, arguments);
    // Any other positive result is a thread that TSYNC could not bind.
    bool installed = result == 0 || (result > 0 && flags & SECCOMP_FILTER_FLAG_NEW_LISTENER);
    tt_seccomp_end_install(installed ? filter : NULL, flags & SECCOMP_FILTER_FLAG_TSYNC);
    return result;
}

long tt_sandbox_bequeath(void) {
    long list = 0;
    struct sock_fprog filter;
    for (uint32_t cursor = 0; list >= 0 && tt_seccomp_next_filter(&cursor, &filter);)
        list = tt_filter_store_add(&tt_runtime.header->filters, list, &filter);
    return list;
}

void tt_sandbox_inherit(const TtHeader *header, long list) {
    int64_t rest = tt_runtime.attached ? header->filters.attached : list;
    struct sock_fprog filter;
    while (rest && tt_filter_store_pop(&header->filters, &rest, &filter))
        tt_seccomp_inherit(&filter);
    if (rest)
        tt_seccomp_inherit(NULL);
}
