#include "data/analysis/callgraph/cycles.h"

#include "data/model/priority-queue.h"

// A function on the path of the search. `next` and `end` index the search's `callees`.
typedef struct {
    TtId function;
    guint32 next, end, low;
} Frame;

// Tarjan's search for strongly connected components, with its own stacks.
typedef struct {
    const guint32 *first; // By function: where its run of `callees` starts.
    const TtId *callees;
    guint32 *index; // By function: 0 until it is visited, and FINISHED once it has a component.
    Frame *path;
    TtId *waiting;
    guint32 depth, waiting_count, visited;

    // Components are found callees first, so `sorted` fills from its end. Each is known by where
    // it ends there.
    TtId *sorted;
    guint32 *component, unfilled;
} Search;

#define FINISHED G_MAXUINT32

static void enter(Search *search, TtId function) {
    Frame frame = {function, search->first[function], search->first[function + 1],
                   ++search->visited};
    search->index[function] = frame.low;
    search->path[search->depth++] = frame;
    search->waiting[search->waiting_count++] = function;
    for (guint32 i = frame.next; i < frame.end; i++) {
        __builtin_prefetch(&search->index[search->callees[i]]);
        __builtin_prefetch(&search->first[search->callees[i]]);
    }
}

static void leave(Search *search) {
    Frame frame = search->path[--search->depth];
    if (search->depth > 0) {
        guint32 *above = &search->path[search->depth - 1].low;
        *above = MIN(*above, frame.low);
    }
    if (frame.low != search->index[frame.function])
        return;
    guint32 end = search->unfilled;
    for (TtId member = TT_NO_ID; member != frame.function;) {
        member = search->waiting[--search->waiting_count];
        search->index[member] = FINISHED;
        search->component[member] = end;
        search->sorted[--search->unfilled] = member;
    }
}

static void search_from(Search *search, TtId start) {
    enter(search, start);
    while (search->depth > 0) {
        Frame *frame = &search->path[search->depth - 1];
        if (frame->next == frame->end) {
            leave(search);
            continue;
        }
        TtId callee = search->callees[frame->next++];
        if (search->index[callee])
            frame->low = MIN(frame->low, search->index[callee]);
        else
            enter(search, callee);
    }
}

static guint32 *find_components(const TtSession *session, TtId *sorted) {
    gsize count = session->functions->len;
    g_autofree TtId *callees = g_new0(TtId, (gsize)session->edges->len + 1);
    for (guint i = 0; i < session->edges->len; i++)
        callees[i] = tt_session_edge(session, session->callees.rows[i])->callee;
    g_autofree guint32 *space = g_new0(guint32, 2 * count + 1);
    g_autofree Frame *path = g_new0(Frame, count + 1);
    Search search = {
        .first = session->callees.first,
        .callees = callees,
        .index = space,
        .path = path,
        .waiting = space + count,
        .component = g_new0(guint32, count + 1),
        .unfilled = (guint32)count,
    };
    search.sorted = sorted;
    for (TtId function = 0; function < count; function++)
        if (!search.index[function])
            search_from(&search, function);
    return search.component;
}

typedef struct {
    const TtSession *session;
    const double *weights, *root_weights;
    const guint32 *component;
    TtCallOrder *order;
    double *incoming, *reached; // By function: weight from all callers, and from those placed.
    GArray *queue;
} Untangler;

// The next of a cycle is the one that has most of its callers behind it, which leaves little
// weight on the calls that count as recursive. Tree time speaks for being further out.
static void offer(Untangler *untangler, TtId function) {
    double behind = untangler->reached[function] / untangler->incoming[function];
    double tree = tt_weight(tt_session_function(untangler->session, function)->tree);
    tt_priority_queue_push(untangler->queue, behind > 1 - 1e-9 ? G_MAXDOUBLE : behind * (1 + tree),
                           function, 0);
}

static void offer_entries(Untangler *untangler, guint32 first, guint32 end) {
    const TtSession *session = untangler->session;
    const TtFunction *largest = NULL;
    for (guint32 i = first; i < end; i++) {
        TtId function = untangler->order->functions[i];
        untangler->order->cyclic[function] = TRUE;
        untangler->incoming[function] = untangler->root_weights[function];
        untangler->reached[function] = untangler->root_weights[function];
        TtIds edges = tt_session_callers(session, function);
        for (guint k = 0; k < edges.count; k++) {
            TtId caller = tt_session_edge(session, edges.ids[k])->caller;
            if (caller != function)
                untangler->incoming[function] += untangler->weights[edges.ids[k]];
            if (untangler->component[caller] != end)
                untangler->reached[function] += untangler->weights[edges.ids[k]];
        }
        if (untangler->reached[function] > 0)
            offer(untangler, function);
        if (!largest || tt_session_function(session, function)->tree > largest->tree)
            largest = tt_session_function(session, function);
    }
    if (untangler->queue->len == 0)
        tt_priority_queue_push(untangler->queue, 0,
                               (TtId)(largest - tt_session_function(session, 0)), 0);
}

static void untangle(Untangler *untangler, guint32 first, guint32 end) {
    TtCallOrder *order = untangler->order;
    offer_entries(untangler, first, end);
    for (TtWeightedId next; tt_priority_queue_pop(untangler->queue, &next);) {
        if (order->rank[next.id] != TT_NO_ID)
            continue;
        order->rank[next.id] = first;
        order->functions[first++] = next.id;
        TtIds edges = tt_session_callees(untangler->session, next.id);
        for (guint i = 0; i < edges.count; i++) {
            TtId callee = tt_session_edge(untangler->session, edges.ids[i])->callee;
            if (untangler->component[callee] != end || order->rank[callee] != TT_NO_ID)
                continue;
            untangler->reached[callee] += untangler->weights[edges.ids[i]];
            offer(untangler, callee);
        }
    }
}

TtCallOrder tt_call_order(const TtSession *session, const double *weights,
                          const double *root_weights) {
    gsize count = session->functions->len;
    TtCallOrder order = {g_new0(TtId, count + 1), tt_ids_new_absent(count),
                         g_new0(guint8, count + 1)};
    g_autofree guint32 *component = find_components(session, order.functions);
    g_autofree double *sums = g_new0(double, 2 * count + 1);
    g_autoptr(GArray) queue = tt_priority_queue_new();
    Untangler untangler = {session, weights, root_weights, component,
                           &order,  sums,    sums + count, queue};
    for (guint32 first = 0, end; first < count; first = end) {
        __builtin_prefetch(&component[order.functions[MIN(first + 16, count)]]);
        end = component[order.functions[first]];
        if (end - first == 1)
            order.rank[order.functions[first]] = first;
        else
            untangle(&untangler, first, end);
    }
    return order;
}

void tt_call_order_clear(TtCallOrder *order) {
    g_free(order->functions);
    g_free(order->rank);
    g_free(order->cyclic);
}
