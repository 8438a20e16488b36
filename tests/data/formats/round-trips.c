// Properties of the exports, on seeded random sessions and on a very deep one.
#include "tests/data/formats/support.h"

enum { SEEDS = 150, CHAIN = 1000000 };

typedef enum { FUNC = 1, TREE = 2, CALLS = 4, EDGES = 8 } Kept;

typedef struct {
    const char *format;
    Kept kept;
} Trip;

static int compare_rows(gconstpointer a, gconstpointer b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

// The figures without the names, which an export may have to change. Func times tell functions
// apart. The root's calls have no caller, and so no place in a format that counts by edge.
static char *figures_of(const TtSession *session, Kept kept) {
    g_autoptr(GPtrArray) rows = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        gboolean counted = kept & CALLS && !g_str_equal(function->symbol, "start");
        g_ptr_array_add(rows, g_strdup_printf("%ld %ld %ld", (glong)function->func,
                                              (glong)(kept & TREE ? function->tree : 0),
                                              (glong)(counted ? function->calls : 0)));
    }
    for (guint i = 0; kept & EDGES && i < session->edges->len; i++) {
        const TtEdge *edge = tt_session_edge(session, i);
        g_ptr_array_add(
            rows, g_strdup_printf(
                      "%ld -> %ld %ld", (glong)tt_session_function(session, edge->caller)->func,
                      (glong)tt_session_function(session, edge->callee)->func, (glong)edge->calls));
    }
    g_ptr_array_sort(rows, compare_rows);
    return g_strjoinv("\n", (char **)rows->pdata);
}

static void test_figures_survive(gconstpointer data) {
    const Trip *trip = data;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(TtSession) session = random_session(seed);
        g_autoptr(TtSession) copy = write_then_read(session, trip->format);
        g_autofree char *before = figures_of(session, trip->kept);
        g_autofree char *after = figures_of(copy, trip->kept);
        g_assert_cmpstr(copy->info.format, ==, trip->format);
        g_assert_cmpstr(before, ==, after);
        g_assert_cmpint(copy->total, ==, session->total);
    }
}

static TtSession *make_chain(void) {
    TtBuilder *builder = tt_builder_new(TT_UNIT_NS);
    TtId node = TT_NO_ID;
    for (guint i = 0; i < CHAIN; i++) {
        char symbol[16];
        g_snprintf(symbol, sizeof symbol, "f%x", i);
        TtId function = tt_builder_function(builder, symbol, TT_NO_ID, NULL);
        TtFunction *row = tt_builder_edit_function(builder, function);
        row->name = row->symbol;
        node = tt_builder_add_node(builder, node, function, TT_NO_ID, 1, 1);
    }
    tt_builder_derive_from_nodes(builder);
    TtSlowCall call = {CHAIN - 1, TT_NO_ID, node, 0, 1, FALSE};
    g_array_append_val(tt_builder_session(builder)->slow_calls, call);
    return tt_builder_finish(builder);
}

static void test_a_chain_a_million_deep_passes_every_writer(void) {
    g_autoptr(TtSession) chain = make_chain();
    gsize count;
    const TtFormat *formats = tt_formats_list(&count);
    for (gsize i = 0; i < count; i++) {
        // Link orders are tested with the analysis that makes them.
        if (!formats[i].write || formats[i].link_order)
            continue;
        g_test_message("%s", formats[i].name);
        g_autoptr(GBytes) file = write_bytes(chain, formats[i].name);
        g_assert_cmpuint(g_bytes_get_size(file), >, 0);
        g_assert_cmpuint(g_bytes_get_size(file), <, 200 * CHAIN);
        if (g_str_equal(formats[i].name, "folded")) {
            g_autoptr(TtSession) copy =
                read_bytes(g_bytes_get_data(file, NULL), g_bytes_get_size(file), NULL);
            g_assert_cmpint(copy->total, ==, CHAIN);
        }
    }
}

typedef struct {
    GCancellable *cancellable;
    double fraction, cancel_at;
    guint reports;
} Watch;

static void on_progress(double fraction, gpointer data) {
    Watch *watch = data;
    g_assert_cmpfloat(fraction, >=, watch->fraction);
    watch->fraction = fraction;
    watch->reports++;
    if (fraction > watch->cancel_at)
        g_cancellable_cancel(watch->cancellable);
}

static void test_reading_reports_progress_and_can_be_cancelled(void) {
    g_autoptr(GString) log = g_string_new(NULL);
    for (guint i = 0; i < 60000; i++)
        g_string_append_printf(log, "------------------\nf%u\t0\t1\t1\n", i);
    g_autofree char *path = scratch_path("trace.log");
    g_assert_true(g_file_set_contents(path, log->str, -1, NULL));
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    Watch watch = {cancellable, .cancel_at = 2};
    TtReadOptions options = {
        .cancellable = cancellable, .progress = on_progress, .progress_data = &watch};
    g_autoptr(TtSession) session = tt_formats_read(path, &options, NULL);
    g_assert_cmpint(session->total, ==, 60000);
    g_assert_cmpuint(watch.reports, >, 4);
    g_assert_cmpfloat(watch.fraction, ==, 1);

    watch = (Watch){cancellable, .cancel_at = 0.3};
    g_autoptr(GError) error = NULL;
    g_assert_null(tt_formats_read(path, &options, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
    g_assert_cmpfloat(watch.fraction, <, 0.6);
}

int main(int argc, char **argv) {
    static const Trip trips[] = {{"trace-log", FUNC | TREE | CALLS | EDGES},
                                 {"callgrind", FUNC | TREE | CALLS | EDGES},
                                 {"pprof", FUNC | TREE | CALLS},
                                 {"folded", FUNC | TREE}};
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(trips); i++) {
        g_autofree char *name = g_strconcat("/round-trips/figures-survive/", trips[i].format, NULL);
        g_test_add_data_func(name, &trips[i], test_figures_survive);
    }
    g_test_add_func("/round-trips/a-chain-a-million-deep-passes-every-writer",
                    test_a_chain_a_million_deep_passes_every_writer);
    g_test_add_func("/round-trips/reading-reports-progress-and-can-be-cancelled",
                    test_reading_reports_progress_and_can_be_cancelled);
    return g_test_run();
}
