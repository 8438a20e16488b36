#include "data/analysis/lines/line-times.h"

#include "data/model/locations.h"
#include "data/util/hash.h"

typedef struct {
    TtLineTime time;
    TtLineKey key;
    guint32 running; // How often it is on the path.
} Row;

typedef struct {
    const TtSession *session;
    const guint8 *frames;
    TtLineKey key;
    const TtFrame *totals;
    GHashTable *rows;
} Sum;

static guint hash_row(gconstpointer data) {
    const Row *row = data;
    if (row->key == TT_BY_ADDRESS)
        return tt_hash_int64(&row->time.address);
    guint64 function = row->key == TT_BY_LINE ? 0 : row->time.function;
    return (guint)tt_hash_mix((guintptr)row->time.file, function << 32 | row->time.line);
}

// A session's paths are interned.
static gboolean same_row(gconstpointer first, gconstpointer second) {
    const Row *a = first, *b = second;
    if (a->key == TT_BY_ADDRESS)
        return a->time.address == b->time.address;
    return a->time.file == b->time.file && a->time.line == b->time.line &&
           (a->key == TT_BY_LINE || a->time.function == b->time.function);
}

// `own` is the frame's own time if that is the place's; otherwise NULL.
static void visit_place(Sum *sum, const TtLineTime *place, const TtFrame *own, const TtFrame *total,
                        gboolean entering) {
    if (sum->key == TT_BY_ADDRESS ? !place->address : !place->file || !place->line)
        return;
    Row wanted = {*place, sum->key, 0}, *row = g_hash_table_lookup(sum->rows, &wanted);
    if (!row) {
        row = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(sum->rows, row);
    }
    row->running += entering ? 1 : -1;
    if (entering && row->running == 1) {
        row->time.tree = tt_figure_add(row->time.tree, total->func);
        row->time.waiting_tree = tt_figure_add(row->time.waiting_tree, total->waiting);
    }
    if (entering && own) {
        row->time.func = tt_figure_add(row->time.func, own->func);
        row->time.waiting_func = tt_figure_add(row->time.waiting_func, own->waiting);
    }
}

static void visit(gpointer data, TtId id, gboolean entering) {
    Sum *sum = data;
    if (sum->frames && !sum->frames[id])
        return;
    const TtFrame *frame = tt_session_frame(sum->session, id);
    const TtLocation *location = tt_session_location(sum->session, frame->location);
    TtLineTime place = {location->address, location->file, location->line,
                        .function = location->function};
    visit_place(sum, &place, frame, &sum->totals[id], entering);
    for (TtId at = location->inlined; sum->key != TT_BY_ADDRESS && at != TT_NO_ID;) {
        const TtInlinedCall *call = tt_session_inlined_call(sum->session, at);
        place.file = call->call_file;
        place.line = call->call_line;
        visit_place(sum, &place, NULL, &sum->totals[id], entering);
        at = call->outer;
    }
}

// Without paths a line's calls are known only as sites.
static void add_sites(Sum *sum) {
    const TtSession *session = sum->session;
    g_autofree guint8 *chosen = g_new0(guint8, (gsize)session->functions->len + 1);
    for (TtId id = 0; id < session->frames->len; id++)
        chosen[tt_session_location(session, tt_session_frame(session, id)->location)->function] |=
            !sum->frames || sum->frames[id];
    for (guint i = 0; i < session->sites->len; i++) {
        const TtSite *site = &g_array_index(session->sites, TtSite, i);
        TtLineTime place = {0, site->file, site->line, .function = site->caller};
        TtFrame total = {.func = site->time, .waiting = site->waiting};
        for (int entering = 1; chosen[site->caller] && site->time > 0 && entering >= 0; entering--)
            visit_place(sum, &place, NULL, &total, entering);
    }
}

static int compare_rows(gconstpointer first, gconstpointer second, gpointer key) {
    const TtLineTime *a = first, *b = second;
    if (GPOINTER_TO_INT(key) == TT_BY_ADDRESS)
        return (a->address > b->address) - (a->address < b->address);
    if (a->file != b->file)
        return g_strcmp0(a->file, b->file);
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return (a->function > b->function) - (a->function < b->function);
}

GArray *tt_line_times_new(const TtSession *session, const guint8 *frames, TtLineKey key) {
    g_autofree TtFrame *totals = tt_frames_new_totals(session);
    g_autoptr(GHashTable) rows = g_hash_table_new_full(hash_row, same_row, g_free, NULL);
    Sum sum = {session, frames, key, totals, rows};
    tt_frames_walk(session, visit, &sum);
    if (session->frames->len > 0 && tt_session_frame(session, 0)->node == TT_NO_ID &&
        session->info.format)
        add_sites(&sum);
    GArray *times = g_array_sized_new(FALSE, FALSE, sizeof(TtLineTime), g_hash_table_size(rows));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, rows);
    for (Row *row; g_hash_table_iter_next(&iterator, (gpointer *)&row, NULL);)
        g_array_append_val(times, row->time);
    g_array_sort_with_data(times, compare_rows, GINT_TO_POINTER(key));
    return times;
}

guint8 *tt_line_times_choose(const TtSession *session, const guint8 *functions) {
    guint8 *chosen = g_new0(guint8, (gsize)session->frames->len + 1);
    for (TtId id = 0; id < session->frames->len; id++) {
        const TtFrame *frame = tt_session_frame(session, id);
        TtId function = tt_session_location(session, frame->location)->function;
        chosen[id] = functions[function] ||
                     (tt_session_function(session, function)->flags & TT_FUNCTION_INLINED &&
                      chosen[MIN(frame->parent, session->frames->len)]);
    }
    return chosen;
}
