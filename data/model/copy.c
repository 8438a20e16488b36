#include "data/model/copy.h"

#include "data/model/builder-private.h"
#include "data/model/session-private.h"

static void own(TtBuilder *builder, const char **text) {
    *text = tt_builder_intern(builder, *text);
}

gpointer tt_copy_rows(TtBuilder *builder, GArray *into, gconstpointer rows, guint count) {
    const TtSessionTable *table = tt_session_tables;
    while (table->row_size && *tt_session_rows(tt_builder_session(builder), table) != into)
        table++;
    g_return_val_if_fail(table->row_size > 0, NULL);
    if (count == 0)
        return NULL;
    g_array_append_vals(into, rows, count);
    char *first = into->data + (gsize)(into->len - count) * table->row_size;
    for (guint text = 0; text < table->text_count; text++)
        for (gsize i = 0; i < count; i++)
            own(builder, G_STRUCT_MEMBER_P(first + i * table->row_size, table->texts[text]));
    return first;
}

TtBuilder *tt_copy_begin(const TtSession *session) {
    TtBuilder *builder = tt_builder_new(session->info.unit);
    TtSession *draft = tt_builder_session(builder);
    TtInfo *info = &draft->info;
    *info = session->info;
    const char **texts[] = {&info->unit,   &info->title,          &info->public_title,
                            &info->format, &info->method,         &info->clock,
                            &info->host,   &info->sampling.source};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        own(builder, texts[i]);
    for (guint i = 0; i < session->warnings->len; i++)
        tt_builder_warn(builder, "%s", (const char *)session->warnings->pdata[i]);
    tt_copy_rows(builder, draft->modules, session->modules->data, session->modules->len);
    tt_copy_rows(builder, draft->skipped, session->skipped->data, session->skipped->len);
    return builder;
}

TtId tt_copy_function(TtBuilder *builder, const TtFunction *function) {
    TtSession *draft = tt_builder_session(builder);
    TtFunction *copy = tt_copy_rows(builder, draft->functions, function, 1);
    copy->symbol = g_string_chunk_insert(draft->strings, function->symbol);
    if (function->name == function->symbol)
        copy->name = copy->symbol;
    else if (function->name)
        copy->name = g_string_chunk_insert(draft->strings, function->name);
    return draft->functions->len - 1;
}

void tt_copy_other_tables(TtBuilder *builder, const TtSession *session,
                          const GArray *const *except) {
    for (const TtSessionTable *table = tt_session_tables; table->row_size; table++) {
        const GArray *rows = *tt_session_rows(session, table), *const *listed = except;
        GArray *into = *tt_session_rows(tt_builder_session(builder), table);
        while (*listed && *listed != rows)
            listed++;
        if (into->len == 0 && !*listed)
            tt_copy_rows(builder, into, rows->data, rows->len);
    }
}

static TtId map_id(const TtId *ids, TtId id) {
    return ids && id != TT_NO_ID ? ids[id] : id;
}

void tt_copy_path_counts(TtBuilder *builder, const TtSession *session, const TtId *functions,
                         const TtId *threads) {
    g_autofree gint64 *linked = g_new0(gint64, session->nodes->len + 1);
    for (guint i = 0; i < session->links->len; i++) {
        const TtLink *link = &g_array_index(session->links, TtLink, i);
        const TtNode *callee = tt_session_node(session, link->callee);
        linked[link->callee] = tt_figure_add(linked[link->callee], MAX(link->calls, 0));
        tt_builder_add_count(builder, map_id(threads, callee->thread),
                             map_id(functions, tt_session_node(session, link->caller)->function),
                             map_id(functions, callee->function), MAX(link->calls, 0));
    }
    for (TtId id = 0; id < session->nodes->len; id++) {
        const TtNode *node = tt_session_node(session, id);
        TtId caller =
            node->parent == TT_NO_ID ? TT_NO_ID : tt_session_node(session, node->parent)->function;
        tt_builder_add_count(builder, map_id(threads, node->thread), map_id(functions, caller),
                             map_id(functions, node->function),
                             node->calls < 0 ? TT_UNKNOWN : MAX(node->calls - linked[id], 0));
    }
}

TtBuilder *tt_copy_builder(TtBuilder *original) {
    const TtSession *from = tt_builder_session(original);
    TtBuilder *copy = tt_copy_begin(from);
    for (TtId id = 0; id < from->functions->len; id++)
        tt_copy_function(copy, tt_session_function(from, id));
    tt_copy_other_tables(copy, from, (const GArray *[]){NULL});
    tt_builder_copy_lookups(copy, original);
    return copy;
}

static TtId *copy_processes(TtBuilder *builder, const TtSession *session, const guint8 *keep) {
    guint count = session->processes->len;
    g_autofree guint8 *used = g_new0(guint8, count + 1);
    for (TtId id = 0; keep && id < session->threads->len; id++)
        used[MIN(g_array_index(session->threads, TtThread, id).process, count)] |= keep[id];
    TtId *ids = g_new0(TtId, count + 1);
    for (TtId id = 0, next = 0; id <= count; id++)
        ids[id] = id < count && (!keep || used[id]) ? next++ : TT_NO_ID;
    for (TtId id = 0; id < count; id++) {
        if (ids[id] == TT_NO_ID)
            continue;
        TtProcess process = g_array_index(session->processes, TtProcess, id);
        process.parent = ids[MIN(process.parent, count)];
        tt_copy_rows(builder, tt_builder_session(builder)->processes, &process, 1);
    }
    return ids;
}

TtId *tt_copy_threads(TtBuilder *builder, const TtSession *session, const guint8 *keep) {
    g_autofree TtId *processes = copy_processes(builder, session, keep);
    GArray *threads = tt_builder_session(builder)->threads;
    TtId *ids = g_new0(TtId, session->threads->len + 1);
    for (TtId id = 0; id < session->threads->len; id++) {
        ids[id] = !keep || keep[id] ? threads->len : TT_NO_ID;
        if (ids[id] == TT_NO_ID)
            continue;
        TtThread thread = g_array_index(session->threads, TtThread, id);
        thread.process = processes[MIN(thread.process, session->processes->len)];
        tt_copy_rows(builder, threads, &thread, 1);
    }
    return ids;
}
