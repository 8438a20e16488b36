#include "collector/host/sample/waits/wait-log.h"

#include "collector/host/sample/waits/futex.h"
#include "collector/host/sample/waits/wait-store.h"

enum {
    MOST_HOLDINGS = 256, // For one wait.
    // Samples that are further apart than this, or cover more, get separate spans.
    GAP_NANOSECONDS = 5000000,
    STRETCH_NANOSECONDS = 100000000,
};

// A place in which a lock's holder was seen.
typedef struct {
    TtWaitSite site;
    gboolean is_vague; // It is only where the thread takes the lock, if that.
    gint64 first, last;
    guint ticks;
} Holding;

struct TtLoggedWait {
    TtWaitLog *log;
    GPid pid, tid;
    guint64 futex;
    TtWaitSite site;
    gint64 least; // The `amount` of its event.
    gint64 from, to, time, length;
    GArray *holdings; // NULL unless the lock has an owner.
    guint ticks;      // At which that was read.
};

typedef struct {
    GPid pid;
    TtLoggedWait *wait; // The one that it is in, or NULL.
    GArray *sample;     // The path of its latest, or NULL.
    gint64 sampled_at;
    guint64 futex; // Of the last lock that it waited for,
    TtId taken_at; // on this path.
} Thread;

struct TtWaitLog {
    TtFindThreadRow find_row;
    gpointer data;
    TtWaitStore *store;
    GHashTable *threads; // By id.
    GHashTable *waits;   // The set of those that are not closed.
    GPtrArray *locked;   // Those under way that have holdings.
    gint64 origin;       // The time of the last reset.
    // The running and the time in line of the latest samples, which are of one thread.
    TtId busy_thread, busy_root;
    TtWaitSpan running, ready;
    TtWaitSpan overhead; // Of any thread.
};

static void free_thread(gpointer data) {
    g_clear_pointer(&((Thread *)data)->sample, g_array_unref);
    g_free(data);
}

TtWaitLog *tt_wait_log_new(gint64 origin, TtFindThreadRow find_row, gpointer data) {
    TtWaitLog log = {find_row,
                     data,
                     tt_wait_store_new(),
                     g_hash_table_new_full(NULL, NULL, NULL, free_thread),
                     g_hash_table_new(NULL, NULL),
                     g_ptr_array_new(),
                     .origin = origin};
    return g_memdup2(&log, sizeof log);
}

void tt_wait_log_free(TtWaitLog *log) {
    tt_wait_store_free(log->store);
    g_hash_table_unref(log->threads);
    g_hash_table_unref(log->waits);
    g_ptr_array_unref(log->locked);
    g_free(log);
}

static Thread *look_up(TtWaitLog *log, GPid tid) {
    return g_hash_table_lookup(log->threads, GINT_TO_POINTER(tid));
}

static Thread *thread_of(TtWaitLog *log, const TtSourceEvent *event) {
    Thread *thread = look_up(log, event->tid);
    if (!thread) {
        thread = g_memdup2(&(Thread){.pid = event->pid}, sizeof *thread);
        g_hash_table_insert(log->threads, GINT_TO_POINTER(event->tid), thread);
    }
    return thread;
}

static void wake(TtWaitLog *log, Thread *thread) {
    if (thread && thread->wait && thread->wait->holdings)
        g_ptr_array_remove_fast(log->locked, thread->wait);
    if (thread)
        thread->wait = NULL;
}

TtLoggedWait *tt_wait_log_begin(TtWaitLog *log, const TtSourceEvent *event, const GArray *path,
                                TtAddressSpace *space) {
    Thread *thread = thread_of(log, event);
    TtWaitCall call = event->call;
    g_autofree char *variable = tt_futex_classify(&call, path, space);
    TtLoggedWait *wait = g_new(TtLoggedWait, 1);
    *wait = (TtLoggedWait){
        log,
        event->pid,
        event->tid,
        call.futex,
        {TT_NO_ID, tt_wait_store_path(log->store, (const TtStackFrame *)path->data, path->len),
         call.kind, call.flags | (event->pid == event->tid ? TT_WAIT_IN_MAIN_THREAD : 0),
         tt_wait_store_target(log->store, variable ? variable : event->text), TT_NO_ID},
        .least = event->amount};
    g_hash_table_add(log->waits, wait);
    wake(log, thread);
    thread->wait = wait;
    if (call.flags & TT_WAIT_HAS_OWNER) {
        wait->holdings = g_array_new(FALSE, FALSE, sizeof(Holding));
        g_ptr_array_add(log->locked, wait);
        thread->futex = call.futex;
        thread->taken_at = wait->site.frame;
    }
    return wait;
}

void tt_wait_log_sample(TtWaitLog *log, const TtSourceEvent *event, GArray *path) {
    Thread *thread = thread_of(log, event);
    g_clear_pointer(&thread->sample, g_array_unref);
    thread->sample = g_array_ref(path);
    thread->sampled_at = event->time;
}

// FALSE if no thread of the recording holds the lock.
static gboolean locate(TtWaitLog *log, const TtSourceEvent *event, GPid tid, Holding *holding) {
    const Thread *thread = look_up(log, tid);
    if (!thread)
        return FALSE;
    *holding = (Holding){{TT_NO_ID, TT_NO_ID, TT_WAIT_NONE, .waiter = TT_NO_ID},
                         .first = event->time,
                         .last = event->time,
                         .ticks = 1};
    if (thread->wait && thread->wait->futex != event->call.futex) {
        holding->site = thread->wait->site;
    } else if (thread->sample && thread->sampled_at >= event->since) {
        // The instruction that it was at would only split the time.
        TtStackFrame *frames = (TtStackFrame *)thread->sample->data, innermost = *frames;
        frames->point = NULL;
        holding->site.frame = tt_wait_store_path(log->store, frames, thread->sample->len);
        *frames = innermost;
    } else {
        holding->is_vague = TRUE;
        holding->site.frame = thread->futex == event->call.futex ? thread->taken_at : TT_NO_ID;
        holding->site.flags = TT_WAIT_HELD_BRIEFLY;
    }
    holding->site.thread = log->find_row(thread->pid, tid, log->data);
    return TRUE;
}

static void note_holding(TtLoggedWait *wait, Holding seen, gboolean is_steady) {
    GArray *holdings = wait->holdings;
    Holding *rows = (Holding *)holdings->data;
    // The first ticks of a long hold come before its first sample.
    if (is_steady && !seen.is_vague && holdings->len > 0 && rows[holdings->len - 1].is_vague &&
        rows[holdings->len - 1].site.thread == seen.site.thread) {
        seen.ticks += rows[holdings->len - 1].ticks;
        seen.first = rows[holdings->len - 1].first;
        g_array_set_size(holdings, holdings->len - 1);
    }
    for (guint i = holdings->len; i-- > 0;) {
        const TtWaitSite *site = &rows[i].site;
        if (site->thread == seen.site.thread && site->frame == seen.site.frame &&
            site->kind == seen.site.kind && site->target == seen.site.target &&
            rows[i].is_vague == seen.is_vague) {
            rows[i].ticks += seen.ticks;
            rows[i].last = seen.last;
            return;
        }
    }
    if (holdings->len < MOST_HOLDINGS)
        g_array_append_val(holdings, seen);
    else
        wait->ticks -= seen.ticks;
}

static void on_holder(TtWaitLog *log, const TtSourceEvent *event) {
    Holding holding;
    gboolean is_sought = FALSE, is_held = FALSE;
    for (guint i = 0; i < log->locked->len; i++) {
        TtLoggedWait *wait = log->locked->pdata[i];
        if (wait->futex != event->call.futex || wait->pid != event->pid)
            continue;
        if (!is_sought)
            is_held = locate(log, event,
                             wait->site.flags & TT_WAIT_READ_WRITE ? event->writer : event->owner,
                             &holding);
        is_sought = TRUE;
        wait->ticks++;
        if (is_held)
            note_holding(wait, holding, event->since < event->time);
    }
}

void tt_wait_log_handle(TtWaitLog *log, const TtSourceEvent *event) {
    if (event->kind == TT_SOURCE_HOLDER)
        on_holder(log, event);
    if (event->kind == TT_SOURCE_WAKE || event->kind == TT_SOURCE_EXIT)
        wake(log, look_up(log, event->tid));
    if (event->kind == TT_SOURCE_EXIT)
        g_hash_table_remove(log->threads, GINT_TO_POINTER(event->tid));
    if (event->kind == TT_SOURCE_START)
        thread_of(log, event);
}

static void add_span(TtWaitLog *log, GArray *spans, TtWaitSite site, TtWaitSpan span) {
    if (span.time <= 0)
        return;
    span.site = tt_wait_store_site(log->store, site);
    if (spans)
        g_array_append_val(spans, span);
    else
        tt_wait_store_span(log->store, &span);
}

static void end_stretch(TtWaitLog *log) {
    TtWaitSite site = {log->busy_thread, TT_NO_ID, TT_WAIT_NONE, .waiter = TT_NO_ID};
    add_span(log, NULL, site, log->running);
    site.frame = log->busy_root;
    site.kind = TT_WAIT_READY;
    add_span(log, NULL, site, log->ready);
    log->running = log->ready = (TtWaitSpan){0};
}

static void stretch(TtWaitSpan *span, const TtWaitPayment *payment, gint64 time) {
    if (time <= 0)
        return;
    span->start = span->time ? MIN(span->start, payment->from) : payment->from;
    span->end = MAX(span->end, payment->to);
    span->time += time;
}

// Where a thread loses its processor is chance, so only its outermost function is kept.
static void pay_sample(TtWaitLog *log, const TtWaitPayment *payment) {
    const TtWaitSpan *open = log->running.time ? &log->running : &log->ready;
    if (payment->thread != log->busy_thread || payment->from > open->end + GAP_NANOSECONDS ||
        payment->to > open->start + STRETCH_NANOSECONDS)
        end_stretch(log);
    if (payment->waiting > 0 && log->ready.time == 0) {
        TtStackFrame root = g_array_index(payment->path, TtStackFrame, payment->path->len - 1);
        log->busy_root =
            tt_wait_store_path(log->store, &(TtStackFrame){.function = root.function}, 1);
    }
    log->busy_thread = payment->thread;
    stretch(&log->running, payment, payment->running);
    stretch(&log->ready, payment, payment->waiting);
}

static void end_overhead(TtWaitLog *log) {
    add_span(log, NULL,
             (TtWaitSite){TT_NO_ID, TT_NO_ID, TT_WAIT_NONE, TT_WAIT_OVERHEAD, NULL, TT_NO_ID},
             log->overhead);
    log->overhead = (TtWaitSpan){0};
}

void tt_wait_log_pay_overhead(TtWaitLog *log, gint64 end, gint64 time) {
    TtWaitPayment payment = {.from = end - log->origin - time, .to = end - log->origin};
    if (MAX(payment.to, log->overhead.end) - MIN(payment.from, log->overhead.start) >
        STRETCH_NANOSECONDS)
        end_overhead(log);
    stretch(&log->overhead, &payment, time);
}

void tt_wait_log_pay(TtWaitLog *log, const TtWaitPayment *payment) {
    TtLoggedWait *wait = payment->wait;
    if (wait) {
        wait->from = wait->time ? wait->from : payment->from;
        wait->to = payment->to;
        wait->time += payment->waiting;
        wait->length += payment->length;
        wait->site.thread = payment->thread;
    } else if (payment->is_blocked) {
        TtId path = tt_wait_store_path(log->store, (const TtStackFrame *)payment->path->data, 1);
        add_span(log, NULL, (TtWaitSite){payment->thread, path, TT_WAIT_OTHER, .waiter = TT_NO_ID},
                 (TtWaitSpan){.start = payment->from, payment->to, .time = payment->waiting});
    } else {
        pay_sample(log, payment);
    }
}

// Adds to `spans`, or to the store if that is NULL. A wait that is shorter than the time between
// ticks was hit by chance, and has been given the time of those like it that were not.
static void write_wait(const TtLoggedWait *wait, GArray *spans) {
    TtWaitLog *log = wait->log;
    if (wait->time <= 0)
        return;
    gint64 length = CLAMP(wait->length, 1, wait->time);
    gboolean by_chance = wait->length < wait->least && length < wait->time;
    add_span(log, spans, wait->site,
             (TtWaitSpan){0, by_chance, wait->from, wait->to, wait->time,
                          by_chance ? (double)wait->time / (double)length : 1, length, length});
    TtId waiter = wait->ticks ? tt_wait_store_site(log->store, wait->site) : TT_NO_ID;
    for (guint i = 0; wait->ticks && i < wait->holdings->len; i++) {
        const Holding *holding = &g_array_index(wait->holdings, Holding, i);
        TtWaitSite site = holding->site;
        site.waiter = waiter;
        gint64 time = (gint64)((double)wait->time * holding->ticks / wait->ticks);
        gint64 margin = time / holding->ticks / 2;
        gint64 start = CLAMP(holding->first - log->origin - margin, wait->from, wait->to - 1);
        gint64 end = CLAMP(holding->last - log->origin + margin, start + 1, wait->to);
        add_span(log, spans, site, (TtWaitSpan){.start = start, end, .time = time});
    }
}

void tt_logged_wait_close(TtLoggedWait *wait) {
    Thread *thread = look_up(wait->log, wait->tid);
    if (thread && thread->wait == wait)
        wake(wait->log, thread);
    write_wait(wait, NULL);
    g_hash_table_remove(wait->log->waits, wait);
    g_clear_pointer(&wait->holdings, g_array_unref);
    g_free(wait);
}

void tt_wait_log_reset(TtWaitLog *log, gint64 origin) {
    GHashTableIter waits;
    g_hash_table_iter_init(&waits, log->waits);
    for (TtLoggedWait *wait; g_hash_table_iter_next(&waits, (gpointer *)&wait, NULL);) {
        wait->time = wait->length = wait->ticks = 0;
        if (wait->holdings)
            g_array_set_size(wait->holdings, 0);
    }
    log->origin = origin;
    log->running = log->ready = log->overhead = (TtWaitSpan){0};
    tt_wait_store_forget_spans(log->store);
}

void tt_wait_log_build(TtWaitLog *log, const TtCallLinks *links, const TtSession *threads,
                       TtBuilder *builder) {
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(TtWaitSpan));
    GHashTableIter waits;
    end_stretch(log);
    end_overhead(log);
    g_hash_table_iter_init(&waits, log->waits);
    for (TtLoggedWait *wait; g_hash_table_iter_next(&waits, (gpointer *)&wait, NULL);)
        write_wait(wait, spans);
    tt_wait_store_build(log->store, spans, links, threads, builder);
}
