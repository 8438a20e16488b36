// Writes a small recording with round figures: make-profile OUTPUT SOURCE
//
// In milliseconds of func time, 1,000 in all:
//   _start 0 > __libc_start_main, untimed > main 50 > parse 100 > lex 600
//                                                   > emit 200 > emit 0, and
//                                                     tiny_01 to tiny_15 with 1 each
//   on a second thread: <b>&work 35
#include "tests/ui/views/save.h"

#define MS G_GINT64_CONSTANT(1000000)

typedef struct {
    TtBuilder *builder;
    TtSession *session;
    const char *source;
} Draft;

// A `line` of 0 leaves the function without a source.
static TtId add(const Draft *draft, TtId parent, const char *name, gint64 calls, gint64 func,
                guint line) {
    TtId function = tt_builder_function(draft->builder, name, 0, NULL);
    tt_builder_edit_function(draft->builder, function)->file = line ? draft->source : NULL;
    tt_builder_edit_function(draft->builder, function)->line = line;
    return tt_builder_add_node(draft->builder, parent, function, name[0] == '<', calls, func * MS);
}

static void add_site(const Draft *draft, TtId node, guint line, gint64 calls, gint64 time) {
    const TtNode *callee = tt_session_node(draft->session, node);
    tt_builder_add_site(draft->builder,
                        &(TtSite){tt_session_node(draft->session, callee->parent)->function,
                                  callee->function, draft->source, line, calls, time * MS, 0});
}

static void add_slow_call(const Draft *draft, TtId id, gint64 start, gint64 duration) {
    const TtNode *node = tt_session_node(draft->session, id);
    TtSlowCall call = {node->function, node->thread, id, start * MS, duration * MS, FALSE};
    g_array_append_val(draft->session->slow_calls, call);
}

static void add_context(const Draft *draft) {
    TtSession *session = draft->session;
    session->info.method = "hooks";
    session->info.elapsed = 965 * MS;
    tt_builder_module(draft->builder, "/opt/compiler");
    tt_builder_module(draft->builder, "/opt/libplain.so");
    TtModule *modules = &g_array_index(session->modules, TtModule, 0);
    modules[0].method = "hooks";
    modules[0].modified = 1500000000;
    modules[0].functions_found = 23;
    modules[0].functions_covered = 22;
    modules[1].note = "it has no hooks";
    g_array_append_vals(session->skipped, &(TtSkipped){0, "stub", "it is too short"}, 1);
    g_array_append_vals(session->skipped, &(TtSkipped){TT_NO_ID, "stray", "it has no code"}, 1);
    g_array_append_vals(session->threads,
                        (TtThread[]){{"first", TT_NO_ID, 11, 1, TT_UNKNOWN, TT_UNKNOWN},
                                     {"second", TT_NO_ID, 12, 1, TT_UNKNOWN, TT_UNKNOWN}},
                        2);
}

int main(int argc, char **argv) {
    g_assert(argc == 3);
    TtBuilder *builder = tt_builder_new(TT_UNIT_NS);
    Draft draft = {builder, tt_builder_session(builder), tt_builder_intern(builder, argv[2])};
    add_context(&draft);
    TtId boot = add(&draft, add(&draft, TT_NO_ID, "_start", 1, 0, 0), "__libc_start_main", 1, 0, 0);
    tt_builder_edit_function(builder, tt_session_node(draft.session, boot)->function)->flags |=
        TT_FUNCTION_UNTIMED;
    TtId top = add(&draft, boot, "main", 1, 50, 10);
    TtId parse = add(&draft, top, "parse", 100, 100, 120);
    TtId lex = add(&draft, parse, "lex", 2000, 600, 200);
    TtId emit = add(&draft, top, "emit", 10, 200, 250);
    add(&draft, emit, "emit", 4, 0, 250);
    for (int i = 1; i <= 15; i++) {
        g_autofree char *name = g_strdup_printf("tiny_%02d", i);
        add_site(&draft, add(&draft, emit, name, 1, 1, 0), 260 + i, 1, 1);
    }
    TtId work = add(&draft, TT_NO_ID, "<b>&work", 1, 35, 0);
    add_site(&draft, parse, 12, 100, 700);
    add_site(&draft, emit, 14, 10, 215);
    add_site(&draft, lex, 123, 500, 100);
    add_site(&draft, lex, 127, 1500, 500);
    add_slow_call(&draft, boot, 0, 965);
    add_slow_call(&draft, top, 0, 965);
    add_slow_call(&draft, parse, 100, 300);
    add_slow_call(&draft, lex, 150, 200);
    add_slow_call(&draft, emit, 800, 90);
    add_slow_call(&draft, work, 500, 35);

    // lex: 1,999 calls of 200 µs and one of 200 ms.
    TtDurations durations = {
        tt_session_node(draft.session, lex)->function, 0, 2, 2000, MS / 5, 200 * MS};
    g_array_append_val(draft.session->durations, durations);
    g_array_append_vals(
        draft.session->buckets,
        (TtBucket[]){{tt_histogram_index(MS / 5), 1999}, {tt_histogram_index(200 * MS), 1}}, 2);

    save(builder, argv[1]);
    return 0;
}
