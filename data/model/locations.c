#include "data/model/locations.h"

#include "data/model/builder-private.h"
#include "data/util/hash.h"

#include <string.h>

static guint32 hash_of(guint64 first, guint64 second, const char *interned) {
    return (guint32)tt_hash_mix(tt_hash_mix(first, second), (guintptr)interned);
}

static gboolean same_inlined_call(gconstpointer row, gconstpointer wanted) {
    const TtInlinedCall *a = row, *b = wanted;
    return a->outer == b->outer && a->symbol == b->symbol && a->file == b->file &&
           a->line == b->line && a->call_file == b->call_file && a->call_line == b->call_line;
}

TtId tt_builder_inlined_call(TtBuilder *builder, const TtInlinedCall *call) {
    TtInlinedCall wanted = *call;
    wanted.symbol = tt_builder_intern(builder, call->symbol);
    wanted.file = tt_builder_intern(builder, call->file);
    wanted.call_file = tt_builder_intern(builder, call->call_file);
    return tt_builder_find_row(
        builder, TT_LOOKUP_INLINED_CALLS, tt_builder_session(builder)->inlined_calls,
        hash_of(call->outer, call->call_line, wanted.symbol), same_inlined_call, &wanted);
}

static gboolean same_location(gconstpointer row, gconstpointer wanted) {
    const TtLocation *a = row, *b = wanted;
    return a->function == b->function && a->inlined == b->inlined && a->address == b->address &&
           a->file == b->file && a->line == b->line;
}

TtId tt_builder_location(TtBuilder *builder, const TtLocation *location) {
    TtLocation wanted = *location;
    wanted.file = tt_builder_intern(builder, location->file);
    guint32 hash = hash_of((guint64)wanted.function << 32 | wanted.line,
                           tt_hash_mix(wanted.address, wanted.inlined), wanted.file);
    return tt_builder_find_row(builder, TT_LOOKUP_LOCATIONS, tt_builder_session(builder)->locations,
                               hash, same_location, &wanted);
}

// Frames and location counts both begin with three ids, which are their key.
static gboolean same_ids(gconstpointer row, gconstpointer wanted) {
    return memcmp(row, wanted, 3 * sizeof(TtId)) == 0;
}

TtId tt_builder_add_frame(TtBuilder *builder, const TtFrame *frame) {
    GArray *frames = tt_builder_session(builder)->frames;
    guint32 hash = hash_of((guint64)frame->parent << 32 | frame->node, frame->location, NULL);
    TtFrame wanted = {.parent = frame->parent, .node = frame->node, .location = frame->location};
    TtId id = tt_builder_find_row(builder, TT_LOOKUP_FRAMES, frames, hash, same_ids, &wanted);
    tt_frame_add_figures(&g_array_index(frames, TtFrame, id), frame);
    return id;
}

void tt_builder_add_location_count(TtBuilder *builder, const TtLocationCount *count) {
    GArray *counts = tt_builder_session(builder)->location_counts;
    guint32 hash = hash_of((guint64)count->thread << 32 | count->location, count->callee, NULL);
    TtId id =
        tt_builder_find_row(builder, TT_LOOKUP_LOCATION_COUNTS, counts, hash, same_ids,
                            &(TtLocationCount){count->thread, count->location, count->callee, 0});
    TtLocationCount *row = &g_array_index(counts, TtLocationCount, id);
    row->calls = tt_figure_add(row->calls, count->calls);
}

static gboolean same_path(gconstpointer row, gconstpointer wanted) {
    return ((const TtSourceFile *)row)->path == ((const TtSourceFile *)wanted)->path;
}

void tt_builder_add_source_file(TtBuilder *builder, const TtSourceFile *file) {
    GArray *files = tt_builder_session(builder)->source_files;
    TtSourceFile wanted = {tt_builder_intern(builder, file->path), file->size, file->checksum};
    TtId id = tt_builder_find_row(builder, TT_LOOKUP_SOURCE_FILES, files,
                                  hash_of(0, 0, wanted.path), same_path, &wanted);
    TtSourceFile *row = &g_array_index(files, TtSourceFile, id);
    if (row->size != file->size || row->checksum != file->checksum)
        row->size = -1;
}

TtId *tt_copy_locations(TtBuilder *builder, const TtSession *session, const TtId *functions,
                        const guint8 *rebuilt) {
    for (guint i = 0; i < session->source_files->len; i++)
        tt_builder_add_source_file(builder, &g_array_index(session->source_files, TtSourceFile, i));
    guint call_count = session->inlined_calls->len;
    g_autofree TtId *calls = tt_ids_new_absent(call_count);
    for (TtId id = 0; id < call_count; id++) {
        TtInlinedCall call = *tt_session_inlined_call(session, id);
        call.outer = calls[MIN(call.outer, call_count)];
        calls[id] = tt_builder_inlined_call(builder, &call);
    }
    TtId *ids = tt_ids_new_absent(session->locations->len);
    for (TtId id = 0; id < session->locations->len; id++) {
        TtLocation location = *tt_session_location(session, id);
        TtId module = tt_session_function(session, location.function)->module;
        if (rebuilt && module != TT_NO_ID && rebuilt[module])
            location.address = 0;
        location.function = functions[location.function];
        location.inlined = calls[MIN(location.inlined, call_count)];
        if (location.function != TT_NO_ID)
            ids[id] = tt_builder_location(builder, &location);
    }
    return ids;
}

static guint hash_instruction(gconstpointer data) {
    const TtLocation *location = data;
    return (guint)tt_hash_mix(location->address, location->function);
}

static gboolean same_instruction(gconstpointer first, gconstpointer second) {
    const TtLocation *a = first, *b = second;
    return a->address == b->address && a->function == b->function;
}

TtId *tt_counters_locate(const TtSession *session) {
    g_autoptr(GHashTable) counted = g_hash_table_new(hash_instruction, same_instruction);
    for (guint i = 0; i < session->location_counts->len; i++) {
        TtId id = g_array_index(session->location_counts, TtLocationCount, i).location;
        g_hash_table_insert(counted, (gpointer)tt_session_location(session, id),
                            GUINT_TO_POINTER(id + 1));
    }
    TtId *ids = tt_ids_new_absent(session->counters->len);
    for (TtId id = 0; id < session->counters->len; id++) {
        const TtCounter *counter = &g_array_index(session->counters, TtCounter, id);
        TtLocation wanted = {counter->caller, .address = counter->address};
        if (counter->address)
            ids[id] = GPOINTER_TO_UINT(g_hash_table_lookup(counted, &wanted)) - 1;
    }
    return ids;
}

const TtSourceFile *tt_session_source_file(const TtSession *session, const char *path) {
    for (guint i = 0; i < session->source_files->len; i++)
        if (g_str_equal(g_array_index(session->source_files, TtSourceFile, i).path, path))
            return &g_array_index(session->source_files, TtSourceFile, i);
    return NULL;
}

gboolean tt_frames_have_nodes(const TtSession *session) {
    for (TtId id = 0; id < session->frames->len; id++)
        if (tt_session_frame(session, id)->node == TT_NO_ID)
            return FALSE;
    return session->nodes->len > 0;
}

void tt_frames_walk(const TtSession *session, TtFrameVisitor *visit, gpointer data) {
    guint count = session->frames->len;
    g_autofree TtId *first = tt_ids_new_absent(count), *next = tt_ids_new_absent(count);
    for (TtId id = count; id-- > 0;) {
        TtId *head = &first[MIN(tt_session_frame(session, id)->parent, count)];
        next[id] = *head;
        *head = id;
    }
    for (TtId at = TT_NO_ID;;) {
        TtId *child = &first[MIN(at, count)];
        if (*child != TT_NO_ID) {
            at = *child;
            *child = next[at];
            visit(data, at, TRUE);
        } else if (at != TT_NO_ID) {
            visit(data, at, FALSE);
            at = tt_session_frame(session, at)->parent;
        } else {
            return;
        }
    }
}

TtFrame *tt_frames_new_totals(const TtSession *session) {
    TtFrame *totals = g_new0(TtFrame, (gsize)session->frames->len + 1);
    for (TtId id = 0; id < session->frames->len; id++)
        totals[id] = *tt_session_frame(session, id);
    for (TtId id = session->frames->len; id-- > 0;)
        if (totals[id].parent != TT_NO_ID)
            tt_frame_add_figures(&totals[totals[id].parent], &totals[id]);
    return totals;
}
