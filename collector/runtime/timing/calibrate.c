#include "collector/runtime/timing/calibrate.h"

#include "collector/runtime/timing/brief.h"
#include "collector/runtime/timing/hooks.h"
#include "collector/runtime/timing/timers.h"

enum { ROUNDS = 9, CALLS = 200 };

typedef void (*Subject)(void);

static __attribute__((noinline)) void plain(void) {
    __asm__ volatile("");
}

typedef void (*Hook)(void *, void *);

// A program reaches the hooks by one more jump, in its PLT.
static __attribute__((noinline)) void enter_entry(void *function, void *site) {
    static const volatile Hook slot = __cyg_profile_func_enter;
    slot(function, site);
}

static __attribute__((noinline)) void exit_entry(void *function, void *site) {
    static const volatile Hook slot = __cyg_profile_func_exit;
    slot(function, site);
}

static __attribute__((noinline)) void hooked(void) {
    // As an argument would, this lives across the first hook, and as a result across the second.
    long kept;
    __asm__ volatile("" : "=r"(kept));
    enter_entry((void *)hooked, __builtin_return_address(0));
    exit_entry((void *)hooked, __builtin_return_address(0));
    __asm__ volatile("" : : "r"(kept));
}

static __attribute__((noinline)) int64_t time_calls(Subject subject) {
    __asm__ volatile("" : "+r"(subject));
    int64_t start = tt_clock_wall();
    for (int i = 0; i < CALLS; i++)
        subject();
    return tt_clock_wall() - start;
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

// The time of the fastest round, which is the one that nothing else disturbed, and how much of it
// was added to `inside`.
static int64_t best_round(Subject subject, const volatile int64_t *inside, int64_t *added) {
    int64_t least = INT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t before = *inside, time = time_calls(subject);
        if (time < least) {
            least = time;
            *added = *inside - before;
        }
    }
    return least;
}

static int64_t cycles_of(int64_t time) {
    return (time << 20) / tt_time_of(1 << 20, tt_runtime.header->scale);
}

// The host does not know this thread, so its tick stands still.
static TtCallCost measure(TtRuntimeThread *thread, Subject subject) {
    int64_t bare = least_time(plain), inside = 0;
    thread->times_briefly = false;
    thread->settled = TT_NO_TICK;
    time_calls(subject);
    TtArc *arc = thread->shared->arcs;
    if (arc == thread->base->arc)
        return (TtCallCost){0};
    int64_t whole = best_round(subject, &arc->to->self, &inside);
    TtCallCost cost = {.inner = per_call(inside - bare / 2),
                       .outer = per_call(whole - inside - bare / 2)};
    if (!tt_brief_is_wanted())
        return cost;
    thread->times_briefly = true;
    whole = cycles_of(best_round(subject, (int64_t *)&arc->cycles, &inside));
    cost.brief_inner = per_call(inside - cycles_of(bare) / 2);
    cost.brief_outer = per_call(whole - inside - cycles_of(bare) / 2);
    return cost;
}

void tt_calibrate(void (*patched)(void), void (*stubbed)(void)) {
    TtHeader *header = tt_runtime.header;
    TtRuntimeThread *thread = tt_thread_new_scratch();
    if (!thread)
        return;
    TtMute mute = tt_thread_mute();
    tt_local = (TtLocal){.thread = thread, .shared = thread->shared};
    tt_runtime.calibrating = true;
    header->cost[TT_ROUTE_HOOKS] = measure(thread, hooked);
    if (patched)
        header->cost[TT_ROUTE_RETURNS] = measure(thread, patched);
    if (stubbed)
        header->cost[TT_ROUTE_STUB] = measure(thread, stubbed);
    tt_runtime.calibrating = false;
    tt_thread_unmute(mute);
}
