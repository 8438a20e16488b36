#include "collector/host/snapshot/brief-calls.h"

// Their time is still part of their owner's, so each arc moves it one step down. The runtime has
// taken off their whole cost already, but for the inner part of each call's own reading.
void tt_brief_calls_settle(TtThreadCopy *thread, const TtBriefCost costs[TT_ROUTES]) {
    for (guint i = 0; i < thread->arcs->len; i++) {
        TtArcCopy *arc = &g_array_index(thread->arcs, TtArcCopy, i);
        if (arc->flags & TT_ARC_EXCLUDED)
            continue;
        TtContextCopy *from = tt_thread_copy_context(thread, arc->from);
        TtContextCopy *to = tt_thread_copy_context(thread, arc->to);
        double calls = (double)(arc->calls - arc->timed);
        double inner = calls * costs[arc->route].inner, time = arc->brief - inner;
        from->measured -= time;
        from->overhead += calls * costs[arc->route].outer;
        to->measured += time;
        to->overhead += inner;
        to->timed = to->calls;
        arc->timed = arc->calls;
        if (!(arc->flags & TT_ARC_RECURSIVE))
            arc->inclusive = MAX(arc->inclusive + time, 0);
    }
}
