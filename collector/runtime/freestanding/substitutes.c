// What the files that both runtimes share would get from the C library, or from the timers.
#include "collector/runtime/base/clock.h"
#include "collector/runtime/base/interpose.h"
#include "collector/runtime/patch/crashes.h"
#include "collector/runtime/timing/rpc-cache.h"
#include "collector/runtime/timing/thread-end.h"

#include <link.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the loader's name.
struct r_debug _r_debug;
char **environ;

// It is used only for the loader's lock, and only while all threads stand still.
static int iterate_once(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data) {
    return visit(NULL, 0, data);
}

static int find_no_clock(uintptr_t thread, clockid_t *clock) {
    return -1;
}

static uintptr_t find_no_thread(void) {
    return 0;
}

void *tt_next(TtNext which) {
    return which == TT_NEXT_DL_ITERATE_PHDR ? (void *)iterate_once
           : which == TT_NEXT_GETCPUCLOCKID ? (void *)find_no_clock
                                            : (void *)find_no_thread;
}

// A child gets its records in the fork itself, or never.
bool tt_runtime_reopen(void) {
    return false;
}

bool tt_rpc_ask_aside(TtRpcRequest *question) {
    return tt_rpc_ask(question);
}

void tt_crashes_stop_watching(void) {}

void tt_thread_touch(void) {}

bool tt_thread_end_announce(void) {
    if (!tt_gate.open || TT_SYSCALL(SYS_getpid) != tt_runtime.pid)
        return false;
    tt_runtime.process->ended = tt_clock_wall();
    return true;
}

void tt_thread_end_retract(void) {
    tt_runtime.process->ended = 0;
}
