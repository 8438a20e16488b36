#include "collector/host/sample/sources/lock-watch.h"

#include "collector/host/process/task.h"

#include <linux/futex.h>

enum { LOCKS_PER_TICK = 8, WORDS = 5 };

struct TtWatchedLock {
    GPid pid, tid;
    guint64 futex;
    guint waiters;
    guint32 contended; // The futex's value while waiters sleep, or 0 if the kernel sees to that.
    GPid owner, writer;
    gint64 since; // It has not been released from then on; 0 if it may just have been.
};

struct TtLockWatch {
    GPtrArray *locks;
    guint next;
};

TtLockWatch *tt_lock_watch_new(void) {
    return g_memdup2(&(TtLockWatch){g_ptr_array_new_with_free_func(g_free), 0},
                     sizeof(TtLockWatch));
}

void tt_lock_watch_free(TtLockWatch *watch) {
    g_ptr_array_unref(watch->locks);
    g_free(watch);
}

TtWatchedLock *tt_lock_watch_enter(TtLockWatch *watch, GPid pid, GPid tid, const TtWaitCall *call) {
    gboolean inherits = tt_wait_call_inherits_priority(call);
    // A robust mutex has its owner's id in the futex, with the mark of waiters.
    if (!call->futex ||
        !(inherits || call->value == 2 || call->value == 3 || call->value & FUTEX_WAITERS))
        return NULL;
    TtWatchedLock *lock = NULL;
    for (guint i = 0; i < watch->locks->len && !lock; i++) {
        TtWatchedLock *known = watch->locks->pdata[i];
        lock = known->pid == pid && known->futex == call->futex ? known : NULL;
    }
    if (!lock) {
        lock = g_memdup2(&(TtWatchedLock){pid, .futex = call->futex}, sizeof *lock);
        g_ptr_array_add(watch->locks, lock);
    }
    lock->tid = tid;
    lock->waiters++;
    lock->contended = inherits ? 0 : call->value;
    return lock;
}

void tt_lock_watch_leave(TtLockWatch *watch, TtWatchedLock *lock) {
    lock->since = 0;
    if (--lock->waiters == 0)
        g_ptr_array_remove_fast(watch->locks, lock);
}

// To release a lock with sleepers changes its futex and wakes one of them. So while neither has
// happened, a holder has held it throughout, and has not merely taken it again.
static void look(TtWatchedLock *lock, TtEventQueue *queue, gint64 now) {
    guint32 words[WORDS] = {0};
    if (tt_task_read_memory(lock->tid, lock->futex, words, sizeof words) < 0)
        tt_task_read_memory(lock->pid, lock->futex, words, sizeof words);
    GPid owner = (GPid)words[2], writer = (GPid)words[lock->futex % 8 ? 3 : 4];
    gboolean is_contended = !lock->contended || words[0] == lock->contended;
    if (!lock->since || !is_contended || owner != lock->owner || writer != lock->writer)
        lock->since = tt_source_now();
    lock->owner = owner;
    lock->writer = writer;
    tt_event_queue_push(queue, &(TtSourceEvent){TT_SOURCE_HOLDER, lock->pid, .time = now,
                                                .since = lock->since, .call.futex = lock->futex,
                                                .owner = owner, .writer = writer});
    if (!is_contended)
        lock->since = 0;
}

void tt_lock_watch_tick(TtLockWatch *watch, TtEventQueue *queue, gint64 now) {
    for (guint i = 0; i < MIN(watch->locks->len, LOCKS_PER_TICK); i++)
        look(watch->locks->pdata[watch->next++ % watch->locks->len], queue, now);
}
