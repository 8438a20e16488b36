// Writes a recording of one chain of calls: make-chain OUTPUT SOURCE DEPTH
//
// f0 calls f1 on line 1 of the source, and so on. Each takes 1 ns itself but the last, which takes
// a second, and every call is among the slowest.
#include "tests/ui/views/save.h"

#define SECOND G_GINT64_CONSTANT(1000000000)

static void add_link(TtBuilder *builder, const char *source, TtId id, guint depth) {
    TtSession *session = tt_builder_session(builder);
    g_autofree char *name = g_strdup_printf("f%u", id);
    TtFunction *function =
        tt_builder_edit_function(builder, tt_builder_function(builder, name, 0, NULL));
    function->file = source;
    function->line = 1;
    function->address = 4096 + 16 * (guint64)id;
    function->size = 16;
    gint64 below = depth - 1 - id;
    tt_builder_add_node(builder, id ? id - 1 : TT_NO_ID, id, 0, 1, below ? 1 : SECOND);
    if (id > 0)
        tt_builder_add_site(builder, &(TtSite){id - 1, id, source, 1, 1, SECOND + below, 0});
    g_array_append_vals(session->slow_calls, &(TtSlowCall){id, 0, id, id, SECOND + below, FALSE},
                        1);
}

int main(int argc, char **argv) {
    g_assert(argc == 4);
    TtBuilder *builder = tt_builder_new(TT_UNIT_NS);
    const char *source = tt_builder_intern(builder, argv[2]);
    tt_builder_module(builder, "/opt/chain");
    g_array_append_vals(tt_builder_session(builder)->threads,
                        &(TtThread){"only", TT_NO_ID, 1, 1, TT_UNKNOWN, TT_UNKNOWN}, 1);
    guint depth = (guint)g_ascii_strtoull(argv[3], NULL, 10);
    for (TtId id = 0; id < depth; id++)
        add_link(builder, source, id, depth);
    save(builder, argv[1]);
    return 0;
}
