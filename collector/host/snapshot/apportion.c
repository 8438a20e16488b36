#include "collector/host/snapshot/apportion.h"

#include <math.h>

// The time that one sample stands for, roughly, and how many it takes to outweigh timed calls.
static const double SAMPLE_NS = 250000, ENOUGH_SAMPLES = 12;

// The host sees a thread inside a hook for only part of what a call costs. The rest is the way into
// and out of the hook: at most this share of the calibrated cost, and mostly on the caller's side.
static const double MOST_UNSEEN_SHARE = 2.0 / 3, CALLEE_SHARE = 1.0 / 6;

// More than this times the calibrated cost is no overhead: the sample was late, or the thread
// waited for a processor.
static const double MOST_SEEN_TIMES = 3;

// The correction can exceed all the time of a very short function. It keeps this much for each call
// that it takes or makes.
static const double SHORTEST_CALL_NS = 1;

// Up to the first number of equally busy call sites are a tight loop; from the second, varied code.
static const double LOOP_SITES = 4, VARIED_SITES = 12;

typedef struct {
    double sampled; // As an owner: the time of all its samples.
    double hits;    // Samples that found it running untimed.
    double lent;    // The part of `measured` that went on untimed callees, judged by their means.
    double unusual; // The longest stretches of the contexts below it, which those means leave out.
    double unseen;  // Overhead that the samples took for its own time.
    double made;    // Its untimed calls of others.
    // The durations of its timed calls, and of its untimed ones as far as probes tell; and how many
    // they do not tell of.
    double timed_time, probed_time, unprobed;
    double hooks; // The calibrated cost of the untimed calls of it and below it.
    TtId payer;   // The nearest context above it whose calls were all timed.
    // As a payer: the time seen in the untimed hooks below it, and the sum of their calibrated
    // costs and of the squares of those.
    double in_hooks, calibrated, squares;
} Work;

// Each was chosen on the loops of tests/bench/accuracy.py. On AMD's family 17h the host sees nearly
// all of a hook's cost. The other value is from Zen 3.
double tt_apportion_loop_unseen_times(TtRoute route) {
#ifdef __x86_64__
    if (__builtin_cpu_is("amdfam17h"))
        return route == TT_ROUTE_HOOKS ? 0 : 0.5;
#endif
    return 3;
}

static gboolean is_all_timed(const TtContextCopy *context) {
    return context->timed == context->calls;
}

static Work *payer_within(const TtThreadCopy *thread, Work *work, TtId id) {
    gboolean itself =
        is_all_timed(tt_thread_copy_context(thread, id)) || work[id].payer == TT_NO_ID;
    return &work[itself ? id : work[id].payer];
}

// Divides each owner's time in proportion to its samples.
static void divide_by_samples(TtThreadCopy *thread, Work *work) {
    const TtSampleCopy *samples = (const TtSampleCopy *)thread->samples->data;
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
            payer_within(thread, work, sample->owner)->in_hooks += share;
        } else {
            tt_thread_copy_context(thread, sample->context)->func += share;
            work[sample->context].hits += sample->hits;
        }
    }
}

static double calibrated_cost(const TtArcCopy *arc, const TtUntimedCost untimed_cost[TT_ROUTES]) {
    return (double)(arc->calls - arc->timed) * untimed_cost[arc->route].calibrated;
}

// The overhead outside the hooks below a payer, as a share of their calibrated cost. In varied code
// what is seen says nothing of it, as there the hooks also miss caches and predictions.
static double unseen_share(const Work *payer, const TtUntimedCost *cost) {
    double seen = payer->in_hooks / payer->calibrated;
    double in_loop = CLAMP(1 - seen, 0, MIN(cost->loop_unseen_times * seen, MOST_UNSEEN_SHARE));
    double sites = payer->calibrated * payer->calibrated / payer->squares;
    double variety = CLAMP((sites - LOOP_SITES) / (VARIED_SITES - LOOP_SITES), 0, 1);
    return in_loop + variety * (MOST_UNSEEN_SHARE - in_loop);
}

static void take_off_unseen(TtContextCopy *context, const Work *work) {
    double kept = SHORTEST_CALL_NS * (work->made + (double)context->calls);
    double time = MIN(work->unseen, MAX(context->func - kept, 0));
    context->func -= time;
    context->overhead += time;
    context->hooks_within += time;
}

// The time seen in hooks has left the owners already. This settles how much was overhead in all.
static void settle_hooks(TtThreadCopy *thread, Work *work,
                         const TtUntimedCost untimed_cost[TT_ROUTES]) {
    const TtArcCopy *arcs = (const TtArcCopy *)thread->arcs->data;
    for (guint i = 0; i < thread->arcs->len; i++) {
        double cost = calibrated_cost(&arcs[i], untimed_cost);
        Work *payer = payer_within(thread, work, arcs[i].from);
        payer->calibrated += cost;
        payer->squares += cost * cost;
        work[arcs[i].to].hooks += arcs[i].flags & TT_ARC_EXCLUDED ? 0 : cost;
    }
    for (TtId id = 0; id < thread->contexts->len; id++) {
        double excess = MAX(work[id].in_hooks - MOST_SEEN_TIMES * work[id].calibrated, 0);
        work[id].in_hooks -= excess;
        tt_thread_copy_context(thread, id)->func += excess;
    }
    for (guint i = 0; i < thread->arcs->len; i++) {
        double cost = calibrated_cost(&arcs[i], untimed_cost);
        if (cost <= 0)
            continue;
        const Work *payer = payer_within(thread, work, arcs[i].from);
        double seen = cost * payer->in_hooks / payer->calibrated;
        double unseen = cost * unseen_share(payer, &untimed_cost[arcs[i].route]);
        TtContextCopy *from = tt_thread_copy_context(thread, arcs[i].from);
        from->hooks_within += seen;
        from->overhead += seen / 2;
        tt_thread_copy_context(thread, arcs[i].to)->overhead += seen / 2;
        work[arcs[i].from].made += (double)(arcs[i].calls - arcs[i].timed);
        work[arcs[i].from].unseen += (1 - CALLEE_SHARE) * unseen;
        work[arcs[i].to].unseen += CALLEE_SHARE * unseen;
    }
    for (TtId id = 0; id < thread->contexts->len; id++)
        take_off_unseen(tt_thread_copy_context(thread, id), &work[id]);
}

static void add_up_probes(const TtThreadCopy *thread, Work *work) {
    for (guint i = 0; i < thread->arcs->len; i++) {
        const TtArcCopy *arc = &g_array_index(thread->arcs, TtArcCopy, i);
        if (arc->flags & TT_ARC_EXCLUDED)
            continue;
        double untimed = (double)(arc->calls - arc->timed);
        work[arc->to].timed_time += arc->timed_time;
        if (arc->probe_mean >= 0)
            work[arc->to].probed_time += untimed * arc->probe_mean;
        else
            work[arc->to].unprobed += untimed;
    }
}

// The func time of a context's untimed calls, given that of its timed ones. Those tell what share
// of a call is its own. Their longest stretch is left out: it is mostly a first call that set
// things up, or one that was pre-empted. Calls with no probe, such as recursive ones, are taken to
// be like the timed ones.
static double untimed_func(const TtContextCopy *context, const Work *work, double timed_func) {
    double usual_func = MAX(timed_func - context->longest, 0);
    double usual_tree = work->timed_time - context->longest - work->unusual;
    double share = usual_tree > usual_func ? usual_func / usual_tree : 1;
    return share * work->probed_time + usual_func * work->unprobed / (double)context->timed;
}

// A context that ran too briefly for samples is judged by its timed calls and probes instead,
// unless the samples disagree by more than chance. The difference goes to the owner that it ran
// under.
static void judge_by_timed_calls(TtThreadCopy *thread, TtContextCopy *context, const Work *work) {
    if (context->timed == 0 || is_all_timed(context) || work->payer == TT_NO_ID)
        return;
    double own = MAX(context->measured - work->lent, 0), rest = untimed_func(context, work, own);
    if (MAX(own, rest) > ENOUGH_SAMPLES * SAMPLE_NS)
        return;
    double expected = rest / SAMPLE_NS;
    if (fabs(work->hits - expected) > 2 + 3 * sqrt(expected))
        return;
    TtContextCopy *payer = tt_thread_copy_context(thread, work->payer);
    double change = MIN(own + rest - context->func, MAX(payer->func, 0));
    context->func += change;
    payer->func -= change;
}

static void finish(TtContextCopy *context) {
    gboolean as_measured = is_all_timed(context) && context->func == context->measured;
    // More overhead may have been taken off than there was time, but no call takes none.
    double raw = MAX(context->func + context->overhead, 0);
    double least = MIN((double)context->calls * SHORTEST_CALL_NS, raw);
    context->func = floor(MAX(context->func, least) + 0.5);
    context->overhead = MAX(raw - context->func, 0);
    context->estimated = as_measured ? 0 : fabs(context->func - context->measured);
    context->tree += context->func + context->spill;
    context->raw_tree += context->func + context->overhead + context->spill;
}

static void add_to_parent(const TtContextCopy *context, const Work *work, TtContextCopy *parent,
                          Work *parent_work) {
    double unusual = MIN(work->unusual + context->longest, context->tree);
    parent_work->unusual += unusual;
    parent->tree += context->tree;
    parent->raw_tree += context->raw_tree;
    parent->hooks_within += context->hooks_within;
    parent_work->hooks += work->hooks;
    if (!is_all_timed(context) && parent->calls > 0) {
        double under_timed = (double)context->calls * (double)parent->timed / (double)parent->calls;
        double mean = (context->tree - unusual) / MAX((double)context->calls - 1, 1);
        double hooks = work->hooks / (double)(context->calls - context->timed);
        parent_work->lent += MAX(under_timed - (double)context->timed, 0) * (mean + hooks);
    }
}

void tt_apportion(TtThreadCopy *thread, const TtUntimedCost untimed_cost[TT_ROUTES]) {
    TtContextCopy *contexts = (TtContextCopy *)thread->contexts->data;
    g_autofree Work *work = g_new0(Work, thread->contexts->len + 1);
    for (TtId id = 0; id < thread->contexts->len; id++) {
        TtId parent = contexts[id].parent;
        gboolean all_timed = parent == TT_NO_ID || is_all_timed(&contexts[parent]);
        work[id].payer = all_timed ? parent : work[parent].payer;
        contexts[id].func = contexts[id].measured;
    }
    divide_by_samples(thread, work);
    settle_hooks(thread, work, untimed_cost);
    add_up_probes(thread, work);
    for (TtId id = thread->contexts->len; id-- > 0;) {
        TtContextCopy *context = &contexts[id];
        judge_by_timed_calls(thread, context, &work[id]);
        finish(context);
        if (context->parent != TT_NO_ID)
            add_to_parent(context, &work[id], &contexts[context->parent], &work[context->parent]);
    }
}
