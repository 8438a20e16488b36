// Writes a session of ten seconds with round figures, whose counters were read every half second.
//
//   app, main:    0 s to 4 s  main → load → step   1,000 calls of step a second
//                 4 s to 6 s  main → pause         waiting
//                 6 s to 10 s main → save → step   3,000 calls of step a second
//   app, worker:  2 s to 8 s  serve → hash         500 calls of hash a second
//   app, 1,000 more threads wait in `idle` throughout
//   child, main:  8 s to 9 s  main → hash
#include "data/formats/formats.h"

#define SECOND ((gint64)1000000000)

enum { IDLE_THREADS = 1000, READINGS = 20 };
enum { MAIN, WORKER, CHILD };

static TtId function(TtBuilder *builder, const char *name) {
    return name ? tt_builder_function(builder, name, TT_NO_ID, NULL) : TT_NO_ID;
}

static TtId add_thread(TtBuilder *builder, const char *name, TtId process, gint32 tid) {
    TtThread row = {tt_builder_intern(builder, name), process, tid, 1, TT_UNKNOWN, TT_UNKNOWN};
    return g_array_append_val(tt_builder_session(builder)->threads, row)->len - 1;
}

static void spend(TtBuilder *builder, TtId thread, const char *path, int from, int to,
                  gboolean waits) {
    g_auto(GStrv) names = g_strsplit(path, ";", -1);
    gint64 time = (to - from) * SECOND;
    TtId node = TT_NO_ID;
    for (char **name = names; *name; name++)
        node = tt_builder_add_node(builder, node, function(builder, *name), thread, TT_UNKNOWN,
                                   name[1] ? 0 : time);
    tt_builder_add_waiting(builder, node, waits ? time : 0);
    TtSample sample = {.thread = thread,
                       .node = node,
                       .frame = TT_NO_ID,
                       .start = from * SECOND,
                       .length = time,
                       .time = time,
                       .waiting = waits ? time : 0};
    g_array_append_val(tt_builder_session(builder)->samples, sample);
}

static void add_counts(TtBuilder *builder) {
    static const struct {
        TtId thread;
        const char *caller, *callee;
        int first, end; // Readings.
        guint32 each;
    } counters[] = {
        {MAIN, NULL, "main", 0, 1, 1},        {MAIN, "main", "load", 0, 1, 1},
        {MAIN, "load", "step", 0, 8, 500},    {MAIN, "main", "pause", 8, 9, 1},
        {MAIN, "main", "save", 12, 13, 1},    {MAIN, "save", "step", 12, 20, 1500},
        {WORKER, NULL, "serve", 4, 5, 1},     {WORKER, "serve", "hash", 4, 16, 250},
        {MAIN, "save", "<frame>", 14, 15, 1},
    };
    TtSession *draft = tt_builder_session(builder);
    for (gsize i = 0; i < G_N_ELEMENTS(counters); i++) {
        TtCounter row = {.thread = counters[i].thread,
                         .caller = function(builder, counters[i].caller),
                         .callee = function(builder, counters[i].callee)};
        g_array_append_val(draft->counters, row);
        tt_builder_add_count(builder, row.thread, row.caller, row.callee,
                             (gint64)counters[i].each * (counters[i].end - counters[i].first));
    }
    for (int at = 0; at < READINGS; at++) {
        guint before = draft->increments->len;
        for (TtId i = 0; i < G_N_ELEMENTS(counters); i++)
            if (at >= counters[i].first && at < counters[i].end)
                g_array_append_vals(draft->increments, &(TtIncrement){i, counters[i].each}, 1);
        g_array_append_vals(draft->readings,
                            &(TtReading){(at + 1) * SECOND / 2, draft->increments->len - before},
                            1);
    }
}

static void add_call(TtBuilder *builder, const char *name, gint64 from_ms, gint64 to_ms) {
    TtSlowCall call = {function(builder, name),     MAIN, TT_NO_ID, from_ms * 1000000,
                       (to_ms - from_ms) * 1000000, FALSE};
    g_array_append_val(tt_builder_session(builder)->slow_calls, call);
}

int main(int argc, char **argv) {
    TtBuilder *builder = tt_builder_new(TT_UNIT_NS);
    TtSession *draft = tt_builder_session(builder);
    draft->info.title = "app";
    draft->info.method = "patch";
    draft->info.elapsed = 10 * SECOND;
    draft->info.has_waiting = draft->info.times_sampled = TRUE;
    draft->info.sampling = (TtSampling){"perf", 17000, 1e6, 1e6, FALSE};
    const TtProcess processes[] = {{"app", 100, TT_NO_ID, .count = 1},
                                   {"child", 5000, 0, .count = 1}};
    g_array_append_vals(draft->processes, processes, G_N_ELEMENTS(processes));
    add_thread(builder, "app", 0, 100);
    add_thread(builder, "worker", 0, 101);
    add_thread(builder, "child", 1, 5000);
    spend(builder, MAIN, "main;load;step", 0, 4, FALSE);
    spend(builder, MAIN, "main;pause", 4, 6, TRUE);
    spend(builder, MAIN, "main;save;step", 6, 10, FALSE);
    spend(builder, WORKER, "serve;hash", 2, 8, FALSE);
    spend(builder, CHILD, "main;hash", 8, 9, FALSE);
    for (int i = 0; i < IDLE_THREADS; i++) {
        g_autofree char *name = g_strdup_printf("pool-%d", i);
        spend(builder, add_thread(builder, name, 0, 200 + i), "idle", 0, 10, TRUE);
    }
    add_counts(builder);
    // The timers' overhead has made `load` seem to end before its last callee.
    add_call(builder, "load", 0, 3500);
    add_call(builder, "step", 3000, 4000);
    add_call(builder, "<frame>", 7000, 8000);
    tt_builder_edit_function(builder, function(builder, "<frame>"))->flags =
        TT_FUNCTION_REGION | TT_FUNCTION_SYNTHETIC;
    tt_builder_derive_from_nodes(builder);
    g_autoptr(TtSession) session = tt_builder_finish(builder);
    return argc != 2 || !tt_formats_write(session, "ticktree", argv[1], NULL, NULL);
}
