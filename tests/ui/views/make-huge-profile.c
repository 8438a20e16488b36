// Writes a recording with something for every view: make-huge-profile OUTPUT SOURCE FUNCTIONS PATHS
//
// Each path has a call site, each function a histogram, and each thread its slowest calls.
#include "tests/ui/views/save.h"

enum { THREADS = 64, SLOW_CALLS = 128, BUCKETS = 4, LINES = 3000, NAMESPACES = 500 };

static guint pick(GRand *chance, guint count) {
    return (guint)g_rand_int_range(chance, 0, (gint32)count);
}

static void add_functions(TtBuilder *builder, const char *source, guint count) {
    TtSession *session = tt_builder_session(builder);
    TtId module = tt_builder_module(builder, "/opt/huge");
    for (guint i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("part%u::step%u", i % NAMESPACES, i);
        TtId id = tt_builder_function(builder, name, module, NULL);
        tt_builder_edit_function(builder, id)->file = source;
        tt_builder_edit_function(builder, id)->line = 1 + i % LINES;
        TtDurations durations = {id, session->buckets->len, BUCKETS, BUCKETS, 100, 100 << BUCKETS};
        g_array_append_val(session->durations, durations);
        for (int k = 0; k < BUCKETS; k++)
            g_array_append_vals(session->buckets, &(TtBucket){tt_histogram_index(100 << k), 1}, 1);
    }
}

static void add_paths(TtBuilder *builder, const char *source, guint count, GRand *chance) {
    TtSession *session = tt_builder_session(builder);
    for (TtId thread = 0; thread < THREADS; thread++) {
        TtThread row = {"worker", TT_NO_ID, (gint32)thread + 1, 1, TT_UNKNOWN, TT_UNKNOWN};
        g_array_append_val(session->threads, row);
        tt_builder_add_node(builder, TT_NO_ID, 0, thread, 1, 1000);
    }
    while (session->nodes->len < count) {
        TtId above = pick(chance, session->nodes->len);
        TtNode parent = *tt_session_node(session, above);
        TtId function = session->nodes->len % session->functions->len;
        gint64 time = 1 + pick(chance, 1000000);
        tt_builder_add_node(builder, above, function, parent.thread, BUCKETS, time);
        tt_builder_add_site(builder, &(TtSite){parent.function, function, source,
                                               1 + pick(chance, LINES), BUCKETS, time, 0});
    }
    for (TtId id = 0; id < MIN(THREADS * SLOW_CALLS, count); id++) {
        const TtNode *node = tt_session_node(session, id);
        TtSlowCall call = {node->function,       node->thread, id,
                           (gint64)id * 1000000, node->func,   FALSE};
        g_array_append_val(session->slow_calls, call);
    }
}

int main(int argc, char **argv) {
    g_assert(argc == 5);
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    TtBuilder *builder = tt_builder_new(TT_UNIT_NS);
    const char *source = tt_builder_intern(builder, argv[2]);
    tt_builder_session(builder)->info.method = "hooks";
    tt_builder_session(builder)->info.elapsed = (gint64)THREADS * SLOW_CALLS * 1000000;
    add_functions(builder, source, (guint)g_ascii_strtoull(argv[3], NULL, 10));
    add_paths(builder, source, (guint)g_ascii_strtoull(argv[4], NULL, 10), chance);
    save(builder, argv[1]);
    return 0;
}
