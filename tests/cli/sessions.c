#include "tests/cli/sessions.h"

#include "data/analysis/merge.h"

static TtId function_of(TtBuilder *builder, const char *text) {
    g_auto(GStrv) parts = g_strsplit(text, "@", 3);
    TtId module = parts[1] ? tt_builder_module(builder, parts[1]) : TT_NO_ID;
    return tt_builder_function(builder, parts[0], module, parts[1] ? parts[2] : NULL);
}

TtBuilder *builder_of(const char *unit, const char *paths) {
    TtBuilder *builder = tt_builder_new(unit);
    g_auto(GStrv) words = g_strsplit(paths, " ", -1);
    for (char **word = words; *word; word++) {
        g_auto(GStrv) fields = g_strsplit(*word, ":", 3);
        g_auto(GStrv) steps = g_strsplit(fields[0], ";", -1);
        gint64 calls = *fields[1] == '?' ? TT_UNKNOWN : g_ascii_strtoll(fields[1], NULL, 10);
        gint64 func = g_ascii_strtoll(fields[2], NULL, 10);
        TtId node = TT_NO_ID;
        for (char **step = steps; *step; step++)
            node = tt_builder_add_node(builder, node, function_of(builder, *step), TT_NO_ID,
                                       step[1] ? 0 : calls, step[1] ? 0 : func);
    }
    tt_builder_derive_from_nodes(builder);
    return builder;
}

TtSession *session_of(const char *unit, const char *paths) {
    return tt_builder_finish(builder_of(unit, paths));
}

static const char *pick(GRand *random, const char *const *choices, int count) {
    return choices[g_rand_int_range(random, 0, count)];
}

static void add_random_threads(TtBuilder *builder, GRand *random) {
    static const char *const commands[] = {"app a", "app b", "helper"}, *const names[] = {"io",
                                                                                          "ui"};
    TtSession *draft = tt_builder_draft(builder);
    for (TtId id = 0; id < 2; id++) {
        TtProcess process = {tt_builder_intern(builder, pick(random, commands, 3)),
                             g_rand_int_range(random, 1, 3), TT_NO_ID, 0, 1};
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
    TtSession *draft = tt_builder_draft(builder);
    gint64 duration = g_rand_int_range(random, 1, 100);
    TtDurations durations = {function, draft->buckets->len, 1, 2, duration, duration};
    g_array_append_val(draft->durations, durations);
    g_array_append_vals(draft->buckets, &(TtBucket){tt_histogram_index(duration), 2}, 1);
    tt_builder_add_site(builder, &(TtSite){0, function, "a.c", (guint32)duration % 3, 1, duration});
    tt_builder_edit_function(builder, function)->flags |=
        g_rand_int(random) & (TT_FUNCTION_LIBRARY | TT_FUNCTION_ESTIMATED);
    TtSkipped skipped = {0, tt_builder_intern(builder, duration % 2 ? "odd" : "even"),
                         tt_builder_intern(builder, "short")};
    if (function == 0)
        g_array_append_val(draft->skipped, skipped);
}

TtSession *random_session(GRand *random) {
    static const char *const functions[] = {"main@app",  "a@app",     "b@app",    "s@app@x.c",
                                            "s@app@y.c", "a@libz.so", "z@libz.so"};
    TtBuilder *builder = tt_builder_new(TT_UNIT_NS);
    TtSession *draft = tt_builder_draft(builder);
    add_random_threads(builder, random);
    for (int left = g_rand_int_range(random, 1, 12); left > 0; left--) {
        TtId parent = (TtId)g_rand_int_range(random, -1, (int)draft->nodes->len);
        TtId thread = parent == TT_NO_ID ? (TtId)g_rand_int_range(random, 0, 3)
                                         : tt_session_node(draft, parent)->thread;
        TtId function = function_of(builder, pick(random, functions, G_N_ELEMENTS(functions)));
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

TtSession *sum_of(const TtSession *first, ...) {
    g_autoptr(TtMerger) merger = tt_merger_new();
    va_list arguments;
    va_start(arguments, first);
    for (const TtSession *next = first; next; next = va_arg(arguments, const TtSession *))
        g_assert_true(tt_merger_add(merger, next, NULL));
    va_end(arguments);
    return tt_merger_take(merger);
}

TtId id_of(const TtSession *session, const char *symbol) {
    for (TtId id = 0; id < session->functions->len; id++)
        if (g_str_equal(tt_session_function(session, id)->symbol, symbol))
            return id;
    g_error("There is no function %s", symbol);
}
