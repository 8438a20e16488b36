#include "data/analysis/waits/wait-list.h"

#include "data/analysis/waits/elapsed-shares.h"
#include "data/demangle/short-names.h"
#include "data/util/hash.h"

#include <math.h>
#include <string.h>

// Of a lock's holders, the part that must be in a function for the lock to be "held in" it.
#define MOST_HOLDERS 0.75

// A wait that this part of the elapsed time went to is never set aside.
#define MUCH_OF_RUN 0.25

// Frames further out are not compared.
enum { DEEPEST_HOLDER = 64 };

// A row while it is summed.
typedef struct {
    TtWaitRow row;
    double foremost;
    gint64 woken, holding; // Its time in waits that ended, and that others waited for its locks.
    GHashTable *threads, *holders;
    GPtrArray *spans;
} Sum;

// For code without lines, as in a static program. The collector has judged the rest.
static gboolean has_library_name(const char *name) {
    static const char *const starts[] = {
        "std::",       "<std::",
        "core::",      "<core::",
        "alloc::",     "<alloc::",
        "runtime.",    "syscall.",
        "internal/",   "__",
        "_IO_",        "pthread_",
        "futex_wait",  "lll_mutex_lock_opt",
        "parking_lot",
    };
    g_autofree char *brief = strchr(name, ' ') && *name != '<' ? tt_short_name(name) : NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(brief ? brief : name, starts[i]))
            return TRUE;
    return FALSE;
}

// Also sets `in_library`. The last entry is for no frame.
static TtWaitPlace *find_places(TtWaitList *list) {
    const TtSession *session = list->session;
    guint count = session->wait_frames->len;
    TtWaitPlace *places = g_new0(TtWaitPlace, (gsize)count + 1);
    places[count] = (TtWaitPlace){TT_NO_ID, TT_NO_ID};
    for (TtId id = 0; id < count; id++) {
        const TtWaitFrame *frame = tt_wait_frame(session, id);
        TtWaitPlace above = places[MIN(frame->parent, count)];
        const char *name = tt_wait_frame_name(session, id);
        // A name such as "[unknown callers]" stands for no code.
        list->in_library[id] =
            frame->in_system || (!frame->file && (*name == '[' || has_library_name(name)));
        if (!list->in_library[id])
            places[id] = (TtWaitPlace){id, TT_NO_ID};
        else if (above.call == TT_NO_ID || above.caller == TT_NO_ID)
            places[id] = (TtWaitPlace){above.caller, id};
        else
            places[id] = above;
    }
    return places;
}

static gboolean is_running(const TtWaitSite *site) {
    return site->kind == TT_WAIT_NONE && !(site->flags & TT_WAIT_HELD_BRIEFLY);
}

// Where a thread loses its processor is chance, and so is the call that a running holder is in.
static TtWaitPlace place_of(const TtSession *session, const TtWaitPlace *places,
                            const TtWaitSite *site) {
    guint count = session->wait_frames->len;
    TtWaitPlace place = places[site->kind == TT_WAIT_READY ? count : MIN(site->frame, count)];
    if (is_running(site) && place.caller != TT_NO_ID)
        place.call = TT_NO_ID;
    return place;
}

// A function's name belongs to the session, so its address tells it apart.
static char *key_of(const TtSession *session, const TtWaitSite *site, TtWaitPlace place) {
    TtId above = place.caller, named = place.call;
    if (is_running(site) && above != TT_NO_ID) {
        named = above;
        above = tt_wait_frame(session, above)->parent;
    }
    return g_strdup_printf("%u %u %u %p %s", site->kind, site->flags & TT_WAIT_HELD_BRIEFLY, above,
                           named == TT_NO_ID ? NULL : tt_wait_frame_name(session, named),
                           site->target ? site->target : "");
}

static void free_sum(gpointer data) {
    Sum *sum = data;
    g_hash_table_unref(sum->threads);
    g_hash_table_unref(sum->holders);
    g_ptr_array_unref(sum->spans);
    g_free(sum);
}

static Sum *new_sum(const TtWaitSite *site, TtWaitPlace place) {
    Sum sum = {{site->kind, .target = site->target, .place = place,
                .holders = g_array_new(FALSE, FALSE, sizeof(TtLockHolder))},
               .threads = g_hash_table_new(NULL, NULL),
               .holders = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL),
               .spans = g_ptr_array_new()};
    return g_memdup2(&sum, sizeof sum);
}

static void add_holder(Sum *sum, const char *key, TtLockHolder holder) {
    GArray *holders = sum->row.holders;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(sum->holders, key));
    if (number) {
        gint64 *time = &g_array_index(holders, TtLockHolder, number - 1).time;
        *time = tt_figure_add(*time, holder.time);
        return;
    }
    g_array_append_val(holders, holder);
    g_hash_table_insert(sum->holders, g_strdup(key), GUINT_TO_POINTER(holders->len));
}

static int shortest_first(gconstpointer left, gconstpointer right) {
    gint64 a = (*(const TtWaitSpan *const *)left)->length;
    gint64 b = (*(const TtWaitSpan *const *)right)->length;
    return (a > b) - (a < b);
}

static void count_waits(Sum *sum) {
    TtWaitRow *row = &sum->row;
    g_ptr_array_sort(sum->spans, shortest_first);
    for (guint i = 0; i < sum->spans->len; i++) {
        const TtWaitSpan *span = sum->spans->pdata[i];
        row->count += span->count;
        row->longest = MAX(row->longest, span->longest);
        row->estimated |= span->estimated;
    }
    double below = 0;
    for (guint i = 0; i < sum->spans->len && below < row->count / 2; i++) {
        const TtWaitSpan *span = sum->spans->pdata[i];
        below += span->count;
        row->median = span->length;
    }
    row->count = row->count > 0 ? round(row->count) : NAN;
    if (isnan(row->count))
        row->median = row->longest = TT_UNKNOWN;
}

// A thread that waits for one connection is in the middle of a request. Other waits hold work up
// only while nothing else goes on, or while the thread holds a lock that another needs. Those
// that were never seen singly were the short waits of a busy thread.
static gboolean is_idle(const TtWaitList *list, const Sum *sum) {
    const TtWaitRow *row = &sum->row;
    gint64 half = row->time / 2;
    if (tt_wait_interrupts_work(&(TtWaitSite){.kind = row->kind, .flags = row->flags}) ||
        sum->holding > half || isnan(row->count))
        return FALSE;
    if (row->flags & TT_WAIT_FOR_CLIENTS || sum->woken < half)
        return TRUE;
    if (row->kind == TT_WAIT_SOCKET && !(row->flags & TT_WAIT_SEVERAL))
        return FALSE;
    return sum->foremost < (double)half && row->elapsed < MUCH_OF_RUN * list->elapsed;
}

static int longest_holder_first(gconstpointer left, gconstpointer right) {
    gint64 a = ((const TtLockHolder *)left)->time, b = ((const TtLockHolder *)right)->time;
    return (a < b) - (a > b);
}

static gboolean passes_through(const TtWaitList *list, TtId frame, const char *name) {
    for (guint depth = 0; frame != TT_NO_ID && depth < DEEPEST_HOLDER; depth++) {
        if (tt_wait_frame_name(list->session, frame) == name)
            return TRUE;
        frame = tt_wait_frame(list->session, frame)->parent;
    }
    return FALSE;
}

static TtId find_held_in(const TtWaitList *list, const GArray *holders) {
    const TtLockHolder *rows = (const TtLockHolder *)holders->data;
    TtId longest = TT_NO_ID;
    double all = 0;
    for (guint i = holders->len; i-- > 0;) {
        longest = rows[i].place.caller != TT_NO_ID ? rows[i].place.caller : longest;
        all += rows[i].place.caller != TT_NO_ID ? (double)rows[i].time : 0;
    }
    TtId frame = longest;
    for (guint depth = 0; frame != TT_NO_ID && depth < DEEPEST_HOLDER; depth++) {
        double inside = 0;
        for (guint i = 0; i < holders->len; i++)
            if (passes_through(list, rows[i].place.caller,
                               tt_wait_frame_name(list->session, frame)))
                inside += (double)rows[i].time;
        if (inside >= MOST_HOLDERS * all)
            return frame;
        frame = tt_wait_list_caller(list, frame);
    }
    return longest;
}

static int compare_rows(gconstpointer left, gconstpointer right) {
    const TtWaitRow *a = left, *b = right;
    return a->is_idle != b->is_idle ? a->is_idle - b->is_idle
                                    : (a->time < b->time) - (a->time > b->time);
}

static void clear_row(gpointer row) {
    g_array_unref(((TtWaitRow *)row)->holders);
}

static void finish_row(TtWaitList *list, Sum *sum) {
    TtWaitRow *row = &sum->row;
    count_waits(sum);
    row->is_idle = is_idle(list, sum);
    g_array_sort(row->holders, longest_holder_first);
    row->held_in = find_held_in(list, row->holders);
    list->blocking += !row->is_idle;
    g_array_append_vals(list->rows, row, 1);
}

static void add_site(const TtSession *session, Sum *sum, const TtWaitSite *site, gint64 time,
                     TtElapsedShare share) {
    sum->row.flags |= site->flags;
    sum->row.time = tt_figure_add(sum->row.time, time);
    sum->row.elapsed += share.elapsed;
    sum->foremost += share.foremost;
    sum->woken = tt_figure_add(sum->woken, site->flags & TT_WAIT_NEVER_WOKEN ? 0 : time);
    if (g_hash_table_add(sum->threads, GUINT_TO_POINTER(site->thread)))
        sum->row.threads +=
            site->thread == TT_NO_ID || session->info.runs > 1
                ? 1
                : CLAMP(g_array_index(session->threads, TtThread, site->thread).count, 1, 1 << 20);
}

static void sum_up(TtWaitList *list) {
    const TtSession *session = list->session;
    guint count = session->wait_sites->len;
    g_autofree TtWaitPlace *places = find_places(list);
    g_autofree TtElapsedShare *shares = tt_elapsed_shares(session);
    g_autofree gint64 *times = g_new0(gint64, (gsize)count + 1);
    g_autofree Sum **sum_of = g_new0(Sum *, (gsize)count + 1);
    g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func(free_sum);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL);
    for (TtId id = 0; id < session->wait_spans->len; id++) {
        const TtWaitSpan *span = tt_wait_span(session, id);
        times[span->site] = tt_figure_add(times[span->site], span->time);
    }
    for (TtId id = 0; id < count; id++) {
        const TtWaitSite *site = tt_wait_site(session, id);
        if (site->flags & TT_WAIT_OVERHEAD)
            continue;
        list->elapsed += shares[id].elapsed;
        list->running += site->kind == TT_WAIT_NONE ? shares[id].elapsed : 0;
        if (site->waiter != TT_NO_ID || site->kind == TT_WAIT_NONE)
            continue;
        TtWaitPlace place = place_of(session, places, site);
        g_autofree char *key = key_of(session, site, place);
        sum_of[id] = g_hash_table_lookup(by_key, key);
        if (!sum_of[id]) {
            g_ptr_array_add(sums, sum_of[id] = new_sum(site, place));
            g_hash_table_insert(by_key, g_steal_pointer(&key), sum_of[id]);
        }
        add_site(session, sum_of[id], site, times[id], shares[id]);
    }
    for (TtId id = 0; id < count; id++) {
        const TtWaitSite *site = tt_wait_site(session, id);
        if (site->waiter == TT_NO_ID || !sum_of[site->waiter])
            continue;
        TtWaitPlace place = place_of(session, places, site);
        g_autofree char *key = key_of(session, site, place);
        add_holder(sum_of[site->waiter], key,
                   (TtLockHolder){place, site->kind, site->target,
                                  (site->flags & TT_WAIT_HELD_BRIEFLY) != 0, times[id]});
        Sum *own = g_hash_table_lookup(by_key, key);
        if (own)
            own->holding = tt_figure_add(own->holding, times[id]);
    }
    for (TtId id = 0; id < session->wait_spans->len; id++)
        if (sum_of[tt_wait_span(session, id)->site])
            g_ptr_array_add(sum_of[tt_wait_span(session, id)->site]->spans,
                            (gpointer)tt_wait_span(session, id));
    for (guint i = 0; i < sums->len; i++)
        finish_row(list, sums->pdata[i]);
    g_array_sort(list->rows, compare_rows);
}

TtWaitList *tt_wait_list_new(const TtSession *session) {
    TtWaitList *list = g_new(TtWaitList, 1);
    *list = (TtWaitList){tt_session_ref(session), g_array_new(FALSE, FALSE, sizeof(TtWaitRow)),
                         .in_library = g_new0(guint8, (gsize)session->wait_frames->len + 1)};
    g_array_set_clear_func(list->rows, clear_row);
    if (session->info.has_waiting && session->wait_spans->len > 0)
        sum_up(list);
    return list;
}

void tt_wait_list_free(TtWaitList *list) {
    g_array_unref(list->rows);
    tt_session_unref(list->session);
    g_free(list->in_library);
    g_free(list);
}

TtId tt_wait_list_caller(const TtWaitList *list, TtId frame) {
    do
        frame = tt_wait_frame(list->session, frame)->parent;
    while (frame != TT_NO_ID && list->in_library[frame]);
    return frame;
}

TtId tt_wait_list_function(const TtWaitList *list, TtWaitPlace place) {
    for (TtId at = place.caller != TT_NO_ID ? place.caller : place.call; at != TT_NO_ID;
         at = tt_wait_frame(list->session, at)->parent)
        if (tt_wait_frame(list->session, at)->function != TT_NO_ID)
            return tt_wait_frame(list->session, at)->function;
    return TT_NO_ID;
}
