// Comparing sessions: matching, verdicts, and error rates on seeded noise.

#include "tests/data/sample.h"

#include "data/analysis/compare/compare.h"
#include "data/analysis/merge/merge.h"

#include <math.h>

static TtComparison *compare(TtSession *before, TtSession *after) {
    TtComparison *comparison = tt_compare(before, after, NULL);
    tt_session_unref(before);
    tt_session_unref(after);
    return comparison;
}

static TtComparison *compare_paths(const char *before, const char *after) {
    return compare(sample_bare(TT_UNIT_NS, before), sample_bare(TT_UNIT_NS, after));
}

static TtId row_of(const TtComparison *comparison, const char *symbol) {
    return sample_id(comparison->sessions[TT_AFTER], symbol);
}

static void matches_functions_across_builds(void) {
    g_autoptr(TtComparison) comparison = compare_paths(
        "main@old 1 1, s@old@/v1/a.c 1 2, s@old@/v1/b.c 1 3, f.isra.0@old 1 4, gone 1 5",
        "s@new@/v2/b.c 1 30, f.constprop.1@new 1 40, s@new@/v2/a.c 1 20, main@new 1 10, "
        "fresh 1 60");
    const double expected[][2] = {{3, 30}, {4, 40}, {2, 20}, {1, 10}, {0, 60}, {5, 0}};
    g_assert_cmpuint(comparison->differences->len, ==, G_N_ELEMENTS(expected));
    for (TtId row = 0; row < G_N_ELEMENTS(expected); row++) {
        g_assert_cmpfloat(tt_comparison_row(comparison, row)->func.before, ==, expected[row][0]);
        g_assert_cmpfloat(tt_comparison_row(comparison, row)->func.after, ==, expected[row][1]);
    }
    g_assert_cmpstr(tt_comparison_function(comparison, 5)->symbol, ==, "gone");
}

static void does_not_guess_between_namesakes(void) {
    g_autoptr(TtComparison) comparison =
        compare_paths("s@app@a.c 1 1, s@app@b.c 1 1", "s@app@c.c 1 1");
    g_assert_cmpuint(comparison->differences->len, ==, 3);
}

static void a_time_that_was_not_measured_is_no_zero(void) {
    TtBuilder *before = sample_bare_draft(TT_UNIT_NS, "main 1 100, main;load 3 0");
    tt_builder_edit_function(before, 1)->flags |= TT_FUNCTION_UNTIMED;
    g_autoptr(TtComparison) comparison =
        compare(tt_builder_finish(before), sample_bare(TT_UNIT_NS, "main 1 40, main;load 3 60"));
    const TtDifference *load = tt_comparison_row(comparison, row_of(comparison, "load"));
    g_assert_cmpint(load->func.verdict, ==, TT_VERDICT_UNKNOWN);
    g_assert_cmpint(load->tree.verdict, ==, TT_VERDICT_UNKNOWN);
    g_assert_cmpint(load->calls.verdict, ==, TT_VERDICT_SAME);
    g_assert_false(tt_comparison_regressed(comparison, row_of(comparison, "load"), 0.05));
}

static TtSession *stripped(const char *build_id) {
    TtBuilder *builder = sample_bare_draft(TT_UNIT_NS, "app+0x1040@app 1 1");
    g_array_index(tt_builder_session(builder)->modules, TtModule, 0).build_id = build_id;
    return tt_builder_finish(builder);
}

static void matches_addresses_only_within_one_build(void) {
    g_autoptr(TtComparison) same = compare(stripped("aa"), stripped("aa"));
    g_autoptr(TtComparison) rebuilt = compare(stripped("aa"), stripped("bb"));
    g_assert_cmpuint(same->differences->len, ==, 1);
    g_assert_cmpuint(rebuilt->differences->len, ==, 2);
}

static void single_runs_are_judged_against_the_rest(void) {
    g_autoptr(TtComparison) comparison =
        compare_paths("same 1 7000, slow 1 2000, tiny 1 10, unsure 1 1000",
                      "same 1 7000, slow 1 2500, tiny 1 80, unsure 1 1080");
    const TtChange *change = &tt_comparison_row(comparison, 1)->func;
    g_assert_cmpint(tt_comparison_row(comparison, 0)->func.verdict, ==, TT_VERDICT_SAME);
    g_assert_cmpint(change->verdict, ==, TT_VERDICT_MORE);
    assert_text(tt_change_text(change, &comparison->sessions[TT_AFTER]->info), "+500 ns");
    assert_text(tt_change_percent(change), "+25.0%");
    g_assert_true(tt_comparison_regressed(comparison, 1, 0.249));
    g_assert_false(tt_comparison_regressed(comparison, 1, 0.25));
    g_assert_false(tt_comparison_regressed(comparison, row_of(comparison, "tiny"), 0.05));
    g_assert_cmpint(tt_comparison_row(comparison, 3)->func.verdict, ==, TT_VERDICT_UNTESTED);
    g_assert_false(tt_comparison_regressed(comparison, 3, 0.05));
    g_assert_true(comparison->wants_runs);
}

static void single_runs_prove_a_large_change_or_one_that_the_counts_bear_out(void) {
    g_autoptr(TtComparison) cured = compare_paths("f 1 9000, g 1 1000", "f 1 200, g 1 100");
    g_autoptr(TtComparison) slow_machine =
        compare_paths("f 100 9000, g 10 1000", "f 100 10350, g 10 1150");
    g_autoptr(TtComparison) more_calls =
        compare_paths("f 100 9000, g 10 1000", "f 115 10350, g 11 1150");
    g_assert_cmpint(cured->total.verdict, ==, TT_VERDICT_LESS);
    g_assert_cmpint(slow_machine->total.verdict, ==, TT_VERDICT_UNTESTED);
    g_assert_false(tt_comparison_regressed(slow_machine, 0, 0.05));
    g_assert_cmpint(more_calls->total.verdict, ==, TT_VERDICT_MORE);
    g_assert_cmpint(tt_comparison_row(more_calls, 0)->calls.verdict, ==, TT_VERDICT_MORE);
}

// Ten runs from `least` upwards in steps of 1%, of which the last takes `factor` times as long.
static TtSession *disturbed_runs(int least, int factor) {
    g_autoptr(TtMerger) merger = tt_merger_new();
    for (int run = 0; run < 10; run++) {
        g_autofree char *paths =
            g_strdup_printf("f 1 %d", least * (100 + run) * (run == 9 ? factor : 1));
        g_autoptr(TtSession) session = sample_bare(TT_UNIT_NS, paths);
        tt_merger_add(merger, session, NULL);
    }
    return tt_merger_take(merger);
}

static void one_disturbed_run_neither_hides_a_change_nor_makes_one(void) {
    g_autoptr(TtComparison) slower = compare(disturbed_runs(100, 1), disturbed_runs(115, 3));
    g_autoptr(TtComparison) equal = compare(disturbed_runs(100, 1), disturbed_runs(100, 3));
    g_assert_cmpint(slower->total.verdict, ==, TT_VERDICT_MORE);
    g_assert_cmpint(equal->total.verdict, ==, TT_VERDICT_NOISE);
}

static void the_sides_are_told_apart_by_their_builds(void) {
    g_autoptr(TtComparison) same = compare(stripped("0123456789"), stripped("0123456789"));
    g_autoptr(TtComparison) rebuilt = compare(stripped("0123456789"), stripped("abcdef0123"));
    assert_text(tt_comparison_side_text(same, TT_BEFORE), "build 0123456");
    assert_text(tt_comparison_side_text(same, TT_AFTER), "same build");
    assert_text(tt_comparison_side_text(rebuilt, TT_AFTER), "build abcdef0");
    g_assert_null(tt_comparison_gate_obstacle(same));
    g_assert_nonnull(tt_comparison_gate_obstacle(rebuilt));
}

static void inlining_and_renaming_are_no_regression(void) {
    g_autoptr(TtComparison) comparison = compare_paths(
        "main 1 10, main;inlined 1 50, main;old 1 40", "main 1 60, main;renamed 1 40");
    for (TtId row = 0; row < comparison->differences->len; row++)
        g_assert_false(tt_comparison_regressed(comparison, row, 0.05));
}

static void few_samples_prove_nothing(void) {
    g_autoptr(TtComparison) few =
        compare(sample_bare(TT_UNIT_SAMPLES, "f ? 100"), sample_bare(TT_UNIT_SAMPLES, "f ? 120"));
    g_autoptr(TtComparison) many = compare(sample_bare(TT_UNIT_SAMPLES, "f ? 10000"),
                                           sample_bare(TT_UNIT_SAMPLES, "f ? 14000"));
    g_assert_cmpint(few->total.verdict, ==, TT_VERDICT_NOISE);
    g_assert_cmpint(tt_comparison_row(few, 0)->calls.verdict, ==, TT_VERDICT_UNKNOWN);
    g_assert_true(tt_change_exceeds(&many->total, 0.1));
}

static TtSession *sampled_at(double rate, const char *paths) {
    TtBuilder *builder = sample_bare_draft(TT_UNIT_SAMPLES, paths);
    tt_builder_session(builder)->info.ticks_per_second = rate;
    return tt_builder_finish(builder);
}

// 100 ticks at 10 Hz stand for 10,000 at 1,000 Hz, give or take 1,000.
static void samples_at_another_rate_keep_their_own_error(void) {
    g_autoptr(TtComparison) near =
        compare(sampled_at(10, "f ? 100"), sampled_at(1000, "f ? 11000"));
    g_autoptr(TtComparison) far = compare(sampled_at(10, "f ? 100"), sampled_at(1000, "f ? 20000"));
    g_assert_cmpint(near->total.verdict, ==, TT_VERDICT_NOISE);
    g_assert_true(tt_change_exceeds(&far->total, 0.9));
    g_assert_false(tt_change_exceeds(&far->total, 1.1));
}

// Five runs with this mean and a variance of 250.
static TtSession *five_runs(int mean) {
    g_autoptr(TtMerger) merger = tt_merger_new();
    for (int offset = -20; offset <= 20; offset += 10) {
        g_autofree char *paths = g_strdup_printf("f 1 %d", mean + offset);
        g_autoptr(TtSession) run = sample_bare("Ir", paths);
        tt_merger_add(merger, run, NULL);
    }
    return tt_merger_take(merger);
}

static TtSession *three_noisy_runs(int least) {
    g_autoptr(TtMerger) merger = tt_merger_new();
    for (int times = 1; times <= 3; times++) {
        g_autofree char *paths = g_strdup_printf("f 1 %d", least * times);
        g_autoptr(TtSession) run = sample_bare(TT_UNIT_NS, paths);
        tt_merger_add(merger, run, NULL);
    }
    return tt_merger_take(merger);
}

// By the times themselves, t is 3.4 with 2 degrees of freedom, which proves nothing.
static void noise_does_not_hide_a_manyfold_change(void) {
    g_autoptr(TtComparison) sixty = compare(three_noisy_runs(1000), three_noisy_runs(60000));
    g_autoptr(TtComparison) twice = compare(three_noisy_runs(1000), three_noisy_runs(2000));
    g_assert_cmpint(sixty->total.verdict, ==, TT_VERDICT_MORE);
    g_assert_cmpint(twice->total.verdict, ==, TT_VERDICT_NOISE);
}

// The standard error is 10, and tables give t = 2.896 for 8 degrees of freedom at a risk of 2%.
static void the_verdict_turns_where_the_t_table_says(void) {
    g_autoptr(TtComparison) below = compare(five_runs(1000), five_runs(1028));
    g_autoptr(TtComparison) above = compare(five_runs(1000), five_runs(1030));
    g_autoptr(TtComparison) faster = compare(five_runs(1030), five_runs(1000));
    g_assert_cmpint(below->total.verdict, ==, TT_VERDICT_NOISE);
    g_assert_cmpint(above->total.verdict, ==, TT_VERDICT_MORE);
    g_assert_cmpint(faster->total.verdict, ==, TT_VERDICT_LESS);
}

static double normal(GRand *random) {
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

// Ten runs, each 4% faster or slower as a whole, with 1.5% of further noise in each function.
// "fifth" holds a fifth of the time, "bulk" three fifths, and twenty small ones the rest.
static TtSession *noisy_runs(GRand *random, double fifth, double bulk) {
    g_autoptr(TtMerger) merger = tt_merger_new();
    for (int run = 0; run < 10; run++) {
        double speed = 1e6 * (1 + 0.04 * normal(random));
        g_autoptr(GString) paths = g_string_new("main 1 0");
        for (int i = 0; i < 22; i++) {
            double time = i == 0 ? 20 * fifth : i == 1 ? 60 * bulk : 1;
            g_string_append_printf(paths, ", main;f%d 1 %.0f", i,
                                   time * speed * (1 + 0.015 * normal(random)));
        }
        g_autoptr(TtSession) session = sample_bare(TT_UNIT_NS, paths->str);
        tt_merger_add(merger, session, NULL);
    }
    return tt_merger_take(merger);
}

// Of 200 trials: in how many anything regressed, and in how many the function with a fifth did.
static void count_alarms(double fifth, double bulk, double threshold, int *any, int *of_fifth) {
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    *any = *of_fifth = 0;
    for (int trial = 0; trial < 200; trial++) {
        TtSession *before = noisy_runs(random, 1, 1);
        g_autoptr(TtComparison) comparison = compare(before, noisy_runs(random, fifth, bulk));
        gboolean alarm = tt_change_exceeds(&comparison->total, threshold);
        for (TtId row = 0; row < comparison->differences->len; row++)
            alarm |= tt_comparison_regressed(comparison, row, threshold);
        *any += alarm;
        *of_fifth += tt_comparison_regressed(comparison, row_of(comparison, "f0"), threshold);
    }
    g_test_message("%d alarms, %d of them for the fifth", *any, *of_fifth);
}

static void noise_alone_rarely_raises_an_alarm(void) {
    int any, of_fifth;
    count_alarms(1, 1, 0, &any, &of_fifth);
    g_assert_cmpint(any, <=, 10);
}

static void a_tenth_more_in_a_fifth_is_found(void) {
    int any, of_fifth;
    count_alarms(1.1, 1, 0.05, &any, &of_fifth);
    g_assert_cmpint(of_fifth, >=, 190);
}

static void speeding_up_the_rest_does_not_blame_a_function(void) {
    int any, of_fifth;
    count_alarms(1, 0.9, 0, &any, &of_fifth);
    g_assert_cmpint(of_fifth, <=, 10);
}

static void edges_and_paths_find_their_counterparts(void) {
    g_autoptr(TtComparison) comparison =
        compare_paths("main 1 1, main;a 2 10, main;a;leaf 4 100, main;b 1 5",
                      "main 1 1, main;b 1 5, main;b;leaf 3 30, main;a 2 10, main;a;leaf 1 25");
    g_autofree TtChange *edges = tt_comparison_edges(comparison, TT_AFTER);
    const double calls[][2] = {{1, 1}, {0, 3}, {2, 2}, {4, 1}};
    for (gsize i = 0; i < G_N_ELEMENTS(calls); i++) {
        g_assert_cmpfloat(edges[i].before, ==, calls[i][0]);
        g_assert_cmpfloat(edges[i].after, ==, calls[i][1]);
    }
    g_autoptr(TtCallTree) before =
        tt_call_tree_new(comparison->sessions[TT_BEFORE], TT_CALL_TREE_TOP_DOWN, NULL, NULL);
    g_autoptr(TtCallTree) after =
        tt_call_tree_new(comparison->sessions[TT_AFTER], TT_CALL_TREE_TOP_DOWN, NULL, NULL);
    g_autofree TtChange *paths =
        tt_comparison_paths(comparison, (const TtCallTree *[]){before, after}, TT_AFTER);
    g_assert_cmpfloat(paths[0].before, ==, 116);
    g_assert_cmpuint(after->nodes->len, ==, 5);
    for (TtId id = 0; id < after->nodes->len; id++)
        if (tt_call_tree_node(after, id)->function == row_of(comparison, "leaf"))
            g_assert_cmpfloat(paths[id].before, ==, paths[id].after == 25 ? 100 : 0);
}

#define ADD(test) g_test_add_func("/compare/" #test, test)

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    ADD(matches_functions_across_builds);
    ADD(does_not_guess_between_namesakes);
    ADD(a_time_that_was_not_measured_is_no_zero);
    ADD(matches_addresses_only_within_one_build);
    ADD(single_runs_are_judged_against_the_rest);
    ADD(single_runs_prove_a_large_change_or_one_that_the_counts_bear_out);
    ADD(one_disturbed_run_neither_hides_a_change_nor_makes_one);
    ADD(the_sides_are_told_apart_by_their_builds);
    ADD(inlining_and_renaming_are_no_regression);
    ADD(few_samples_prove_nothing);
    ADD(samples_at_another_rate_keep_their_own_error);
    ADD(the_verdict_turns_where_the_t_table_says);
    ADD(noise_does_not_hide_a_manyfold_change);
    ADD(noise_alone_rarely_raises_an_alarm);
    ADD(a_tenth_more_in_a_fifth_is_found);
    ADD(speeding_up_the_rest_does_not_blame_a_function);
    ADD(edges_and_paths_find_their_counterparts);
    return g_test_run();
}
