// Filtering, grouping, folding and focusing, and finding functions.
#include "data/analysis/filter/apply.h"
#include "data/model/search.h"
#include "data/util/error.h"
#include "tests/data/sample.h"

static const char program[] =
    "main@app 1 1, main@app;sort@/lib/libc.so.6 2 10, main@app;sort@/lib/libc.so.6;less@app 30 "
    "100, "
    "main@app;less@app 4 1000, run@app 1 2 1, run@app;less@app 5 20 1, other@app 1 7 2";

static TtSession *apply_filter(const TtSession *session, TtFilterKind kind, const char *pattern,
                               GError **error) {
    g_autoptr(TtFilter) filter = tt_filter_new();
    tt_filter_add(filter, kind, pattern);
    return tt_filter_apply(session, filter, NULL, error);
}

static TtSession *group(const TtSession *session, TtGrouping grouping) {
    g_autoptr(TtFilter) filter = tt_filter_new();
    filter->grouping = grouping;
    return tt_filter_apply(session, filter, NULL, NULL);
}

static void each_rule_gives_the_right_figures(void) {
    static const struct {
        TtFilterKind kind;
        const char *pattern, *functions, *edges;
    } cases[] = {
        {TT_FILTER_BY_THREAD, "102", "run 1 22 2, less 5 20 20", "run>less 5"},
        {TT_FILTER_BY_THREAD, "th*", "other 1 7 7", ""},
        {TT_FILTER_BY_PROCESS, "one", "main 1 1111 1, sort 2 110 10, less 39 1120 1120, run 1 22 2",
         "main>sort 2, sort>less 30, main>less 4, run>less 5"},
        {TT_FILTER_BY_FOCUS, "sort", "sort 2 110 10, less 30 100 100", "sort>less 30"},
        {TT_FILTER_BY_FOLD, "less", "main 1 1111 1001, sort 2 110 110, run 1 22 22, other 1 7 7",
         "main>sort 2"},
        {TT_FILTER_BY_FOLD, "*", "main 1 1111 1111, run 1 22 22, other 1 7 7", ""},
        {TT_FILTER_BY_FOLD_MODULE, "libc",
         "main 1 1111 11, less 39 1120 1120, run 1 22 2, other 1 7 7", "main>less 34, run>less 5"},
        {TT_FILTER_BY_MODULE, "libc.so.6", "sort 2 10 10", ""},
    };
    g_autoptr(TtSession) session = sample_paths(program);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(TtSession) filtered =
            apply_filter(session, cases[i].kind, cases[i].pattern, NULL);
        assert_functions(filtered, cases[i].functions);
        assert_edges(filtered, cases[i].edges);
    }
}

static void groups_count_reentry_once(void) {
    g_autoptr(TtSession) session = sample_paths(program);
    g_autoptr(TtSession) modules = group(session, TT_GROUP_MODULE);
    assert_functions(modules, "app 42 1140 1130, /lib/libc.so.6 2 110 10");
    assert_edges(modules, "app>/lib/libc.so.6 2, /lib/libc.so.6>app 30, app>app 9");
    g_assert_cmpstr(tt_session_function(modules, 1)->name, ==, "libc.so.6");

    g_autoptr(TtSession) cxx = sample_paths("main 1 1, main;_ZN1A1fEv 2 3, main;_ZN1A1gEi 4 5");
    g_autoptr(TtSession) spaces = group(cxx, TT_GROUP_NAMESPACE);
    assert_functions(spaces, "(no namespace) 1 9 1, A 6 8 8");
    g_autoptr(TtSession) bare = apply_filter(cxx, TT_FILTER_BY_FOCUS, "A::g", NULL);
    assert_functions(bare, "_ZN1A1gEi 4 5 5");

    g_autoptr(TtFilter) filter = tt_filter_new();
    filter->grouping = TT_GROUP_NAMESPACE;
    tt_filter_add_id(filter, TT_FILTER_BY_FOLD, spaces, sample_id(spaces, "A"));
    g_autoptr(TtSession) folded = tt_filter_apply(cxx, filter, NULL, NULL);
    assert_functions(folded, "(no namespace) 1 9 9");
}

static void recursion_is_noted_only_where_it_is_cut(void) {
    TtBuilder *builder = sample_draft("main 1 1, main;a 3 2, main;a;b 2 4, main;a;b;fib 9 8");
    tt_builder_add_link(builder, 2, 1, 2);
    tt_builder_add_link(builder, 3, 3, 8);
    g_autoptr(TtSession) session = sample_finish(builder);
    g_autoptr(TtSession) folded = apply_filter(session, TT_FILTER_BY_FOLD, "fib", NULL);
    assert_edges(folded, "main>a 1, a>b 2, b>a 2");
    g_assert_false(sample_warns(folded, "Recursion"));
    g_autoptr(TtSession) focused = apply_filter(session, TT_FILTER_BY_FOCUS, "b", NULL);
    assert_edges(focused, "b>fib 1, fib>fib 8");
    g_assert_true(sample_warns(focused, "Recursion"));
    g_assert_cmpstr(focused->info.title, ==, "Focused on b");
}

static void a_miss_lists_the_choices(void) {
    g_autoptr(TtSession) session = sample_paths(program);
    g_autoptr(GError) error = NULL;
    g_assert_null(apply_filter(session, TT_FILTER_BY_THREAD, "9", &error));
    g_assert_error(error, TT_ERROR, TT_ERROR_USAGE);
    g_assert_nonnull(strstr(error->message, "first (101), second (102), third (103)"));
}

static void counts_alone_are_filtered_and_labelled(void) {
    g_autoptr(TtSession) log =
        sample_counts("main 1 1030 10, a 1 910 10, b 1 110 10, copy 20 1000 1000, "
                      "a>copy 10, b>copy 10, main>a 1, main>b 1");
    g_autoptr(TtSession) focused = apply_filter(log, TT_FILTER_BY_FOCUS, "b", NULL);
    assert_functions(focused, "b 1 110 10, copy 10 100 100");
    g_assert_true(focused->info.paths_estimated && sample_warns(focused, "are estimated"));
    g_autoptr(TtSession) folded = apply_filter(log, TT_FILTER_BY_FOLD, "copy", NULL);
    assert_functions(folded, "main 1 1030 10, a 1 910 910, b 1 110 110");
}

static void details_last_only_where_they_hold(void) {
    TtBuilder *builder = sample_draft("a 1 1, a;b 6 60, a 1 2 1, a;b 4 40 1, a;c 1 5 1");
    TtSession *draft = tt_builder_session(builder);
    const TtSite sites[] = {
        {0, 1, "x.c", 1, 7, 70, 0}, {0, 1, "x.c", 2, 3, 30, 0}, {0, 2, "x.c", 3, 1, 5, 0}};
    for (gsize i = 0; i < G_N_ELEMENTS(sites); i++)
        tt_builder_add_site(builder, &sites[i]);
    g_array_append_vals(draft->buckets, (TtBucket[]){{9, 10}, {5, 1}}, 2);
    g_array_append_vals(draft->durations,
                        (TtDurations[]){{1, 0, 1, 10, 10, 10}, {2, 1, 1, 1, 5, 5}}, 2);
    g_array_append_vals(draft->slow_calls, (TtSlowCall[]){{1, 0, 1, 0, 10, 0}, {1, 1, 3, 7, 10, 0}},
                        2);
    g_autoptr(TtSession) session = sample_finish(builder);

    g_autoptr(TtSession) one = apply_filter(session, TT_FILTER_BY_THREAD, "second", NULL);
    g_assert_cmpuint(one->threads->len, ==, 1);
    g_assert_cmpint(g_array_index(one->sites, TtSite, 0).calls, ==, TT_UNKNOWN);
    g_assert_cmpint(g_array_index(one->sites, TtSite, 2).time, ==, 5);
    g_assert_null(tt_session_durations(one, sample_id(one, "b")));
    g_assert_cmpint(tt_session_durations(one, sample_id(one, "c"))->max, ==, 5);
    g_assert_true(sample_warns(one, "Durations"));
    g_assert_cmpuint(one->slow_calls->len, ==, 1);
    const TtSlowCall *call = &g_array_index(one->slow_calls, TtSlowCall, 0);
    g_assert_true(call->start == 7 && call->thread == 0 && call->node == 1);

    g_autoptr(TtSession) all = group(session, TT_GROUP_FILE);
    g_assert_cmpint(tt_session_durations(all, 0)->timed, ==, 11);
    g_assert_cmpuint(tt_session_durations(all, 0)->bucket_count, ==, 2);
}

static void filter_at_random(const TtSession *session, GRand *random) {
    g_autoptr(TtFilter) filter = tt_filter_new();
    filter->lenient = TRUE;
    filter->grouping = g_rand_boolean(random) ? TT_GROUP_MODULE : TT_GROUP_NONE;
    const GArray *tables[] = {session->threads,   session->processes, session->functions,
                              session->functions, session->modules,   session->modules};
    gboolean whole = TRUE;
    for (int rules = g_rand_int_range(random, 1, 4); rules > 0; rules--) {
        TtFilterKind kind = (TtFilterKind)g_rand_int_range(random, 0, G_N_ELEMENTS(tables));
        if (tables[kind]->len == 0)
            kind = TT_FILTER_BY_FOLD;
        tt_filter_add_id(filter, kind, session,
                         (TtId)g_rand_int_range(random, 0, (int)tables[kind]->len));
        whole &= kind == TT_FILTER_BY_FOLD || kind == TT_FILTER_BY_FOLD_MODULE;
    }
    g_autoptr(TtSession) filtered = tt_filter_apply(session, filter, NULL, NULL);
    assert_consistent(filtered);
    g_assert_true(whole ? filtered->total == session->total : filtered->total <= session->total);
}

static void random_filters_are_consistent(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint32 seed = 0; seed < 1500; seed++) {
        g_autoptr(TtSession) session = sample_random(seed);
        g_autoptr(TtSession) log = sample_without_paths(session);
        filter_at_random(session, random);
        filter_at_random(log, random);
    }
}

static void search_ignores_case_and_word_order(void) {
    g_autoptr(TtSession) session = sample_paths("_ZN3Map4findEi 1 1, GRÖSSE 1 1, bad\xff 1 1");
    const char *const texts[][2] = {
        {"FIND map", "\1\0\0"}, {"größe", "\0\1\0"}, {"4find", "\1\0\0"}, {"", "\1\1\1"}};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree guint8 *matches = tt_search_functions(session, texts[i][0], NULL, NULL);
        g_assert_cmpmem(matches, 3, texts[i][1], 3);
    }
    g_assert_true(tt_search_matches(session, 2, "BAD"));
}

static void counterparts_follow_the_module(void) {
    g_autoptr(TtSession) before = sample_paths("f@one 1 1, f@two 1 1, g@old 1 1, gone 1 1");
    g_autoptr(TtSession) after = sample_paths("g@new 1 1, f@one 1 1, f@two 1 1");
    g_assert_cmpuint(tt_search_counterpart(after, before, 1), ==, 2);
    g_assert_cmpuint(tt_search_counterpart(after, before, 2), ==, 0);
    g_assert_cmpuint(tt_search_counterpart(after, before, 3), ==, TT_NO_ID);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/filter/each-rule-gives-the-right-figures", each_rule_gives_the_right_figures);
    g_test_add_func("/filter/groups-count-reentry-once", groups_count_reentry_once);
    g_test_add_func("/filter/a-miss-lists-the-choices", a_miss_lists_the_choices);
    g_test_add_func("/filter/counts-alone-are-filtered-and-labelled",
                    counts_alone_are_filtered_and_labelled);
    g_test_add_func("/filter/details-last-only-where-they-hold", details_last_only_where_they_hold);
    g_test_add_func("/filter/random-filters-are-consistent", random_filters_are_consistent);
    g_test_add_func("/filter/search-ignores-case-and-word-order",
                    search_ignores_case_and_word_order);
    g_test_add_func("/filter/counterparts-follow-the-module", counterparts_follow_the_module);
    g_test_add_func("/filter/recursion-is-noted-only-where-it-is-cut",
                    recursion_is_noted_only_where_it_is_cut);
    return g_test_run();
}
