#include "collector/host/snapshot/thread-times.h"

#include "collector/host/snapshot/path-overflow.h"

#include <math.h>

// More overhead may have been taken off than there was time, but no call takes less than this.
static const double SHORTEST_CALL_NS = 1;

static void finish(TtContextCopy *context) {
    double raw = MAX(context->measured + context->overhead, 0);
    double least = MIN((double)context->calls * SHORTEST_CALL_NS, raw);
    context->func = round(MAX(context->measured, least));
    context->waiting = round(MIN(context->waiting, context->func));
    context->overhead = MAX(raw - context->func, 0);
    context->tree += context->func + context->overflow_time;
    context->raw_tree += context->func + context->overhead + context->overflow_time;
    context->waiting_tree += context->waiting;
}

void tt_thread_times_settle(TtThreadCopy *thread, const TtBriefCost brief[TT_ROUTES], double end) {
    if (brief)
        tt_brief_calls_settle(thread, brief);
    tt_path_overflow_settle(thread, end);
    for (TtId id = thread->contexts->len; id-- > 0;) {
        TtContextCopy *context = tt_thread_copy_context(thread, id);
        finish(context);
        if (context->parent == TT_NO_ID)
            continue;
        TtContextCopy *parent = tt_thread_copy_context(thread, context->parent);
        parent->tree += context->tree;
        parent->raw_tree += context->raw_tree;
        parent->waiting_tree += context->waiting_tree;
    }
}
