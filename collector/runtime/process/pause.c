// ticktree_pause() and ticktree_resume().
#include "collector/runtime/counters/call-counters.h"
#include "collector/runtime/timing/timers.h"

// The host tells the threads of other processes within a few milliseconds.
static void set_paused(bool paused) {
    if (!tt_runtime_is_recording())
        return;
    // A brief call would not notice a pause that both begins and ends within it.
    tt_thread_end_aside(tt_thread_begin_aside());
    tt_set_paused(tt_runtime.header, paused, tt_clock_wall());
    for (TtRuntimeThread *thread = TT_READ(tt_runtime.threads); thread; thread = thread->older) {
        __atomic_store_n(&thread->settled, TT_NO_TICK, __ATOMIC_RELAXED);
        if (paused)
            __atomic_and_fetch(&thread->shared->tick, ~(uint64_t)TT_TICK_COUNTING,
                               __ATOMIC_SEQ_CST);
        else
            __atomic_or_fetch(&thread->shared->tick, TT_TICK_COUNTING, __ATOMIC_SEQ_CST);
    }
    tt_counters_set_paused(paused);
}

void ticktree_pause(void) {
    set_paused(true);
}

void ticktree_resume(void) {
    set_paused(false);
}
