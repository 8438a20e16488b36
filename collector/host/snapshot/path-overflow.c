#include "collector/host/snapshot/path-overflow.h"

// The runtime hands a flat call's time to the path above it only when the call returns. So what the
// flat contexts hold beyond that was spent in the calls that are open, below the last open path.
void tt_path_overflow_settle(TtThreadCopy *thread, double end) {
    TtContextCopy *contexts = (TtContextCopy *)thread->contexts->data, *last_open = NULL;
    double flat = 0, overflowed = 0;
    for (TtId id = 1; id < thread->contexts->len; id++) {
        TtContextCopy *context = &contexts[id];
        if (context->flat) {
            flat += context->measured;
            continue;
        }
        overflowed += context->overflow_time;
        if (context->entered > 0 && (!last_open || context->entered >= last_open->entered))
            last_open = context;
    }
    flat = MAX(flat, 0);
    double open = MAX(flat - overflowed, 0);
    if (last_open)
        last_open->overflow_time += open;
    for (TtId id = 1; id < thread->contexts->len; id++) {
        TtContextCopy *context = &contexts[id];
        // A call that began before a reset brings more time than has been measured since.
        if (overflowed > flat)
            context->overflow_time *= flat / overflowed;
        if (context->flat && context->entered > 0)
            context->open = CLAMP(end - context->entered, 0, open);
    }
}
