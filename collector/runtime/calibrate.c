#include "collector/runtime/calibrate.h"

#include "collector/runtime/hooks.h"
#include "collector/runtime/plans.h"
#include "collector/runtime/timing.h"

enum { ROUNDS = 9, CALLS = 200 };

typedef void (*Subject)(void);

static __attribute__((noinline)) void plain(void) {
    TT_ORDER();
    __asm__ volatile("");
}

static __attribute__((noinline)) void hooked(void) {
    __cyg_profile_func_enter((void *)hooked, __builtin_return_address(0));
    __cyg_profile_func_exit((void *)hooked, __builtin_return_address(0));
    __asm__ volatile("");
}

static __attribute__((noinline)) int64_t time_calls(Subject subject) {
    __asm__ volatile("" : "+r"(subject));
    int64_t start = tt_clock_now();
    for (int i = 0; i < CALLS; i++)
        subject();
    return tt_clock_now() - start;
}

static int64_t least_time(Subject subject) {
    int64_t least = INT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t time = time_calls(subject);
        least = time < least ? time : least;
    }
    return least;
}

static int32_t per_call(int64_t time) {
    return time > 0 ? (int32_t)(time / CALLS) : 0;
}

// The fastest round is the one that nothing else disturbed.
static TtCallCost measure(TtThread *thread, Subject subject) {
    int64_t bare = least_time(plain), least = INT64_MAX, inside = 0;
    time_calls(subject);
    TtArc *arc = thread->shared->arcs;
    if (arc == thread->base->arc)
        return (TtCallCost){0};
    for (int round = 0; round < ROUNDS; round++) {
        arc->credit = 0;
        int64_t before = arc->to->self, time = time_calls(subject);
        if (time < least) {
            least = time;
            inside = arc->to->self - before;
        }
    }
    // The host does not know this thread, so its tick stands still.
    arc->next_timed = UINT64_MAX;
    bool reads_first = thread->reads_first;
    thread->reads_first = false;
    int64_t untimed = least_time(subject);
    thread->reads_first = reads_first;
    return (TtCallCost){
        .inner = per_call(inside - bare / 2),
        .outer = per_call(least - inside - bare / 2),
        .untimed = per_call(untimed - bare),
    };
}

void tt_calibrate(void) {
    TtHeader *header = tt_runtime.header;
    TtThread *thread = tt_thread_new_scratch();
    if (!thread)
        return;
    TtMute mute = tt_thread_mute();
    tt_local = (TtLocal){.thread = thread};
    tt_runtime.calibrating = true;
    header->cost[0] = measure(thread, hooked);
    if (tt_plans_can_patch())
        header->cost[TT_ARC_PATCHED] = measure(thread, tt_plans_subject);
    tt_runtime.calibrating = false;
    tt_thread_unmute(mute);
}
