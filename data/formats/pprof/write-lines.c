#include "data/formats/pprof/write-lines.h"

#include "data/model/locations.h"

void tt_pprof_put_stack(TtPprofWriter *writer, GArray *locations, const TtStack *stack,
                        gboolean with_calls) {
    gint64 values[] = {stack->calls, stack->time};
    Tt__Pprof__Sample sample = TT__PPROF__SAMPLE__INIT;
    sample.n_locations = locations->len;
    sample.locations = &g_array_index(locations, guint64, 0);
    sample.n_values = with_calls ? 2 : 1;
    sample.values = with_calls ? values : values + 1;
    tt_pprof_put_sample(writer, &sample, stack->thread);
}

// The format has one file for a function, so inlined code without a row goes by its call.
static guint32 line_of(const TtSession *session, const TtLocation *location) {
    const char *file = location->file;
    guint32 line = location->line;
    for (TtId at = location->inlined; at != TT_NO_ID;) {
        const TtInlinedCall *call = tt_session_inlined_call(session, at);
        file = call->call_file;
        line = call->call_line;
        at = call->outer;
    }
    return g_strcmp0(file, tt_session_function(session, location->function)->file) == 0 ? line : 0;
}

// `ids` has the session's locations of one instruction, from the innermost inlined function on.
static guint64 find_location(TtPprofWriter *writer, GHashTable *known, const GArray *ids) {
    const TtSession *session = writer->session;
    g_autoptr(GBytes) key = g_bytes_new(ids->data, ids->len * sizeof(TtId));
    guint64 id = GPOINTER_TO_SIZE(g_hash_table_lookup(known, key));
    if (id)
        return id;
    g_autofree Tt__Pprof__Line *lines = g_new(Tt__Pprof__Line, ids->len);
    g_autoptr(GPtrArray) line_rows = g_ptr_array_new();
    Tt__Pprof__Location location = TT__PPROF__LOCATION__INIT;
    for (guint i = 0; i < ids->len; i++) {
        const TtLocation *source = tt_session_location(session, g_array_index(ids, TtId, i));
        TtId module = tt_session_function(session, source->function)->module;
        tt__pprof__line__init(&lines[i]);
        lines[i].function = (guint64)source->function + 1;
        lines[i].line = line_of(session, source);
        g_ptr_array_add(line_rows, &lines[i]);
        location.mapping = module == TT_NO_ID ? 0 : (guint64)module + 1;
        location.address = source->address;
    }
    location.id = (guint64)session->functions->len + 2 + g_hash_table_size(known);
    location.n_lines = ids->len;
    location.lines = (Tt__Pprof__Line **)line_rows->pdata;
    tt_pprof_put_whole_location(writer, &location);
    g_hash_table_insert(known, g_steal_pointer(&key), GSIZE_TO_POINTER(location.id));
    return location.id;
}

// Stacks by line are written only while they are no deeper than those that TtStacks leaves whole.
static gboolean has_shallow_frames(const TtSession *session) {
    enum { DEEPEST = 1000 };
    guint count = session->frames->len;
    g_autofree guint *depths = g_new0(guint, (gsize)MAX(count, session->nodes->len) + 1);
    guint deepest = 0;
    for (TtId id = 0; id < count; id++) {
        TtId parent = tt_session_frame(session, id)->parent;
        depths[id] = parent == TT_NO_ID ? 1 : depths[parent] + 1;
        deepest = MAX(deepest, depths[id]);
    }
    for (TtId id = 0; id < session->nodes->len; id++) {
        TtId parent = tt_session_node(session, id)->parent;
        depths[id] = parent == TT_NO_ID ? 1 : depths[parent] + 1;
        deepest = MAX(deepest, depths[id]);
    }
    return tt_frames_have_nodes(session) && deepest <= DEEPEST;
}

static void list_locations(TtPprofWriter *writer, GHashTable *known, const TtFrame *frame,
                           GArray *locations) {
    const TtSession *session = writer->session;
    g_autoptr(GArray) group = g_array_new(FALSE, FALSE, sizeof(TtId));
    for (;; frame = tt_session_frame(session, frame->parent)) {
        TtId function = tt_session_location(session, frame->location)->function;
        g_array_append_val(group, frame->location);
        if (frame->parent != TT_NO_ID &&
            tt_session_function(session, function)->flags & TT_FUNCTION_INLINED)
            continue;
        g_array_append_vals(locations, &(guint64){find_location(writer, known, group)}, 1);
        g_array_set_size(group, 0);
        if (frame->parent == TT_NO_ID)
            break;
    }
    for (TtId at = frame->node; (at = tt_session_node(session, at)->parent) != TT_NO_ID;)
        g_array_append_vals(locations, &(guint64){tt_session_node(session, at)->function + 1U}, 1);
}

gint64 *tt_pprof_put_line_samples(TtPprofWriter *writer, gboolean with_calls) {
    const TtSession *session = writer->session;
    if (!has_shallow_frames(session))
        return NULL;
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    gint64 *written = g_new0(gint64, session->nodes->len);
    for (TtId id = 0; id < session->frames->len; id++) {
        const TtFrame *frame = tt_session_frame(session, id);
        const TtNode *node = tt_session_node(session, frame->node);
        TtStack stack = {.thread = node->thread,
                         .time = MIN(frame->func, MAX(node->func, 0) - written[frame->node])};
        if (stack.time <= 0)
            continue;
        list_locations(writer, known, frame, g_array_set_size(locations, 0));
        tt_pprof_put_stack(writer, locations, &stack, with_calls);
        written[frame->node] += stack.time;
    }
    return written;
}
