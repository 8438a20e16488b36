// Summing sessions: values worked out by hand, and properties of random sessions.

#include "tests/data/sample.h"

#include "data/analysis/merge/merge.h"
#include "data/formats/formats.h"
#include "data/util/error.h"

static const char *pick(GRand *random, const char *const *choices, int count) {
    return choices[g_rand_int_range(random, 0, count)];
}

static void add_random_threads(TtBuilder *builder, GRand *random) {
    static const char *const commands[] = {"app a", "app b", "helper"}, *const names[] = {"io",
                                                                                          "ui"};
    TtSession *draft = tt_builder_session(builder);
    for (TtId id = 0; id < 2; id++) {
        TtProcess process = {tt_builder_intern(builder, pick(random, commands, 3)),
                             g_rand_int_range(random, 1, 3), TT_NO_ID, 0, .count = 1};
        g_array_append_val(draft->processes, process);
    }
    for (TtId id = 0; id < 3; id++) {
        TtThread thread = {tt_builder_intern(builder, pick(random, names, 2)),
                           id / 2,
                           g_rand_int_range(random, 1, 3),
                           1,
                           g_rand_int_range(random, 0, 99),
                           5};
        g_array_append_val(draft->threads, thread);
    }
}

static void add_random_details(TtBuilder *builder, GRand *random, TtId function) {
    TtSession *draft = tt_builder_session(builder);
    gint64 duration = g_rand_int_range(random, 1, 100);
    TtDurations durations = {function, draft->buckets->len, 1, 2, duration, duration};
    g_array_append_val(draft->durations, durations);
    g_array_append_vals(draft->buckets, &(TtBucket){tt_histogram_index(duration), 2}, 1);
    tt_builder_add_site(builder,
                        &(TtSite){0, function, "a.c", (guint32)duration % 3, 1, duration, 0});
    tt_builder_edit_function(builder, function)->flags |=
        g_rand_int(random) & (TT_FUNCTION_LIBRARY | TT_FUNCTION_ESTIMATED);
    TtSkipped skipped = {0, tt_builder_intern(builder, duration % 2 ? "odd" : "even"),
                         tt_builder_intern(builder, "short")};
    if (function == 0)
        g_array_append_val(draft->skipped, skipped);
}

// A recording with something in every table, drawn from a small stock of names.
static TtSession *random_session(GRand *random) {
    static const char *const functions[] = {"main@app",  "a@app",     "b@app",    "s@app@x.c",
                                            "s@app@y.c", "a@libz.so", "z@libz.so"};
    TtBuilder *builder = tt_builder_new(TT_UNIT_NS);
    TtSession *draft = tt_builder_session(builder);
    add_random_threads(builder, random);
    for (int left = g_rand_int_range(random, 1, 12); left > 0; left--) {
        TtId parent = (TtId)g_rand_int_range(random, -1, (int)draft->nodes->len);
        TtId thread = parent == TT_NO_ID ? (TtId)g_rand_int_range(random, 0, 3)
                                         : tt_session_node(draft, parent)->thread;
        TtId function = sample_function(builder, pick(random, functions, G_N_ELEMENTS(functions)));
        gint64 time = g_rand_int_range(random, 0, 1000);
        TtId node = tt_builder_add_node(builder, parent, function, thread, 2, time);
        g_array_append_vals(draft->slow_calls, &(TtSlowCall){function, thread, node, left, time, 0},
                            1);
        if (g_rand_boolean(random))
            tt_builder_add_link(builder, 0, node, 1);
    }
    tt_builder_derive_from_nodes(builder);
    for (TtId id = 0; id < draft->functions->len; id++)
        if (g_rand_boolean(random))
            add_random_details(builder, random, id);
    draft->info.elapsed = g_rand_int_range(random, 0, 1000);
    return tt_builder_finish(builder);
}

G_GNUC_NULL_TERMINATED static TtSession *sum_of(const TtSession *first, ...) {
    g_autoptr(TtMerger) merger = tt_merger_new();
    va_list arguments;
    va_start(arguments, first);
    for (const TtSession *next = first; next; next = va_arg(arguments, const TtSession *))
        g_assert_true(tt_merger_add(merger, next, NULL));
    va_end(arguments);
    return tt_merger_take(merger);
}

static const TtFunction *function(const TtSession *session, const char *symbol) {
    return tt_session_function(session, sample_id(session, symbol));
}

static const TtSpread *spread(const TtSession *session, const char *symbol) {
    return &g_array_index(session->spreads, TtSpread, sample_id(session, symbol));
}

static void sums_figures_and_keeps_their_range(void) {
    g_autoptr(TtSession) a = sample_bare(TT_UNIT_NS, "main 1 10, main;work 2 20");
    g_autoptr(TtSession) b = sample_bare(TT_UNIT_NS, "main 1 20, main;rare 7 5, main;work 4 60");
    g_autoptr(TtSession) c = sample_bare(TT_UNIT_NS, "main 1 30, main;work 3 40");
    g_autoptr(TtSession) sum = sum_of(a, b, c, NULL);
    g_assert_cmpint(sum->total, ==, 185);
    g_assert_cmpuint(sum->info.runs, ==, 3);
    g_assert_cmpint(function(sum, "work")->calls, ==, 9);
    g_assert_cmpint(function(sum, "main")->tree, ==, 185);
    g_assert_cmpint(spread(sum, "work")->func[TT_EVENT_ELAPSED].min, ==, 20);
    g_assert_cmpint(spread(sum, "work")->func[TT_EVENT_ELAPSED].max, ==, 60);
    g_assert_cmpfloat(tt_range_variance(&spread(sum, "work")->func[TT_EVENT_ELAPSED], 120, 3), ==,
                      400);
    g_assert_cmpfloat(spread(sum, "work")->func[TT_EVENT_ELAPSED].products, ==,
                      20 * 30 + 60 * 85 + 40 * 70);
    g_assert_cmpint(spread(sum, "rare")->calls.min, ==, 0);
    g_assert_cmpint(spread(sum, "rare")->calls.max, ==, 7);
    g_assert_cmpint(sum->info.totals[TT_EVENT_ELAPSED].max, ==, 85);
}

static void keeps_namesakes_apart(void) {
    g_autoptr(TtSession) a = sample_bare(TT_UNIT_NS, "f@app@a.c 1 1, f@app@b.c 1 2, f@lib.so 1 4");
    g_autoptr(TtSession) b = sample_bare(TT_UNIT_NS, "f@lib.so 1 40, f@app@b.c 1 20");
    g_autoptr(TtSession) sum = sum_of(a, b, NULL);
    g_assert_cmpuint(sum->functions->len, ==, 3);
    g_assert_cmpint(tt_session_function(sum, 1)->func, ==, 22);
    g_assert_cmpint(tt_session_function(sum, 2)->func, ==, 44);
}

static TtSession *built_as(const char *paths, const char *build_id) {
    TtBuilder *builder = sample_bare_draft(TT_UNIT_NS, paths);
    g_array_index(tt_builder_session(builder)->modules, TtModule, 0).build_id = build_id;
    return tt_builder_finish(builder);
}

static void knows_a_build_under_any_path(void) {
    g_autoptr(TtSession) here = built_as("f@/a/app 1 1", "aa");
    g_autoptr(TtSession) there = built_as("f@/b/app 1 1", "aa");
    g_autoptr(TtSession) rebuilt = built_as("f@/a/app 1 1", "bb");
    g_autoptr(TtSession) same = sum_of(here, there, NULL);
    g_assert_cmpuint(same->functions->len, ==, 1);
    g_assert_cmpuint(same->warnings->len, ==, 0);
    g_autoptr(TtSession) mixed = sum_of(here, rebuilt, NULL);
    g_assert_cmpuint(mixed->functions->len, ==, 1);
    g_assert_nonnull(strstr(mixed->warnings->pdata[0], "different builds"));
}

static void unknown_and_huge_figures_do_not_wrap(void) {
    g_autoptr(TtSession) a = sample_bare(TT_UNIT_NS, "f ? 9000000000000000000");
    g_autoptr(TtSession) b = sample_bare(TT_UNIT_NS, "f 5 9000000000000000000");
    g_autoptr(TtSession) sum = sum_of(a, b, NULL);
    g_assert_cmpint(function(sum, "f")->calls, ==, TT_UNKNOWN);
    g_assert_cmpint(spread(sum, "f")->calls.max, ==, TT_UNKNOWN);
    g_assert_cmpint(sum->total, ==, G_MAXINT64);
}

static TtSession *timed_at(const char *unit, double frequency) {
    TtBuilder *builder = sample_bare_draft(unit, "f 2 1000");
    tt_builder_session(builder)->info.ticks_per_second = frequency;
    return tt_builder_finish(builder);
}

// 1,000 ticks at 100 Hz are as long as 4,000 at 400 Hz.
static void converts_samples_to_the_highest_rate(void) {
    g_autoptr(TtSession) slow = timed_at(TT_UNIT_SAMPLES, 100);
    g_autoptr(TtSession) fast = timed_at(TT_UNIT_SAMPLES, 400);
    g_autoptr(TtMerger) merger = tt_merger_new();
    g_assert_true(tt_merger_add(merger, slow, NULL) && tt_merger_add(merger, fast, NULL));
    g_autoptr(TtSession) sum = tt_merger_take(merger);
    g_assert_cmpint(sum->total, ==, 5000);
    g_assert_cmpfloat(sum->info.ticks_per_second, ==, 400);
    g_assert_nonnull(strstr(sum->warnings->pdata[0], "different rates"));
}

static void refuses_to_mix_units(void) {
    const struct {
        const char *unit;
        double frequency;
    } kinds[] = {{TT_UNIT_NS, 0},       {TT_UNIT_TICKS, 0},   {TT_UNIT_TICKS, 1e9},
                 {TT_UNIT_SAMPLES, 99}, {TT_UNIT_SAMPLES, 0}, {"Ir", 0}};
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        for (gsize j = 0; j < G_N_ELEMENTS(kinds); j++) {
            g_autoptr(TtSession) a = timed_at(kinds[i].unit, kinds[i].frequency);
            g_autoptr(TtSession) b = timed_at(kinds[j].unit, kinds[j].frequency);
            g_autoptr(TtMerger) merger = tt_merger_new();
            g_autoptr(GError) error = NULL;
            g_assert_true(tt_merger_add(merger, a, NULL));
            tt_merger_add(merger, b, &error);
            g_assert_cmpint(g_error_matches(error, TT_ERROR, TT_ERROR_MIXED_UNITS), ==, i != j);
            g_autoptr(TtSession) sum = tt_merger_take(merger);
            g_assert_cmpint(sum->total, ==, i == j ? 2000 : 1000);
        }
    }
}

static void converts_ticks_to_the_highest_frequency(void) {
    g_autoptr(TtSession) slow = timed_at(TT_UNIT_TICKS, 1e6);
    g_autoptr(TtSession) fast = timed_at(TT_UNIT_TICKS, 3e6);
    for (int order = 0; order < 2; order++) {
        g_autoptr(TtSession) sum = order ? sum_of(slow, fast, NULL) : sum_of(fast, slow, NULL);
        g_assert_cmpfloat(sum->info.ticks_per_second, ==, 3e6);
        g_assert_cmpint(sum->total, ==, 4000);
        g_assert_cmpint(function(sum, "f")->calls, ==, 4);
        g_assert_cmpint(spread(sum, "f")->func[TT_EVENT_ELAPSED].max, ==, 3000);
        g_assert_cmpuint(sum->warnings->len, ==, 1);
    }
}

static void drops_paths_that_not_all_inputs_have(void) {
    g_autoptr(TtSession) with = sample_bare(TT_UNIT_NS, "f 1 10");
    TtBuilder *builder = sample_bare_draft(TT_UNIT_NS, "f 1 10");
    g_array_set_size(tt_builder_session(builder)->nodes, 0);
    g_autoptr(TtSession) without = tt_builder_finish(builder);
    g_autoptr(TtSession) sum = sum_of(with, without, NULL);
    g_assert_cmpint(sum->total, ==, 20);
    g_assert_cmpuint(sum->nodes->len, ==, 0);
    g_assert_cmpuint(sum->warnings->len, ==, 1);
}

// The session's file, which holds every field of every table.
static GBytes *bytes_of(const TtSession *session) {
    char *bytes;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    g_assert_true(
        tt_formats_find_writer("ticktree", NULL)->write(session, out, &(TtWriteOptions){0}, NULL));
    fclose(out);
    return g_bytes_new_take(bytes, size);
}

static void is_associative(void) {
    for (guint32 seed = 0; seed < 300; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(TtSession) a = random_session(random);
        g_autoptr(TtSession) b = random_session(random);
        g_autoptr(TtSession) c = random_session(random);
        g_autoptr(TtSession) ab = sum_of(a, b, NULL);
        g_autoptr(TtSession) bc = sum_of(b, c, NULL);
        g_autoptr(TtSession) left = sum_of(ab, c, NULL);
        g_autoptr(TtSession) right = sum_of(a, bc, NULL);
        g_autoptr(TtSession) stream = sum_of(a, b, c, NULL);
        g_autoptr(GBytes) of_left = bytes_of(left);
        g_autoptr(GBytes) of_right = bytes_of(right);
        g_autoptr(GBytes) of_stream = bytes_of(stream);
        if (!g_bytes_equal(of_left, of_right) || !g_bytes_equal(of_left, of_stream))
            g_test_fail_printf("seed %u", seed);
    }
}

static void func_times_sum_to_the_total(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(TtMerger) merger = tt_merger_new();
    gint64 total = 0;
    for (int i = 0; i < 200; i++) {
        g_autoptr(TtSession) session = random_session(random);
        total += session->total;
        g_assert_true(tt_merger_add(merger, session, NULL));
    }
    g_autoptr(TtSession) sum = tt_merger_take(merger);
    gint64 of_functions = 0, of_roots = 0;
    for (TtId id = 0; id < sum->functions->len; id++) {
        of_functions += tt_session_function(sum, id)->func;
        g_assert_cmpint(tt_session_function(sum, id)->tree, <=, total);
    }
    TtIds roots = tt_session_children(sum, TT_NO_ID);
    for (guint i = 0; i < roots.count; i++)
        of_roots += tt_session_node(sum, roots.ids[i])->tree;
    g_assert_cmpint(sum->total, ==, total);
    g_assert_cmpint(of_functions, ==, total);
    g_assert_cmpint(of_roots, ==, total);
}

static void many_runs_take_the_room_of_one(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(TtSession) one = random_session(random);
    g_autoptr(TtMerger) merger = tt_merger_new();
    for (int i = 0; i < 30000; i++)
        g_assert_true(tt_merger_add(merger, one, NULL));
    g_autoptr(TtSession) sum = tt_merger_take(merger);
    g_assert_cmpuint(sum->nodes->len, ==, one->nodes->len);
    g_assert_cmpuint(sum->threads->len, ==, one->threads->len);
    g_assert_cmpuint(sum->buckets->len, ==, one->buckets->len);
    g_assert_cmpuint(sum->slow_calls->len, ==, 20000);
    g_assert_cmpuint(g_array_index(sum->threads, TtThread, 0).count, ==, 30000);
}

#define ADD(test) g_test_add_func("/merge/" #test, test)

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    ADD(sums_figures_and_keeps_their_range);
    ADD(keeps_namesakes_apart);
    ADD(knows_a_build_under_any_path);
    ADD(unknown_and_huge_figures_do_not_wrap);
    ADD(refuses_to_mix_units);
    ADD(converts_samples_to_the_highest_rate);
    ADD(converts_ticks_to_the_highest_frequency);
    ADD(drops_paths_that_not_all_inputs_have);
    ADD(is_associative);
    ADD(func_times_sum_to_the_total);
    ADD(many_runs_take_the_room_of_one);
    return g_test_run();
}
