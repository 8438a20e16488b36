#include "collector/host/ipc/ticker.h"

#include "collector/host/process/task.h"

#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PERIOD_NS = 200000,
    // While no arc is sampled, ticks only carry pauses.
    RESTING_PERIOD_NS = 500000,
    // With very many threads the period grows, so that ticking takes at most this part of a core.
    DUTY = 10,
    // Processes without a pidfd are asked after once in this many ticks.
    POLL_EVERY = 50,
    ENDED_AT_ONCE = 32,
};

typedef struct {
    GPid pid;
    int descriptor; // A pidfd, or -1.
    TtImage *image; // May be NULL.
} Followed;

struct TtTicker {
    TtSegment *segment;
    GThread *thread;
    int ends; // An epoll set of the pidfds.
    gboolean stopping;

    GMutex lock;
    GHashTable *followed; // By pid; images of other pid namespaces by minus their serial.
    guint64 count;
    gint64 previous;
};

static void end_image(TtTicker *ticker, Followed *followed) {
    if (followed->image)
        __atomic_store_n(&followed->image->ended, tt_segment_now(ticker->segment),
                         __ATOMIC_RELEASE);
    g_clear_pointer(&followed->image, tt_image_unref);
}

static void drop(TtTicker *ticker, Followed *followed) {
    end_image(ticker, followed);
    if (followed->descriptor >= 0) {
        epoll_ctl(ticker->ends, EPOLL_CTL_DEL, followed->descriptor, NULL);
        close(followed->descriptor);
    }
    g_free(followed);
}

static Followed *follow(TtTicker *ticker, GPid pid) {
    Followed *followed = g_hash_table_lookup(ticker->followed, GINT_TO_POINTER(pid));
    if (followed)
        return followed;
    followed = g_new0(Followed, 1);
    followed->pid = pid;
    followed->descriptor = pid > 0 ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = followed};
    if (followed->descriptor >= 0)
        epoll_ctl(ticker->ends, EPOLL_CTL_ADD, followed->descriptor, &event);
    g_hash_table_insert(ticker->followed, GINT_TO_POINTER(pid), followed);
    return followed;
}

static gboolean drop_if_gone(gpointer key, gpointer value, gpointer data) {
    Followed *followed = value;
    TtTicker *ticker = data;
    if (followed->descriptor >= 0)
        return FALSE;
    gboolean lives = followed->pid < 0 ? tt_segment_users(ticker->segment) > 0
                                       : !tt_task_has_ended(followed->pid);
    if (!lives)
        drop(ticker, followed);
    return !lives;
}

static void notice_ends(TtTicker *ticker) {
    struct epoll_event events[ENDED_AT_ONCE];
    int count = epoll_wait(ticker->ends, events, ENDED_AT_ONCE, 0);
    for (int i = 0; i < count; i++) {
        Followed *followed = events[i].data.ptr;
        g_hash_table_remove(ticker->followed, GINT_TO_POINTER(followed->pid));
        drop(ticker, followed);
    }
    if (ticker->count % POLL_EVERY == 0)
        g_hash_table_foreach_remove(ticker->followed, drop_if_gone, ticker);
}

// A signal handler that interrupted a hook is running in the nested thread.
static gboolean is_interrupted(const TtSegment *segment, const TtImage *image,
                               const TtSharedThread *thread) {
    const TtSharedThread *nested =
        tt_segment_lines_at(segment, image->base, thread->nested, sizeof *nested);
    if (!nested)
        return FALSE;
    const TtContext *context = tt_segment_context_of(segment, image->base, nested->state);
    context = tt_segment_at(segment, image->base, context, sizeof *context);
    return !context || context->function;
}

// Stores become visible as instructions retire, so the state shows where the processor is held
// up. A hook that overlaps with the program's own work is seldom seen, and so counts for little.
static void sample(const TtSegment *segment, TtImage *image, const TtSharedThread *thread,
                   gint64 weight) {
    guintptr state = __atomic_load_n(&thread->state, __ATOMIC_ACQUIRE);
    guintptr owner = (guintptr)__atomic_load_n(&thread->owner, __ATOMIC_RELAXED);
    if (state & TT_STATE_IDLE) {
        const TtContext *context = tt_segment_context_of(segment, image->base, state);
        if (context)
            tt_image_add_sample(image, owner, (guintptr)context, weight);
    } else if (!(state & TT_STATE_MEASURED) && !is_interrupted(segment, image, thread)) {
        tt_image_add_sample(image, owner, 0, weight);
    }
}

// The program may pause at this very moment, and must win.
static void advance(const TtHeader *header, TtSharedThread *thread, guint64 tick) {
    guint64 old = __atomic_load_n(&thread->tick, __ATOMIC_SEQ_CST);
    tick |= !tt_is_paused(__atomic_load_n(&header->pause, __ATOMIC_SEQ_CST));
    __atomic_compare_exchange_n(&thread->tick, &old, tick, FALSE, __ATOMIC_SEQ_CST,
                                __ATOMIC_RELAXED);
}

// Returns whether any thread has sampled arcs.
static gboolean tick_image(const TtSegment *segment, TtImage *image, guint64 tick, gint64 weight) {
    const TtSharedProcess *process =
        tt_segment_at(segment, image->base, image->process, sizeof *process);
    const void *next = process ? __atomic_load_n(&process->threads, __ATOMIC_ACQUIRE) : NULL;
    gboolean any = FALSE;
    // Each thread has a chunk of its own, which bounds a list that the program bent into a loop.
    for (guint32 left = segment->chunk_count; left > 0; left--) {
        TtSharedThread *thread = tt_segment_lines_at(segment, image->base, next, sizeof *thread);
        if (!thread)
            break;
        gboolean sampled = thread->has_sampled && !thread->ended;
        if (sampled && weight > 0)
            sample(segment, image, thread, weight);
        advance(segment->header, thread, tick);
        any |= sampled;
        next = thread->older;
    }
    return any;
}

// Returns the nanoseconds until the next tick.
static gint64 tick_all(TtTicker *ticker) {
    TtHeader *header = ticker->segment->header;
    gint64 now = tt_segment_now(ticker->segment);
    gint64 weight = tt_is_paused(header->pause) ? 0 : now - ticker->previous;
    guint64 index = ++ticker->count % TT_TICK_HISTORY;
    guint64 tick = ((guint64)now & ~(guint64)TT_TICK_LOW_BITS) | index << TT_TICK_INDEX_SHIFT;
    __atomic_store_n(&header->ticks[index], now, __ATOMIC_RELEASE);
    ticker->previous = now;
    gboolean any = FALSE;
    GHashTableIter iterator;
    gpointer value;
    for (g_hash_table_iter_init(&iterator, ticker->followed);
         g_hash_table_iter_next(&iterator, NULL, &value);)
        if (((Followed *)value)->image)
            any |= tick_image(ticker->segment, ((Followed *)value)->image, tick, weight);
    return any ? PERIOD_NS : RESTING_PERIOD_NS;
}

static gint64 cpu_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static gpointer run(gpointer data) {
    TtTicker *ticker = data;
    prctl(PR_SET_TIMERSLACK, 1);
    // g_rand_new() opens a file, which the program that is just being started would inherit.
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)g_get_monotonic_time());
    gint64 cost = 0, used = cpu_time();
    for (guint round = 1; !g_atomic_int_get(&ticker->stopping); round++) {
        g_mutex_lock(&ticker->lock);
        notice_ends(ticker);
        gint64 period = tick_all(ticker);
        g_mutex_unlock(&ticker->lock);
        if (round % POLL_EVERY == 0) {
            gint64 before = used;
            used = cpu_time();
            cost = (used - before) / POLL_EVERY;
        }
        period = MIN(MAX(period, cost * DUTY), 100 * (gint64)PERIOD_NS);
        // A steady beat could fall in step with the program's own.
        struct timespec pause = {
            .tv_nsec = (long)((double)period * g_rand_double_range(random, 0.75, 1.25))};
        nanosleep(&pause, NULL);
    }
    return NULL;
}

TtTicker *tt_ticker_new(TtSegment *segment) {
    TtTicker *ticker = g_new0(TtTicker, 1);
    ticker->segment = segment;
    ticker->ends = epoll_create1(EPOLL_CLOEXEC);
    ticker->followed = g_hash_table_new(NULL, NULL);
    segment->header->tick_period = (gint64)PERIOD_NS * TT_TIME_PER_NS;
    g_mutex_init(&ticker->lock);
    ticker->thread = g_thread_new("ticker", run, ticker);
    return ticker;
}

static gboolean drop_any(gpointer key, gpointer value, gpointer ticker) {
    drop(ticker, value);
    return TRUE;
}

void tt_ticker_stop(TtTicker *ticker) {
    g_atomic_int_set(&ticker->stopping, TRUE);
    g_clear_pointer(&ticker->thread, g_thread_join);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ticker->lock);
    g_hash_table_foreach_remove(ticker->followed, drop_any, ticker);
}

void tt_ticker_free(TtTicker *ticker) {
    tt_ticker_stop(ticker);
    g_hash_table_unref(ticker->followed);
    g_mutex_clear(&ticker->lock);
    close(ticker->ends);
    g_free(ticker);
}

void tt_ticker_add_image(TtTicker *ticker, TtImage *image) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ticker->lock);
    notice_ends(ticker); // Its pid may have been another process's a moment ago.
    Followed *followed =
        follow(ticker, image->pid > 0 ? image->pid : -(GPid)(image->serial & G_MAXINT) - 1);
    end_image(ticker, followed);
    followed->image = tt_image_ref(image);
}

void tt_ticker_follow(TtTicker *ticker, GPid pid) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ticker->lock);
    follow(ticker, pid);
}

gboolean tt_ticker_follows_any(TtTicker *ticker) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ticker->lock);
    return g_hash_table_size(ticker->followed) > 0;
}

void tt_ticker_tick(TtTicker *ticker) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ticker->lock);
    tick_all(ticker);
}
