#include "data/analysis/cycles.h"

#include "data/analysis/ranking.h"

#include <string.h>

// Tarjan's search for strongly connected components, with its own stacks.
typedef struct {
    const TtSession *session;
    guint32 *index, *low; // 0 until visited.
    guint32 *next_edge;
    TtId *path, *waiting;
    guint32 depth, waiting_count, visited;

    // Components are found callees first, so `sorted` fills from its end. Each is known by where
    // it ends there; a function that has no component yet has 0.
    TtId *sorted;
    guint32 *component, unfilled;
} Search;

static void enter(Search *search, TtId function) {
    search->index[function] = search->low[function] = ++search->visited;
    search->path[search->depth++] = function;
    search->waiting[search->waiting_count++] = function;
}

static void leave(Search *search, TtId function) {
    if (--search->depth > 0) {
        guint32 *above = &search->low[search->path[search->depth - 1]];
        *above = MIN(*above, search->low[function]);
    }
    if (search->low[function] != search->index[function])
        return;
    guint32 end = search->unfilled;
    for (TtId member = TT_NO_ID; member != function;) {
        member = search->waiting[--search->waiting_count];
        search->component[member] = end;
        search->sorted[--search->unfilled] = member;
    }
}

static void search_from(Search *search, TtId start) {
    enter(search, start);
    while (search->depth > 0) {
        TtId function = search->path[search->depth - 1];
        TtIds edges = tt_session_callees(search->session, function);
        if (search->next_edge[function] == edges.count) {
            leave(search, function);
            continue;
        }
        TtId edge = edges.ids[search->next_edge[function]++];
        TtId callee = tt_session_edge(search->session, edge)->callee;
        if (!search->index[callee])
            enter(search, callee);
        else if (!search->component[callee])
            search->low[function] = MIN(search->low[function], search->index[callee]);
    }
}

static guint32 *find_components(const TtSession *session, TtId *sorted) {
    gsize count = session->functions->len;
    g_autofree guint32 *space = g_new0(guint32, 5 * count + 1);
    Search search = {
        .session = session,
        .index = space,
        .low = space + count,
        .next_edge = space + 2 * count,
        .path = space + 3 * count,
        .waiting = space + 4 * count,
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
    tt_ranking_push(untangler->queue, behind > 1 - 1e-9 ? G_MAXDOUBLE : behind * (1 + tree),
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
        tt_ranking_push(untangler->queue, 0, (TtId)(largest - tt_session_function(session, 0)), 0);
}

static void untangle(Untangler *untangler, guint32 first, guint32 end) {
    TtCallOrder *order = untangler->order;
    offer_entries(untangler, first, end);
    for (TtRanked next; tt_ranking_pop(untangler->queue, &next);) {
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
    TtCallOrder order = {g_new0(TtId, count + 1), g_new(guint32, count + 1),
                         g_new0(guint8, count + 1)};
    memset(order.rank, 0xFF, count * sizeof *order.rank);
    g_autofree guint32 *component = find_components(session, order.functions);
    g_autofree double *sums = g_new0(double, 2 * count + 1);
    g_autoptr(GArray) queue = tt_ranking_new();
    Untangler untangler = {session, weights, root_weights, component,
                           &order,  sums,    sums + count, queue};
    for (guint32 first = 0, end; first < count; first = end) {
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
