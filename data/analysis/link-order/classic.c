// The order of trace.def: a depth-first walk that follows the busiest edges, either way.
#include "data/analysis/link-order/algorithms.h"

#include <string.h>

typedef struct {
    gint64 count;
    TtId function;
} Neighbour;

// A placed function whose neighbours, from `next` to the top of the stack, are still to be tried.
typedef struct {
    guint first, next;
    gint64 threshold;
} Frame;

typedef struct {
    const TtSession *session;
    GArray *order, *frames, *neighbours;
    guint8 *placed;
    gboolean counted;
} Walk;

static int compare_neighbours(const void *left, const void *right, void *session) {
    const Neighbour *a = left, *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(tt_session_function(session, a->function)->symbol,
                  tt_session_function(session, b->function)->symbol);
}

static void add_neighbour(Walk *walk, TtId function, gint64 count) {
    if (tt_order_has_code(walk->session, function))
        g_array_append_vals(walk->neighbours, &(Neighbour){count, function}, 1);
}

static void sort_from(Walk *walk, guint first) {
    guint count = walk->neighbours->len - first;
    if (count > 1)
        g_qsort_with_data(&g_array_index(walk->neighbours, Neighbour, first), (int)count,
                          sizeof(Neighbour), compare_neighbours, (gpointer)walk->session);
}

static void place(Walk *walk, TtId function, gint64 threshold) {
    if (walk->placed[function])
        return;
    walk->placed[function] = TRUE;
    g_array_append_val(walk->order, function);
    Frame frame = {walk->neighbours->len, walk->neighbours->len, threshold};
    TtIds sides[] = {tt_session_callers(walk->session, function),
                     tt_session_callees(walk->session, function)};
    for (gsize side = 0; side < G_N_ELEMENTS(sides); side++) {
        for (guint i = 0; i < sides[side].count; i++) {
            const TtEdge *edge = tt_session_edge(walk->session, sides[side].ids[i]);
            add_neighbour(walk, side == 0 ? edge->caller : edge->callee,
                          tt_order_traffic(walk->counted, edge->calls, edge->time));
        }
    }
    sort_from(walk, frame.first);
    g_array_append_val(walk->frames, frame);
}

static void step(Walk *walk) {
    Frame *frame = &g_array_index(walk->frames, Frame, walk->frames->len - 1);
    const Neighbour *list = (const Neighbour *)walk->neighbours->data;
    guint end = walk->neighbours->len;
    if (frame->next == end || list[frame->next].count < frame->threshold) {
        g_array_set_size(walk->neighbours, frame->first);
        g_array_set_size(walk->frames, walk->frames->len - 1);
        return;
    }
    TtId function = list[frame->next++].function;
    gint64 following = list[MIN(frame->next, end - 1)].count;
    place(walk, function, MAX(frame->threshold, following));
}

void tt_order_classic(GArray *order, const TtSession *session, GCancellable *cancellable) {
    g_autofree guint8 *placed = g_new0(guint8, (gsize)session->functions->len + 1);
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(Frame));
    g_autoptr(GArray) neighbours = g_array_new(FALSE, FALSE, sizeof(Neighbour));
    Walk walk = {session, order, frames, neighbours, placed, tt_session_has_counts(session)};
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        add_neighbour(&walk, id, tt_order_traffic(walk.counted, function->calls, function->func));
    }
    sort_from(&walk, 0);
    for (guint i = 0, starts = neighbours->len; i < starts; i++) {
        place(&walk, g_array_index(neighbours, Neighbour, i).function, 0);
        while (frames->len > 0) {
            if (g_cancellable_is_cancelled(cancellable))
                return;
            step(&walk);
        }
    }
}
