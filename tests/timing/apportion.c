// How measured time and samples become each context's time, on figures worked out by hand.
#include "collector/host/snapshot/apportion.h"
#include "collector/host/snapshot/brief-calls.h"

enum { ROOT, CALLER, FIRST_LEAF };

static const double MS = 1e6;
static const TtUntimedCost COST[TT_ROUTES] = {{10, 3}, {15, 3}, {20, 3}};

static void add_context(TtThreadCopy *thread, TtId parent, gint64 calls, gint64 timed,
                        double measured) {
    TtContextCopy context = {
        .parent = parent, .calls = calls, .timed = timed, .measured = measured};
    TtArcCopy arc = {.from = parent,
                     .to = thread->contexts->len,
                     .calls = calls,
                     .timed = timed,
                     .probe_mean = -1};
    g_array_append_val(thread->contexts, context);
    if (parent != TT_NO_ID)
        g_array_append_val(thread->arcs, arc);
}

static void add_samples(TtThreadCopy *thread, TtId context, double time) {
    TtSampleCopy sample = {CALLER, context, time, (guint)(time / MS * 4)};
    g_array_append_val(thread->samples, sample);
}

// One timed call of 100 ms.
static void set_up(TtThreadCopy *thread, gconstpointer unused) {
    *thread = (TtThreadCopy){
        .contexts = g_array_new(FALSE, FALSE, sizeof(TtContextCopy)),
        .arcs = g_array_new(FALSE, FALSE, sizeof(TtArcCopy)),
        .samples = g_array_new(FALSE, FALSE, sizeof(TtSampleCopy)),
    };
    add_context(thread, TT_NO_ID, 0, 0, 0);
    add_context(thread, ROOT, 1, 1, 100 * MS);
}

static void tear_down(TtThreadCopy *thread, gconstpointer unused) {
    g_array_unref(thread->contexts);
    g_array_unref(thread->arcs);
    g_array_unref(thread->samples);
}

#define ASSERT_MS(id, field, value)                                                                \
    g_assert_cmpfloat_with_epsilon(tt_thread_copy_context(thread, id)->field / MS, value, 0.001)

// 3 million calls are calibrated at 30 ms. 18 ms are seen in hooks, so the other 12 come off the
// caller and the callee, five to one.
static void test_loop(TtThreadCopy *thread, gconstpointer unused) {
    add_context(thread, CALLER, 3000000, 0, 0);
    add_samples(thread, CALLER, 32 * MS);
    add_samples(thread, FIRST_LEAF, 50 * MS);
    add_samples(thread, TT_NO_ID, 18 * MS);
    tt_apportion(thread, COST);
    ASSERT_MS(FIRST_LEAF, func, 48);
    ASSERT_MS(CALLER, func, 22);
    ASSERT_MS(FIRST_LEAF, estimated, 48);
    ASSERT_MS(CALLER, estimated, 78);
    ASSERT_MS(CALLER, tree, 70);
    ASSERT_MS(CALLER, raw_tree, 100);
}

// Only 1 ms of the same 30 is seen, so the hooks ran underneath the program's work: 3 ms more go.
static void test_hidden_hooks(TtThreadCopy *thread, gconstpointer unused) {
    add_context(thread, CALLER, 3000000, 0, 0);
    add_samples(thread, CALLER, 19 * MS);
    add_samples(thread, FIRST_LEAF, 80 * MS);
    add_samples(thread, TT_NO_ID, 1 * MS);
    tt_apportion(thread, COST);
    ASSERT_MS(FIRST_LEAF, func, 79.5);
    ASSERT_MS(CALLER, tree, 96);
    ASSERT_MS(CALLER, raw_tree, 100);
}

// Where the processor shows all of a hook, no more goes than the 18 ms that were seen.
static void test_hooks_seen_whole(TtThreadCopy *thread, gconstpointer unused) {
    add_context(thread, CALLER, 3000000, 0, 0);
    add_samples(thread, CALLER, 32 * MS);
    add_samples(thread, FIRST_LEAF, 50 * MS);
    add_samples(thread, TT_NO_ID, 18 * MS);
    tt_apportion(thread, (TtUntimedCost[TT_ROUTES]){{10, 0}});
    ASSERT_MS(FIRST_LEAF, func, 50);
    ASSERT_MS(CALLER, tree, 82);
}

// 20 sites are calibrated at 30 ms together. Whatever is seen, two thirds of that were unseen.
static void test_varied_code(TtThreadCopy *thread, gconstpointer unused) {
    for (TtId leaf = FIRST_LEAF; leaf < FIRST_LEAF + 20; leaf++) {
        add_context(thread, CALLER, 150000, 0, 0);
        add_samples(thread, leaf, 2 * MS);
    }
    add_samples(thread, CALLER, 55 * MS);
    add_samples(thread, TT_NO_ID, 5 * MS);
    tt_apportion(thread, COST);
    ASSERT_MS(FIRST_LEAF, func, 2 - 1.0 / 6);
    ASSERT_MS(CALLER, func, 55 - 100.0 / 6);
    ASSERT_MS(CALLER, tree, 75);
    ASSERT_MS(CALLER, raw_tree, 100);
}

// The caller has only 4 ms, of which it keeps 1 ns for each of its 3 million calls.
static void test_little_to_take(TtThreadCopy *thread, gconstpointer unused) {
    add_context(thread, CALLER, 3000000, 0, 0);
    add_samples(thread, CALLER, 4 * MS);
    add_samples(thread, FIRST_LEAF, 78 * MS);
    add_samples(thread, TT_NO_ID, 18 * MS);
    tt_apportion(thread, COST);
    ASSERT_MS(CALLER, func, 3);
    ASSERT_MS(CALLER, raw_tree, 100);
}

// 1,000 calls cost 0.01 ms, whatever one late sample says.
static void test_late_sample(TtThreadCopy *thread, gconstpointer unused) {
    add_context(thread, CALLER, 1000, 0, 0);
    add_samples(thread, CALLER, 80 * MS);
    add_samples(thread, TT_NO_ID, 20 * MS);
    tt_apportion(thread, COST);
    ASSERT_MS(CALLER, func, 99.97);
}

// 200 timed calls took 1 µs each, and no sample fell in the other 400.
static void test_too_few_samples(TtThreadCopy *thread, gconstpointer unused) {
    add_context(thread, CALLER, 600, 200, 0.2 * MS);
    add_samples(thread, CALLER, 100 * MS);
    tt_apportion(thread, COST);
    ASSERT_MS(FIRST_LEAF, func, 0.6);
    ASSERT_MS(CALLER, tree, 100.2);
}

// The first call took 0.5 ms, and the other 200 timed ones 100 ns each, as did 800 untimed ones.
static void test_slow_first_call(TtThreadCopy *thread, gconstpointer unused) {
    add_context(thread, CALLER, 1001, 201, 0.52 * MS);
    tt_thread_copy_context(thread, FIRST_LEAF)->longest = 0.5 * MS;
    add_samples(thread, CALLER, 100 * MS);
    tt_apportion(thread, COST);
    ASSERT_MS(FIRST_LEAF, func, 0.6);
    ASSERT_MS(CALLER, func, 99.92);
}

// One site made 8 calls of 100 µs. Another made 1,000 of 100 ns, of which 200 were timed.
static void test_two_sites(TtThreadCopy *thread, gconstpointer unused) {
    add_context(thread, CALLER, 1008, 208, 0.82 * MS);
    TtArcCopy *arc = &g_array_index(thread->arcs, TtArcCopy, 1);
    *arc = (TtArcCopy){
        CALLER,           FIRST_LEAF, .calls = 1000, .timed = 200, .timed_time = 0.02 * MS,
        .probe_mean = 100};
    TtArcCopy other = {CALLER,          FIRST_LEAF, .calls = 8, .timed = 8, .timed_time = 0.8 * MS,
                       .probe_mean = -1};
    g_array_append_val(thread->arcs, other);
    add_samples(thread, CALLER, 100 * MS);
    tt_apportion(thread, COST);
    ASSERT_MS(FIRST_LEAF, func, 0.9);
}

// 200 timed calls took 2 µs each, half of it in a timed callee. Probes of the other 1,000 took
// 200 ns.
static void test_calls_grow_shorter(TtThreadCopy *thread, gconstpointer unused) {
    add_context(thread, CALLER, 1200, 200, 0.2 * MS);
    add_context(thread, FIRST_LEAF, 200, 200, 0.2 * MS);
    g_array_index(thread->arcs, TtArcCopy, 1).timed_time = 0.4 * MS;
    g_array_index(thread->arcs, TtArcCopy, 1).probe_mean = 200;
    add_samples(thread, CALLER, 100 * MS);
    tt_apportion(thread, COST);
    ASSERT_MS(FIRST_LEAF, func, 0.3);
}

// 200 timed calls took 1 µs each, but samples found one of the others running for 40 ms.
static void test_rare_slow_call(TtThreadCopy *thread, gconstpointer unused) {
    add_context(thread, CALLER, 600, 200, 0.2 * MS);
    add_samples(thread, CALLER, 60 * MS);
    add_samples(thread, FIRST_LEAF, 40 * MS);
    tt_apportion(thread, COST);
    ASSERT_MS(FIRST_LEAF, func, 40.2);
    ASSERT_MS(CALLER, func, 60);
}

// A million brief calls were read as 70 ms, 10 of which are their own overhead. They made two
// million more, read as 45 ms.
static void test_brief_calls(TtThreadCopy *thread, gconstpointer unused) {
    add_context(thread, CALLER, 1000000, 0, 0);
    add_context(thread, FIRST_LEAF, 2000000, 0, 0);
    g_array_index(thread->arcs, TtArcCopy, 1).brief = 70 * MS;
    g_array_index(thread->arcs, TtArcCopy, 2).brief = 45 * MS;
    tt_brief_calls_settle(thread, (TtBriefCost[TT_ROUTES]){{10, 15}});
    tt_apportion(thread, COST);
    ASSERT_MS(FIRST_LEAF + 1, func, 25);
    ASSERT_MS(FIRST_LEAF, func, 35);
    ASSERT_MS(CALLER, func, 40);
    ASSERT_MS(CALLER, tree, 100);
    ASSERT_MS(CALLER, raw_tree, 175);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add("/apportion/a-loop-loses-the-calibrated-cost", TtThreadCopy, NULL, set_up, test_loop,
               tear_down);
    g_test_add("/apportion/hooks-that-are-seldom-seen-cost-little", TtThreadCopy, NULL, set_up,
               test_hidden_hooks, tear_down);
    g_test_add("/apportion/hooks-that-are-seen-whole-cost-no-more", TtThreadCopy, NULL, set_up,
               test_hooks_seen_whole, tear_down);
    g_test_add("/apportion/varied-code-loses-what-is-unseen", TtThreadCopy, NULL, set_up,
               test_varied_code, tear_down);
    g_test_add("/apportion/a-call-keeps-some-time", TtThreadCopy, NULL, set_up, test_little_to_take,
               tear_down);
    g_test_add("/apportion/a-late-sample-is-no-overhead", TtThreadCopy, NULL, set_up,
               test_late_sample, tear_down);
    g_test_add("/apportion/few-samples-yield-to-timed-calls", TtThreadCopy, NULL, set_up,
               test_too_few_samples, tear_down);
    g_test_add("/apportion/a-slow-first-call-stands-only-for-itself", TtThreadCopy, NULL, set_up,
               test_slow_first_call, tear_down);
    g_test_add("/apportion/long-calls-say-nothing-of-another-site", TtThreadCopy, NULL, set_up,
               test_two_sites, tear_down);
    g_test_add("/apportion/probes-tell-how-long-untimed-calls-were", TtThreadCopy, NULL, set_up,
               test_calls_grow_shorter, tear_down);
    g_test_add("/apportion/a-rare-slow-call-is-kept", TtThreadCopy, NULL, set_up,
               test_rare_slow_call, tear_down);
    g_test_add("/apportion/brief-calls-move-from-caller-to-callee", TtThreadCopy, NULL, set_up,
               test_brief_calls, tear_down);
    return g_test_run();
}
