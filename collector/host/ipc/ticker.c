#include "collector/host/ipc/ticker.h"

#include "collector/host/process/descriptor-limit.h"
#include "collector/host/process/task.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    // A call that begins and ends between two ticks is a brief one; see runtime/timing/brief.h.
    BRIEF_PERIOD_NS = 500000,
    // In a recording without brief calls, ticks only carry a pause from one process to the others.
    RESTING_PERIOD_NS = 20000000,
    // With very many threads the period grows, so that ticking takes at most this part of a core.
    DUTY = 10,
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
    int ends;    // An epoll set of the pidfds.
    int stopper; // An eventfd.

    GMutex lock;
    GHashTable *followed; // By pid; images of other pid namespaces by minus their serial.
    guint64 tick;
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
    if (followed->descriptor >= 0 && !tt_descriptor_is_spare(followed->descriptor)) {
        close(followed->descriptor);
        followed->descriptor = -1;
    }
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
                                       : !tt_process_has_ended(followed->pid);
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
}

// The program may pause at this very moment, and must win.
static void advance(const TtHeader *header, TtSharedThread *thread, guint64 tick) {
    guint64 old = __atomic_load_n(&thread->tick, __ATOMIC_SEQ_CST);
    tick |= !tt_is_paused(__atomic_load_n(&header->pause, __ATOMIC_SEQ_CST));
    __atomic_compare_exchange_n(&thread->tick, &old, tick, FALSE, __ATOMIC_SEQ_CST,
                                __ATOMIC_RELAXED);
}

static void tick_image(const TtSegment *segment, const TtImage *image, guint64 tick) {
    guint seen = 0;
    for (TtSharedThread *thread = NULL;
         (thread = tt_image_next_thread(segment, image, thread, &seen));)
        advance(segment->header, thread, tick);
    tt_image_pause_counters(segment, image, tt_is_paused(TT_FETCH(segment->header->pause)));
}

static void tick_all(TtTicker *ticker) {
    ticker->tick += ticker->segment->time_every_call ? TT_TICK_STEP : 0;
    GHashTableIter iterator;
    gpointer value;
    for (g_hash_table_iter_init(&iterator, ticker->followed);
         g_hash_table_iter_next(&iterator, NULL, &value);)
        if (((Followed *)value)->image)
            tick_image(ticker->segment, ((Followed *)value)->image, ticker->tick);
}

static gpointer run(gpointer data) {
    TtTicker *ticker = data;
    struct pollfd wakers[] = {{ticker->ends, POLLIN, 0}, {ticker->stopper, POLLIN, 0}};
    for (gint64 polled = 0; !wakers[1].revents;) {
        gint64 start = g_get_monotonic_time();
        g_mutex_lock(&ticker->lock);
        notice_ends(ticker);
        if (start - polled >= RESTING_PERIOD_NS / 1000) {
            g_hash_table_foreach_remove(ticker->followed, drop_if_gone, ticker);
            polled = start;
        }
        tick_all(ticker);
        g_mutex_unlock(&ticker->lock);
        gint64 spent = (g_get_monotonic_time() - start) * 1000;
        gint64 period = ticker->segment->time_every_call ? BRIEF_PERIOD_NS : RESTING_PERIOD_NS;
        period = CLAMP(spent * DUTY, period, RESTING_PERIOD_NS);
        ppoll(wakers, G_N_ELEMENTS(wakers), &(struct timespec){.tv_nsec = period}, NULL);
    }
    return NULL;
}

TtTicker *tt_ticker_new(TtSegment *segment) {
    TtTicker *ticker = g_new0(TtTicker, 1);
    ticker->segment = segment;
    ticker->ends = epoll_create1(EPOLL_CLOEXEC);
    ticker->followed = g_hash_table_new(NULL, NULL);
    ticker->stopper = eventfd(0, EFD_CLOEXEC);
    g_mutex_init(&ticker->lock);
    ticker->thread = g_thread_new("ticker", run, ticker);
    return ticker;
}

static gboolean drop_any(gpointer key, gpointer value, gpointer ticker) {
    drop(ticker, value);
    return TRUE;
}

void tt_ticker_stop(TtTicker *ticker) {
    eventfd_write(ticker->stopper, 1);
    g_clear_pointer(&ticker->thread, g_thread_join);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ticker->lock);
    g_hash_table_foreach_remove(ticker->followed, drop_any, ticker);
}

void tt_ticker_free(TtTicker *ticker) {
    tt_ticker_stop(ticker);
    g_hash_table_unref(ticker->followed);
    g_mutex_clear(&ticker->lock);
    close(ticker->ends);
    close(ticker->stopper);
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
