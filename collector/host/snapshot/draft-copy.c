#include "collector/host/snapshot/draft-copy.h"

TtBuilder *tt_draft_copy(TtBuilder *original) {
    const TtSession *from = tt_builder_draft(original);
    TtBuilder *copy = tt_builder_new(TT_UNIT_NS);
    TtSession *to = tt_builder_draft(copy);
    to->info = from->info;
    to->info.unit = tt_builder_intern(copy, from->info.unit);
    for (guint i = 0; i < from->warnings->len; i++)
        tt_builder_warn(copy, "%s", (const char *)from->warnings->pdata[i]);
    for (guint i = 0; i < from->modules->len; i++) {
        const TtModule *module = &g_array_index(from->modules, TtModule, i);
        TtId id = tt_builder_module(copy, module->path);
        g_array_index(to->modules, TtModule, id).build_id =
            tt_builder_intern(copy, module->build_id);
        g_array_index(to->modules, TtModule, id).modified = module->modified;
    }
    for (TtId id = 0; id < from->functions->len; id++) {
        TtFunction row = *tt_session_function(from, id);
        tt_builder_function_like(copy, &row, row.module);
        row.compile_unit = tt_session_function(to, id)->compile_unit;
        row.symbol = tt_session_function(to, id)->symbol;
        row.name = tt_builder_intern(copy, row.name);
        row.file = tt_builder_intern(copy, row.file);
        *tt_builder_edit_function(copy, id) = row;
    }
    for (TtId id = 0; id < from->nodes->len; id++) {
        const TtNode *node = tt_session_node(from, id);
        tt_builder_add_node(copy, node->parent, node->function, node->thread, node->calls,
                            node->func);
        tt_builder_add_waiting(copy, id, node->waiting_func);
    }
    for (TtId id = 0; id < from->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(from, id);
        tt_builder_add_edge(copy, edge->caller, edge->callee, edge->calls, edge->time);
    }
    for (guint i = 0; i < from->links->len; i++) {
        const TtLink *link = &g_array_index(from->links, TtLink, i);
        tt_builder_add_link(copy, link->caller, link->callee, link->calls);
    }
    for (guint i = 0; i < from->sites->len; i++)
        tt_builder_add_site(copy, &g_array_index(from->sites, TtSite, i));
    for (guint i = 0; i < from->processes->len; i++) {
        TtProcess row = g_array_index(from->processes, TtProcess, i);
        row.command = tt_builder_intern(copy, row.command);
        g_array_append_val(to->processes, row);
    }
    for (guint i = 0; i < from->threads->len; i++) {
        TtThread row = g_array_index(from->threads, TtThread, i);
        row.name = tt_builder_intern(copy, row.name);
        g_array_append_val(to->threads, row);
    }
    return copy;
}
