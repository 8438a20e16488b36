#include "tests/data/sample.h"

#include <string.h>

static gint64 number(const char *text) {
    return g_str_equal(text, "?") ? TT_UNKNOWN : g_ascii_strtoll(text, NULL, 10);
}

TtId sample_function(TtBuilder *builder, const char *text) {
    g_auto(GStrv) parts = g_strsplit(text, "@", 3);
    TtId module = parts[1] ? tt_builder_module(builder, parts[1]) : TT_NO_ID;
    return tt_builder_function(builder, parts[0], module, parts[1] ? parts[2] : NULL);
}

static void add_threads(TtBuilder *builder) {
    const TtProcess processes[] = {
        {tt_builder_intern(builder, "/bin/one -x"), 11, TT_NO_ID, 0, .count = 1},
        {tt_builder_intern(builder, "two"), 12, 0, 0, .count = 1}};
    const TtThread threads[] = {{tt_builder_intern(builder, "first"), 0, 101, 1, 0, 0},
                                {tt_builder_intern(builder, "second"), 0, 102, 1, 0, 0},
                                {tt_builder_intern(builder, "third"), 1, 103, 1, 0, 0}};
    g_array_append_vals(tt_builder_session(builder)->processes, processes, G_N_ELEMENTS(processes));
    g_array_append_vals(tt_builder_session(builder)->threads, threads, G_N_ELEMENTS(threads));
}

static void add_paths(TtBuilder *builder, const char *paths, TtId usual_thread) {
    g_auto(GStrv) rows = g_strsplit(paths, ", ", -1);
    for (char **row = rows; *row; row++) {
        g_auto(GStrv) words = g_strsplit(*row, " ", -1);
        g_auto(GStrv) steps = g_strsplit(words[0], ";", -1);
        TtId node = TT_NO_ID, thread = words[3] ? (TtId)number(words[3]) : usual_thread;
        for (char **step = steps; *step; step++)
            node =
                tt_builder_add_node(builder, node, sample_function(builder, *step), thread,
                                    step[1] ? 0 : number(words[1]), step[1] ? 0 : number(words[2]));
    }
}

TtBuilder *sample_draft(const char *paths) {
    TtBuilder *builder = tt_builder_new(TT_UNIT_NS);
    add_threads(builder);
    add_paths(builder, paths, 0);
    return builder;
}

TtBuilder *sample_bare_draft(const char *unit, const char *paths) {
    TtBuilder *builder = tt_builder_new(unit);
    add_paths(builder, paths, TT_NO_ID);
    tt_builder_derive_from_nodes(builder);
    return builder;
}

TtSession *sample_bare(const char *unit, const char *paths) {
    return tt_builder_finish(sample_bare_draft(unit, paths));
}

TtSession *sample_finish(TtBuilder *builder) {
    tt_builder_derive_from_nodes(builder);
    return tt_builder_finish(builder);
}

TtSession *sample_paths(const char *paths) {
    return sample_finish(sample_draft(paths));
}

TtBuilder *sample_recording_draft(const char *stacks, const char *counts, double period) {
    TtBuilder *builder = sample_draft("");
    TtInfo *info = &tt_builder_session(builder)->info;
    info->has_waiting = info->times_sampled = TRUE;
    info->sampling = (TtSampling){tt_builder_intern(builder, "perf"), 0, period, period, FALSE};
    g_auto(GStrv) rows = g_strsplit(stacks, ", ", -1);
    for (char **row = rows; *row; row++) {
        g_auto(GStrv) words = g_strsplit(*row, " ", -1);
        g_auto(GStrv) steps = g_strsplit(words[0], ";", -1);
        gint64 waiting = number(words[2]), elapsed = number(words[1]) + waiting;
        TtId node = TT_NO_ID, thread = words[3] ? (TtId)number(words[3]) : 0;
        for (char **step = steps; *step; step++)
            node = tt_builder_add_node(builder, node, sample_function(builder, *step), thread,
                                       TT_UNKNOWN, step[1] ? 0 : elapsed);
        tt_builder_add_waiting(builder, node, waiting);
        info->sampling.count += (gint64)((double)elapsed / period);
    }
    g_auto(GStrv) counted = g_strsplit(counts, ", ", -1);
    for (char **row = counted; *row; row++) {
        g_auto(GStrv) words = g_strsplit_set(*row, " >", -1);
        TtId caller = *words[0] ? sample_function(builder, words[0]) : TT_NO_ID;
        tt_builder_add_count(builder, words[3] ? (TtId)number(words[3]) : 0, caller,
                             sample_function(builder, words[1]), number(words[2]));
    }
    return builder;
}

TtSession *sample_recording(const char *stacks, const char *counts, double period) {
    return sample_finish(sample_recording_draft(stacks, counts, period));
}

static void set_figures(TtBuilder *builder, TtId id, gint64 calls, gint64 tree, gint64 func) {
    TtFunction *function = tt_builder_edit_function(builder, id);
    function->calls = calls;
    function->tree = tree;
    function->func = func;
}

TtSession *sample_counts(const char *rows) {
    TtBuilder *builder = tt_builder_new(TT_UNIT_TICKS);
    g_auto(GStrv) list = g_strsplit(rows, ", ", -1);
    for (char **row = list; *row; row++) {
        g_auto(GStrv) words = g_strsplit_set(*row, " >", -1);
        TtId id = sample_function(builder, words[0]);
        if (strchr(*row, '>'))
            tt_builder_add_edge(builder, id, sample_function(builder, words[1]), number(words[2]),
                                TT_UNKNOWN);
        else
            set_figures(builder, id, number(words[1]), number(words[2]), number(words[3]));
    }
    return tt_builder_finish(builder);
}

TtSession *sample_random(guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    TtBuilder *builder = sample_draft("");
    const GArray *nodes = tt_builder_session(builder)->nodes;
    int functions = g_rand_int_range(random, 2, 30);
    for (int left = g_rand_int_range(random, 1, 150); left > 0; left--) {
        int pick = g_rand_int_range(random, 0, functions);
        g_autofree char *name = g_strdup_printf("f%d@m%d", pick, pick % 3);
        int above = g_rand_int_range(random, -1, (int)nodes->len);
        TtId thread = above < 0 ? (TtId)pick % 3 : g_array_index(nodes, TtNode, above).thread;
        TtId node = tt_builder_add_node(builder, (TtId)above, sample_function(builder, name),
                                        thread, g_rand_int_range(random, 1, 50),
                                        g_rand_int_range(random, 0, 100000));
        if (above >= 0 && g_rand_int_range(random, 0, 10) == 0) {
            tt_builder_add_link(builder, node, (TtId)above, 3);
            g_array_index(nodes, TtNode, above).calls += 3;
        }
    }
    return sample_finish(builder);
}

TtSession *sample_without_paths(const TtSession *session) {
    TtBuilder *builder = tt_builder_new(TT_UNIT_TICKS);
    for (TtId id = 0; id < session->modules->len; id++)
        tt_builder_module(builder, g_array_index(session->modules, TtModule, id).path);
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *old = tt_session_function(session, id);
        set_figures(builder, tt_builder_function(builder, old->symbol, old->module, NULL),
                    old->calls, old->tree, old->func);
    }
    for (TtId id = 0; id < session->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(session, id);
        tt_builder_add_edge(builder, edge->caller, edge->callee, edge->calls, TT_UNKNOWN);
    }
    return tt_builder_finish(builder);
}

TtSession *sample_chain(guint length) {
    TtBuilder *builder = sample_draft("");
    for (TtId id = 0; id < length; id++) {
        char name[16];
        g_snprintf(name, sizeof name, "f%u", id);
        tt_builder_add_node(builder, id - 1, tt_builder_function(builder, name, TT_NO_ID, NULL), 0,
                            1, 1);
    }
    return sample_finish(builder);
}

TtId sample_id(const TtSession *session, const char *symbol) {
    for (TtId id = 0; id < session->functions->len; id++)
        if (g_str_equal(tt_session_function(session, id)->symbol, symbol))
            return id;
    g_error("no function %s", symbol);
}

static void assert_rows(GPtrArray *rows, const char *expected) {
    g_ptr_array_add(rows, NULL);
    g_auto(GStrv) wanted = g_strsplit(expected, ", ", -1);
    gboolean same = g_strv_length(wanted) == rows->len - 1;
    for (char **row = wanted; *row; row++)
        same = same && g_strv_contains((const char *const *)rows->pdata, *row);
    g_autofree char *found = g_strjoinv(", ", (char **)rows->pdata);
    if (!same)
        g_error("expected: %s\nfound: %s", expected, found);
}

static char *figure_text(gint64 figure) {
    return figure == TT_UNKNOWN ? g_strdup("?") : g_strdup_printf("%" G_GINT64_FORMAT, figure);
}

void assert_functions(const TtSession *session, const char *expected) {
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *f = tt_session_function(session, id);
        g_autofree char *calls = figure_text(f->calls);
        g_ptr_array_add(rows, g_strdup_printf("%s %s %lld %lld", f->symbol, calls,
                                              (long long)f->tree, (long long)f->func));
    }
    assert_rows(rows, expected);
}

void assert_edges(const TtSession *session, const char *expected) {
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
    for (TtId id = 0; id < session->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(session, id);
        g_autofree char *calls = figure_text(edge->calls);
        g_ptr_array_add(
            rows, g_strdup_printf("%s>%s %s", tt_session_function(session, edge->caller)->symbol,
                                  tt_session_function(session, edge->callee)->symbol, calls));
    }
    assert_rows(rows, expected);
}

void assert_names(const TtSession *session, const GArray *ids, const char *expected) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < ids->len; i++)
        g_string_append_printf(names, "%s%s", i ? " " : "",
                               tt_session_function(session, g_array_index(ids, TtId, i))->symbol);
    g_assert_cmpstr(names->str, ==, expected);
}

gboolean sample_warns(const TtSession *session, const char *text) {
    for (guint i = 0; i < session->warnings->len; i++)
        if (strstr(session->warnings->pdata[i], text))
            return TRUE;
    return FALSE;
}

static void assert_function_consistent(const TtSession *session, TtId id) {
    gint64 calls = 0, func = 0, called = 0, as_root = 0;
    for (TtId at = 0; at < session->nodes->len; at++) {
        const TtNode *node = tt_session_node(session, at);
        if (node->function != id)
            continue;
        g_assert_true(node->parent == TT_NO_ID || node->parent < at);
        g_assert_true(node->thread == TT_NO_ID || node->thread < session->threads->len);
        g_assert_cmpint(MIN(node->calls, node->func), >=, 0);
        calls += node->calls;
        func += node->func;
        as_root += node->parent == TT_NO_ID ? node->calls : 0;
    }
    TtIds edges = tt_session_callers(session, id);
    for (guint i = 0; i < edges.count; i++) {
        g_assert_cmpint(tt_session_edge(session, edges.ids[i])->calls, >=, 0);
        called += tt_session_edge(session, edges.ids[i])->calls;
    }
    const TtFunction *function = tt_session_function(session, id);
    g_assert_cmpint(calls, ==, function->calls);
    g_assert_cmpint(func, ==, function->func);
    g_assert_true(called <= calls && calls <= called + as_root);
    g_assert_true(func <= function->tree && function->tree <= session->total);
}

void assert_consistent(const TtSession *session) {
    for (TtId id = 0; id < session->functions->len; id++)
        assert_function_consistent(session, id);
    gint64 total = 0;
    TtIds roots = tt_session_children(session, TT_NO_ID);
    for (guint i = 0; i < roots.count; i++)
        total += tt_session_node(session, roots.ids[i])->tree;
    g_assert_cmpint(total, ==, session->total);
}
