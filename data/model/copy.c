#include "data/model/copy.h"

static void own(TtBuilder *builder, const char **text) {
    *text = tt_builder_intern(builder, *text);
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
    for (guint i = 0; i < session->modules->len; i++) {
        TtModule module = g_array_index(session->modules, TtModule, i);
        own(builder, &module.path);
        own(builder, &module.build_id);
        own(builder, &module.method);
        own(builder, &module.note);
        g_array_append_val(draft->modules, module);
    }
    for (guint i = 0; i < session->skipped->len; i++) {
        TtSkipped skipped = g_array_index(session->skipped, TtSkipped, i);
        own(builder, &skipped.symbol);
        own(builder, &skipped.reason);
        g_array_append_val(draft->skipped, skipped);
    }
    return builder;
}

TtId tt_copy_function(TtBuilder *builder, const TtFunction *function) {
    TtSession *draft = tt_builder_draft(builder);
    TtFunction copy = *function;
    copy.symbol = g_string_chunk_insert(draft->strings, function->symbol);
    copy.name = function->name == function->symbol
                    ? copy.symbol
                    : g_string_chunk_insert(draft->strings, function->name);
    own(builder, &copy.file);
    own(builder, &copy.compile_unit);
    g_array_append_val(draft->functions, copy);
    return draft->functions->len - 1;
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
        own(builder, &process.command);
        process.parent = ids[MIN(process.parent, count)];
        g_array_append_val(tt_builder_draft(builder)->processes, process);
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
        own(builder, &thread.name);
        thread.process = processes[MIN(thread.process, session->processes->len)];
        g_array_append_val(threads, thread);
    }
    return ids;
}
