#include "collector/runtime/base/seccomp.h"

#include "collector/protocol/bpf.h"
#include "collector/runtime/base/state.h"

enum {
    MAX_FILTERS = 256,
    MAX_STEPS = 65536,
    INSTALLING = 1 << 30, // In TtGate.seccomp_holds.
    // A signal handler that jumps away leaves a hold for good, so each wait ends, after a second or
    // two.
    INSTALLER_NAPS = 10000,
    INSTALLER_NAP_NS = 100000,
    HOLDER_SPINS = 1 << 26,
};

typedef struct {
    uint32_t met; // 0, or 1 + the number of filters when the runtime first saw the thread.
    bool installing;
} Thread;

typedef struct {
    struct sock_fprog program;
    const Thread *installer; // NULL if it binds all threads.
} Filter;

static TT_THREAD_LOCAL Thread self;
static Filter filters[MAX_FILTERS];
static struct sock_filter steps[MAX_STEPS];
static uint32_t filter_count, step_count;
static bool has_unknown; // Then nothing is allowed.

void tt_seccomp_meet_thread(void) {
    if (!self.met)
        self.met = 1 + TT_READ(filter_count);
}

bool tt_seccomp_hold(void) {
    for (int spins = 0; spins < HOLDER_SPINS; spins++) {
        int32_t holds = TT_READ(tt_gate.seccomp_holds);
        if (holds < INSTALLING &&
            __sync_bool_compare_and_swap(&tt_gate.seccomp_holds, holds, holds + 1))
            return true;
        if (holds >= INSTALLING && self.installing)
            break;
        tt_spin_hint();
    }
    return false;
}

// A fork in a signal handler clears the count under a holder.
void tt_seccomp_release(void) {
    int32_t holds;
    do
        holds = TT_READ(tt_gate.seccomp_holds);
    while (holds % INSTALLING &&
           !__sync_bool_compare_and_swap(&tt_gate.seccomp_holds, holds, holds - 1));
}

static bool binds_caller(uint32_t index) {
    const Thread *installer = filters[index].installer;
    return !installer || installer == &self || !self.met || index + 1 < self.met;
}

bool tt_seccomp_next_filter(uint32_t *cursor, struct sock_fprog *filter) {
    while (*cursor < __atomic_load_n(&filter_count, __ATOMIC_ACQUIRE))
        if (binds_caller((*cursor)++)) {
            *filter = filters[*cursor - 1].program;
            return true;
        }
    return false;
}

bool tt_seccomp_allows(long number, const long arguments[6]) {
    struct sock_fprog filter;
    for (uint32_t cursor = 0; tt_seccomp_next_filter(&cursor, &filter);) {
        // A filter can tell one module's calls from another's, but knows nothing of this one.
        struct seccomp_data call = {(int)number, TT_AUDIT_ARCH, (uintptr_t)tt_syscall, {0}};
        __builtin_memcpy(call.args, arguments, sizeof call.args);
        if (!TT_AUDIT_ARCH || !tt_bpf_allows(&filter, &call))
            return false;
    }
    return !TT_READ(has_unknown);
}

static Filter *find_same(const struct sock_fprog *program) {
    for (Filter *filter = filters; filter < filters + filter_count; filter++)
        if (filter->program.len == program->len &&
            tt_same_bytes(filter->program.filter, program->filter, program->len * sizeof *steps))
            return filter;
    return NULL;
}

// Each thread of a pool may install the same filter.
static void add(const struct sock_fprog *program, const Thread *installer) {
    Filter *same = find_same(program);
    if (same && filter_count >= MAX_FILTERS / 2) {
        same->installer = NULL;
        return;
    }
    if (filter_count == MAX_FILTERS || (!same && step_count + program->len > MAX_STEPS)) {
        has_unknown = true;
        return;
    }
    struct sock_filter *code = same ? same->program.filter : steps + step_count;
    if (!same) {
        __builtin_memcpy(code, program->filter, program->len * sizeof *steps);
        step_count += program->len;
    }
    filters[filter_count] = (Filter){{program->len, code}, installer};
    TT_PUBLISH(filter_count, filter_count + 1);
}

void tt_seccomp_inherit(const struct sock_fprog *filter) {
    if (filter)
        add(filter, NULL);
    else
        has_unknown = true;
}

void tt_seccomp_begin_install(void) {
    self.installing = true;
    for (int naps = 0;; naps++) {
        int32_t holds = naps < INSTALLER_NAPS ? 0 : TT_READ(tt_gate.seccomp_holds) % INSTALLING;
        if (__sync_bool_compare_and_swap(&tt_gate.seccomp_holds, holds, holds + INSTALLING))
            return;
        tt_nap(INSTALLER_NAP_NS);
    }
}

void tt_seccomp_end_install(const struct sock_fprog *filter, bool for_all_threads) {
    if (filter)
        add(filter, &self);
    // The others get all of this thread's filters, not only the new one.
    for (uint32_t i = 0; filter && for_all_threads && i < filter_count; i++)
        if (binds_caller(i))
            filters[i].installer = NULL;
    __atomic_and_fetch(&tt_gate.seccomp_holds, INSTALLING - 1, __ATOMIC_SEQ_CST);
    self.installing = false;
}
