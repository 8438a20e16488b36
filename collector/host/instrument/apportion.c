#include "collector/host/instrument/apportion.h"

#include <math.h>

// The time that one sample stands for, roughly, and how many it takes to outweigh timed calls.
static const double SAMPLE_NS = 250000, ENOUGH_SAMPLES = 12;

typedef struct {
    double sampled; // As an owner: the time of all its samples.
    double hits;    // Samples that found it running untimed.
    double lent;    // The part of `measured` that went on untimed callees, judged by their means.
    TtId payer;     // The nearest context above it whose calls were all timed.
} Work;

// Divides each owner's time in proportion to its samples. Returns the part seen in hooks.
static double divide_by_samples(TtThreadCopy *thread, Work *work) {
    const TtSampleCopy *samples = (const TtSampleCopy *)thread->samples->data;
    double in_hooks = 0;
    for (guint i = 0; i < thread->samples->len; i++)
        work[samples[i].owner].sampled += samples[i].time;
    for (guint i = 0; i < thread->samples->len; i++) {
        const TtSampleCopy *sample = &samples[i];
        TtContextCopy *owner = tt_thread_copy_context(thread, sample->owner);
        if (sample->context == sample->owner || sample->time <= 0)
            continue;
        // Time from before the thread had sampled arcs has no samples, and stays with its owner.
        double sampled = work[sample->owner].sampled;
        double share = MIN(MAX(owner->measured, 0), sampled + SAMPLE_NS) * sample->time / sampled;
        owner->func -= share;
        if (sample->context == TT_NO_ID) {
            in_hooks += share;
        } else {
            tt_thread_copy_context(thread, sample->context)->func += share;
            work[sample->context].hits += sample->hits;
        }
    }
    return in_hooks;
}

static void remove_hooks(TtThreadCopy *thread, double in_hooks, const double untimed_cost[2]) {
    const TtArcCopy *arcs = (const TtArcCopy *)thread->arcs->data;
    double calibrated = 0;
    for (guint i = 0; i < thread->arcs->len; i++)
        calibrated +=
            (double)(arcs[i].calls - arcs[i].timed) * untimed_cost[arcs[i].flags & TT_ARC_PATCHED];
    if (g_getenv("TT_DEBUG"))
        g_printerr("in_hooks %.0f calibrated %.0f cost %.2f %.2f\n", in_hooks, calibrated,
                   untimed_cost[0], untimed_cost[1]);
    for (guint i = 0; i < thread->arcs->len && calibrated > 0; i++) {
        double cost =
            (double)(arcs[i].calls - arcs[i].timed) * untimed_cost[arcs[i].flags & TT_ARC_PATCHED];
        double seen = cost * in_hooks / calibrated;
        TtContextCopy *from = tt_thread_copy_context(thread, arcs[i].from);
        from->hooks_within += seen;
        from->overhead += seen / 2;
        tt_thread_copy_context(thread, arcs[i].to)->overhead += seen / 2;
    }
}

// A context that ran too briefly for samples is judged by its timed calls instead, unless the
// samples disagree by more than chance. The difference goes to the owner that it ran under.
static void judge_by_timed_calls(TtThreadCopy *thread, TtContextCopy *context, const Work *work) {
    if (context->timed == 0 || context->timed == context->calls || work->payer == TT_NO_ID)
        return;
    double timed_share = (double)context->timed / (double)context->calls;
    double whole = MAX(context->measured - work->lent, 0) / timed_share;
    double expected = whole * (1 - timed_share) / SAMPLE_NS;
    if (expected > ENOUGH_SAMPLES || fabs(work->hits - expected) > 2 + 3 * sqrt(expected))
        return;
    TtContextCopy *payer = tt_thread_copy_context(thread, work->payer);
    double change = MIN(whole - context->func, MAX(payer->func, 0));
    context->func += change;
    payer->func -= change;
}

static void add_to_parent(const TtContextCopy *context, TtContextCopy *parent, Work *parent_work) {
    parent->tree += context->tree;
    parent->raw_tree += context->raw_tree;
    parent->hooks_within += context->hooks_within;
    if (context->calls > 0 && parent->calls > 0) {
        double under_timed = (double)context->calls * (double)parent->timed / (double)parent->calls;
        parent_work->lent +=
            MAX(under_timed - (double)context->timed, 0) * context->tree / (double)context->calls;
    }
}

void tt_apportion(TtThreadCopy *thread, const double untimed_cost[2]) {
    TtContextCopy *contexts = (TtContextCopy *)thread->contexts->data;
    g_autofree Work *work = g_new0(Work, thread->contexts->len + 1);
    for (TtId id = 0; id < thread->contexts->len; id++) {
        TtId parent = contexts[id].parent;
        gboolean all_timed = parent == TT_NO_ID || contexts[parent].timed == contexts[parent].calls;
        work[id].payer = all_timed ? parent : work[parent].payer;
        contexts[id].func = contexts[id].measured;
    }
    remove_hooks(thread, divide_by_samples(thread, work), untimed_cost);
    for (TtId id = thread->contexts->len; id-- > 0;) {
        TtContextCopy *context = &contexts[id];
        judge_by_timed_calls(thread, context, &work[id]);
        // Where more overhead was taken off than there was time, the raw figure still stands.
        context->overhead = MAX(context->overhead + MIN(context->func, 0), 0);
        context->func = floor(MAX(context->func, 0) + 0.5);
        context->tree += context->func + context->spill;
        context->raw_tree += context->func + context->overhead + context->spill;
        if (context->parent != TT_NO_ID)
            add_to_parent(context, &contexts[context->parent], &work[context->parent]);
    }
}
