#include "data/analysis/findings/observations.h"

#include "data/analysis/callgraph/estimate.h"
#include "data/analysis/findings/hot-path.h"
#include "data/analysis/findings/top-waits.h"
#include "data/model/events.h"
#include "data/presentation/units.h"

#include <string.h>

// A share of the total that is worth a programmer's attention.
#define NOTABLE 0.1

enum {
    FEW_SAMPLES = 10,   // Chance decides which of such small times is the largest.
    MANY_CALLS = 10000, // From one place; and for each call of the caller:
    LOOP_CALLS = 8,
    SLOW_FACTOR = 10, // A slow call takes this many times the median,
    SLOW_RARITY = 20, // and at most one call in this many is one.
    HOT_FUNCTIONS = 3,
};

typedef struct {
    const TtSession *session;
    TtCosts *costs;
    GArray *found;
    double *stalls; // By function: what its calls waited for a lock, a file or a sleep.
    double least;   // The smallest time that makes a finding.
} Observer;

static TtObservation begin(const Observer *observer, TtFindingKind kind, TtId function,
                           double time) {
    return (TtObservation){{.kind = kind,
                            .share = MIN(time / (double)observer->session->total, 1),
                            .function = function,
                            .caller = TT_NO_ID},
                           .calls = TT_UNKNOWN,
                           .time = time};
}

static double edge_time(const Observer *observer, TtId edge) {
    return fmax(tt_figure_value(observer->costs->edge_times[edge]), 0);
}

// The site of the edge with the most calls, or else the most time; NULL if it has none.
static const TtSite *busiest_site(const TtSession *session, const TtEdge *edge) {
    const TtSite *best = NULL;
    TtIds sites = tt_session_sites(session, edge->callee);
    for (guint i = 0; i < sites.count; i++) {
        const TtSite *site = &g_array_index(session->sites, TtSite, sites.ids[i]);
        if (site->caller == edge->caller && site->file && site->line &&
            (!best || site->calls > best->calls ||
             (site->calls == best->calls && site->time > best->time)))
            best = site;
    }
    return best;
}

// Calls of a short function in a loop: the remedy is to make fewer, and not to tune the function.
static gboolean observe_loop(const Observer *observer, TtId id, TtObservation *seen) {
    const TtSession *session = observer->session;
    const TtEdge *edge = tt_session_edge(session, id);
    gint64 rounds = tt_session_function(session, edge->caller)->calls;
    double time = edge_time(observer, id);
    if (edge->calls < MANY_CALLS || edge->caller == edge->callee || time < observer->least ||
        rounds <= 0 || edge->calls / rounds < LOOP_CALLS)
        return FALSE;
    // A program's main loop, as a server's over its events, is no news.
    double own = (double)tt_session_function(session, edge->callee)->func;
    if (time > (1 - NOTABLE) * (double)session->total && own < NOTABLE * time)
        return FALSE;
    *seen = begin(observer, TT_FINDING_MANY_CALLS, edge->callee, time);
    seen->finding.caller = edge->caller;
    seen->calls = edge->calls;
    const TtSite *site = busiest_site(session, edge);
    if (site && site->calls == edge->calls) {
        seen->finding.evidence = TT_EVIDENCE_SOURCE;
        seen->finding.file = site->file;
        seen->finding.line = site->line;
    }
    return TRUE;
}

// Of loops within loops, the innermost that still holds most of the time tells the most.
static void observe_many_calls(Observer *observer) {
    TtObservation best = {0}, seen;
    double heaviest = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (TtId id = 0; id < observer->session->edges->len; id++) {
            if (!observe_loop(observer, id, &seen))
                continue;
            heaviest = MAX(heaviest, seen.time);
            if (pass == 1 && seen.time >= heaviest / 2 && seen.calls > best.calls)
                best = seen;
        }
    }
    if (best.calls)
        g_array_append_val(observer->found, best);
}

// The line in the function's own text, where inlined code counts for the line that calls it.
static TtLocation own_line(const TtSession *session, TtLocation location) {
    for (TtId at = location.inlined; at != TT_NO_ID;) {
        const TtInlinedCall *call = &g_array_index(session->inlined_calls, TtInlinedCall, at);
        location.file = call->call_file;
        location.line = call->call_line;
        at = call->outer;
    }
    return location;
}

static void observe_hot_line(const TtSession *session, TtObservation *seen) {
    const TtFunction *function = tt_session_function(session, seen->finding.function);
    g_autoptr(GHashTable) times = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double most = 0;
    guint32 line = 0;
    for (TtId id = 0; function->file && id < session->frames->len; id++) {
        const TtFrame *frame = &g_array_index(session->frames, TtFrame, id);
        TtLocation location = g_array_index(session->locations, TtLocation, frame->location);
        if (location.function != seen->finding.function || frame->func <= 0)
            continue;
        location = own_line(session, location);
        if (!location.line || g_strcmp0(location.file, function->file) != 0)
            continue;
        double *time = g_hash_table_lookup(times, GUINT_TO_POINTER(location.line));
        if (!time)
            g_hash_table_insert(times, GUINT_TO_POINTER(location.line), time = g_new0(double, 1));
        *time += (double)frame->func;
        line = *time > most ? location.line : line;
        most = MAX(most, *time);
    }
    // A part that is large, and that would be a finding by itself.
    if (most < seen->time / 3 || most < NOTABLE * (double)session->total)
        return;
    seen->line_part = fmin(most / seen->time, 1);
    seen->finding.evidence = TT_EVIDENCE_SOURCE;
    seen->finding.caller = TT_NO_ID;
    seen->finding.file = function->file;
    seen->finding.line = line;
}

static void observe_hot_function(Observer *observer, TtId id) {
    const TtSession *session = observer->session;
    const TtFunction *function = tt_session_function(session, id);
    TtObservation seen = begin(observer, TT_FINDING_HOT_FUNCTION, id, (double)function->func);
    seen.calls = function->flags & TT_FUNCTION_ROOT ? TT_UNKNOWN : function->calls;
    TtIds edges = tt_session_callers(session, id);
    double all = 0, most = 0;
    for (guint i = 0; i < edges.count; i++) {
        TtId caller = tt_session_edge(session, edges.ids[i])->caller;
        double time = caller == id ? 0 : edge_time(observer, edges.ids[i]);
        all += time;
        if (time > most) {
            most = time;
            seen.finding.caller = caller;
        }
    }
    seen.part = most / fmax(all, (double)function->tree);
    observe_hot_line(session, &seen);
    g_array_append_val(observer->found, seen);
}

static void observe_functions(Observer *observer) {
    enum { MOST_COUNTED = 1000 };
    const TtSession *session = observer->session;
    g_autoptr(GArray) top = tt_top_functions(session, MOST_COUNTED);
    const TtId *ids = (const TtId *)top->data;
    if (top->len == 0)
        return;
    guint hot = 0;
    for (; hot < MIN(top->len, HOT_FUNCTIONS) &&
           (double)tt_session_function(session, ids[hot])->func >= observer->least;
         hot++)
        observe_hot_function(observer, ids[hot]);
    TtObservation spread = begin(observer, TT_FINDING_SPREAD, ids[0],
                                 (double)tt_session_function(session, ids[0])->func);
    if (hot > 0 || spread.finding.share >= NOTABLE)
        return;
    double sum = 0;
    while (spread.functions < top->len && sum < (double)session->total / 2)
        sum += (double)tt_session_function(session, ids[spread.functions++])->func;
    spread.finding.evidence = TT_EVIDENCE_TREE;
    g_array_append_val(observer->found, spread);
}

static double *sum_stalls(const TtSession *session) {
    double *stalls = g_new0(double, (gsize)session->functions->len + 1);
    g_autofree double *frames = g_new0(double, (gsize)session->wait_frames->len + 1);
    for (guint i = 0; session->info.event == TT_EVENT_RUNNING && i < session->wait_spans->len;
         i++) {
        const TtWaitSpan *span = &g_array_index(session->wait_spans, TtWaitSpan, i);
        const TtWaitSite *site = &g_array_index(session->wait_sites, TtWaitSite, span->site);
        if (site->frame != TT_NO_ID && site->waiter == TT_NO_ID &&
            (site->kind == TT_WAIT_LOCK || site->kind == TT_WAIT_FILE ||
             site->kind == TT_WAIT_PAGE_FAULT || site->kind == TT_WAIT_SLEEP))
            frames[site->frame] += (double)span->time;
    }
    for (TtId id = session->wait_frames->len; id-- > 0;) {
        const TtWaitFrame *frame = &g_array_index(session->wait_frames, TtWaitFrame, id);
        frames[MIN(frame->parent, session->wait_frames->len)] += frames[id];
        stalls[MIN(frame->function, session->functions->len)] += frames[id];
    }
    return stalls;
}

// Durations are elapsed time, whatever the session shows.
static gboolean observe_durations(const Observer *observer, const TtDurations *durations,
                                  TtObservation *seen) {
    const TtSession *session = observer->session, *origin = tt_session_origin(session);
    const TtFunction *function = tt_session_function(origin, durations->function);
    gint64 median = tt_session_percentile(session, durations->function, 0.5);
    if (median <= 0 || durations->max / SLOW_FACTOR < median)
        return FALSE;
    guint first_slow = tt_histogram_index(median * SLOW_FACTOR) + 1;
    double calls[2] = {0}, times[2] = {0};
    for (guint i = 0; i < durations->bucket_count; i++) {
        const TtBucket *bucket =
            &g_array_index(session->buckets, TtBucket, durations->first_bucket + i);
        double low = (double)tt_histogram_floor(bucket->index);
        double high = (double)MIN(tt_histogram_floor(bucket->index + 1), durations->max);
        calls[bucket->index >= first_slow] += (double)bucket->calls;
        times[bucket->index >= first_slow] += (double)bucket->calls * (low + high) / 2;
    }
    // Under recursion the outer calls are long because they hold the inner ones.
    if (calls[1] < 1 || calls[1] * SLOW_RARITY > calls[0] + calls[1] || times[1] < times[0] / 3 ||
        times[0] + times[1] > 1.5 * (double)function->tree)
        return FALSE;
    // What counts is the part that the session's event shows, and stalls. That leaves out calls
    // that were slow only because there was nothing to do, or another program had the processor.
    double shown = fmin((double)tt_session_function(session, durations->function)->tree +
                            observer->stalls[durations->function],
                        (double)function->tree);
    *seen = begin(observer, TT_FINDING_SLOW_CALLS, durations->function,
                  fmin(shown, times[1] - ((double)function->tree - shown)));
    seen->finding.evidence = TT_EVIDENCE_DURATIONS;
    seen->calls = (gint64)fmin(calls[1], 0x1p62);
    seen->part = times[1] / (times[0] + times[1]);
    return seen->time >= observer->least / 2;
}

// Callers inherit a function's slow calls, so among equals the one with the least time is named.
static void observe_slow_calls(Observer *observer) {
    const TtSession *session = observer->session;
    TtObservation best = {0}, seen;
    double heaviest = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < session->durations->len; i++) {
            if (!observe_durations(observer, &g_array_index(session->durations, TtDurations, i),
                                   &seen))
                continue;
            heaviest = MAX(heaviest, seen.time);
            if (pass == 1 && seen.time >= 0.75 * heaviest &&
                (!best.calls || tt_session_function(session, seen.finding.function)->tree <
                                    tt_session_function(session, best.finding.function)->tree))
                best = seen;
        }
    }
    if (best.calls)
        g_array_append_val(observer->found, best);
}

// The ways into a service of the language's runtime. A name that ends in a star is a prefix.
static const char *const allocators[] = {
    "malloc",
    "calloc",
    "realloc",
    "free",
    "cfree",
    "posix_memalign",
    "aligned_alloc",
    "memalign",
    "__libc_malloc",
    "__libc_calloc",
    "__libc_realloc",
    "__libc_free",
    "operator new*",
    "operator delete*",
    "__rust_alloc*",
    "__rust_dealloc",
    "__rust_realloc",
    "__rdl_*",
    "__rustc::__rust_alloc*",
    "__rustc::__rust_dealloc",
    "__rustc::__rust_realloc",
    "__rustc::__rdl_*",
    "runtime.mallocgc",
    "gc_malloc",
    "gc_qalloc",
    "_d_new*",
    "_d_allocmemory",
    "_d_arrayappend*",
    "_d_arraycat*",
    NULL,
};
static const char *const throwers[] = {
    "__cxa_throw", "__cxa_rethrow", "_Unwind_Resume", "_Unwind_RaiseException", "_d_throw*", NULL,
};

static gboolean is_one_of(const char *name, const char *const *names) {
    for (; *names; names++) {
        if (**names != *name)
            continue;
        gsize length = strcspn(*names, "*");
        if (strncmp(name, *names, length) == 0 && ((*names)[length] || !name[length]))
            return TRUE;
    }
    return FALSE;
}

static void observe_service(Observer *observer, TtFindingKind kind, const char *const *names) {
    const TtSession *session = observer->session;
    g_autofree guint8 *serves = g_new0(guint8, (gsize)session->functions->len + 1);
    g_autofree double *owed = g_new0(double, (gsize)session->functions->len + 1);
    for (TtId id = 0; id < session->functions->len; id++)
        serves[id] = (guint8)is_one_of(tt_session_function(session, id)->name, names);
    double all = 0, most = 0;
    gint64 calls = 0;
    TtId caller = TT_NO_ID, function = TT_NO_ID;
    for (TtId id = 0; id < session->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(session, id);
        if (!serves[edge->callee] || serves[edge->caller])
            continue;
        // What passed through other functions is on their edges too.
        double time = edge_time(observer, id) - (double)observer->costs->indirect[id];
        all += time;
        owed[edge->caller] += time;
        calls = tt_figure_add(calls, MAX(edge->calls, 0));
        if (caller == TT_NO_ID || owed[edge->caller] > owed[caller])
            caller = edge->caller;
        if (time > most) {
            most = time;
            function = edge->callee;
        }
    }
    if (all < observer->least)
        return;
    TtObservation seen = begin(observer, kind, function, all);
    seen.finding.caller = caller;
    seen.part = owed[caller] / all;
    seen.calls = calls > 0 ? calls : TT_UNKNOWN;
    g_array_append_val(observer->found, seen);
}

// Idle threads wait beside any work, so only a run in which nothing ran for long counts. Starting
// the recording takes a while too, which is why the waits must make up that time.
static void observe_waiting(Observer *observer) {
    const TtSession *session = observer->session;
    double running = (double)session->total;
    double length =
        fmin(tt_figure_value(session->info.elapsed), running + (double)session->waiting);
    if (!tt_waits_are_notable(session) || session->info.sampling.partial || !(running < length / 2))
        return;
    g_autoptr(GArray) waits = tt_top_waits(session, 1);
    if (waits->len == 0)
        return;
    const TtWait *wait = &g_array_index(waits, TtWait, 0);
    TtObservation seen = begin(observer, TT_FINDING_WAITING, wait->function, (double)wait->waiting);
    seen.finding.share = 1 - running / length;
    seen.finding.caller = wait->caller;
    seen.finding.evidence = TT_EVIDENCE_WAITS;
    g_array_prepend_val(observer->found, seen);
}

static int weightiest_first(gconstpointer left, gconstpointer right) {
    double a = ((const TtFinding *)left)->share, b = ((const TtFinding *)right)->share;
    return (a < b) - (a > b);
}

// A function that is hot because one loop calls it is one finding, and so is a hot allocator.
static void drop_repeats(const TtSession *session, GArray *found) {
    for (guint i = found->len; i-- > 0;) {
        const TtObservation *seen = &g_array_index(found, TtObservation, i);
        const char *name = tt_session_function(session, seen->finding.function)->name;
        gboolean repeats = FALSE;
        for (guint j = 0; j < found->len && seen->finding.kind <= TT_FINDING_MANY_CALLS; j++) {
            const TtObservation *other = &g_array_index(found, TtObservation, j);
            if (other->finding.kind == TT_FINDING_ALLOCATION)
                repeats |=
                    seen->finding.kind == TT_FINDING_HOT_FUNCTION && is_one_of(name, allocators);
            else if (other->finding.kind == TT_FINDING_MANY_CALLS && j != i)
                repeats |= other->finding.function == seen->finding.function &&
                           other->time >= 0.75 * seen->time;
        }
        if (repeats)
            g_array_remove_index(found, i);
    }
}

GArray *tt_observe(const TtSession *session) {
    const TtInfo *info = &session->info;
    double period = g_str_equal(info->unit, TT_UNIT_SAMPLES)
                        ? 1
                        : tt_event_period(info, info->event, session->total, session->waiting);
    g_autoptr(TtCosts) costs = tt_costs_new(session, NULL, NULL);
    g_autofree double *stalls = sum_stalls(session);
    Observer observer = {session, costs, g_array_new(FALSE, FALSE, sizeof(TtObservation)), stalls,
                         fmax(NOTABLE * (double)session->total, FEW_SAMPLES * period)};
    if (session->total > 0 && (double)session->total >= FEW_SAMPLES * period) {
        observe_many_calls(&observer);
        observe_functions(&observer);
        observe_slow_calls(&observer);
        observe_service(&observer, TT_FINDING_ALLOCATION, allocators);
        observe_service(&observer, TT_FINDING_EXCEPTIONS, throwers);
        drop_repeats(session, observer.found);
        g_array_sort(observer.found, weightiest_first);
    }
    observe_waiting(&observer);
    return observer.found;
}
