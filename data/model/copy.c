#include "data/model/copy.h"

#include "data/model/builder-private.h"
#include "data/model/session-private.h"

static void own(TtBuilder *builder, const char **text) {
    *text = tt_builder_intern(builder, *text);
}

gpointer tt_copy_rows(TtBuilder *builder, GArray *into, gconstpointer rows, guint count) {
    const TtSessionTable *table = tt_session_tables;
    while (table->row_size && *tt_session_rows(tt_builder_draft(builder), table) != into)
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
    TtSession *draft = tt_builder_draft(builder);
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
    TtSession *draft = tt_builder_draft(builder);
    TtFunction *copy = tt_copy_rows(builder, draft->functions, function, 1);
    copy->symbol = g_string_chunk_insert(draft->strings, function->symbol);
    if (function->name == function->symbol)
        copy->name = copy->symbol;
    else if (function->name)
        copy->name = g_string_chunk_insert(draft->strings, function->name);
    return draft->functions->len - 1;
}

TtBuilder *tt_copy_builder(TtBuilder *original) {
    const TtSession *from = tt_builder_draft(original);
    TtBuilder *copy = tt_copy_begin(from);
    for (TtId id = 0; id < from->functions->len; id++)
        tt_copy_function(copy, tt_session_function(from, id));
    for (const TtSessionTable *table = tt_session_tables; table->row_size; table++) {
        const GArray *rows = *tt_session_rows(from, table);
        GArray *into = *tt_session_rows(tt_builder_draft(copy), table);
        if (into->len == 0)
            tt_copy_rows(copy, into, rows->data, rows->len);
    }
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
        tt_copy_rows(builder, tt_builder_draft(builder)->processes, &process, 1);
    }
    return ids;
}

TtId *tt_copy_threads(TtBuilder *builder, const TtSession *session, const guint8 *keep) {
    g_autofree TtId *processes = copy_processes(builder, session, keep);
    GArray *threads = tt_builder_draft(builder)->threads;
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
