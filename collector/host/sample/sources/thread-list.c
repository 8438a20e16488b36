#include "collector/host/sample/sources/thread-list.h"

#include "collector/host/ptrace/stopped.h"
#include "collector/host/sample/sources/stack-copy.h"
#include "collector/host/sample/sources/wait-call.h"
#include "collector/host/unwind/registers.h"

#include <string.h>

enum {
    WAITS_PER_TICK = 8,
    // Short-lived threads raise the rate once they have one part in this many of the CPU time.
    SHORT_LIVED_PARTS = 4,
    // The kernel splits CPU time into user and system time in steps of a hundredth of a second.
    SPLIT_NANOSECONDS = 10000000,
};

TtThreadList *tt_thread_list_new(TtEventQueue *queue, gsize thread_size, gsize process_size,
                                 GDestroyNotify free_process) {
    g_return_val_if_fail(thread_size >= sizeof(TtFollowedThread), NULL);
    g_return_val_if_fail(process_size >= sizeof(TtFollowedProcess), NULL);
    TtThreadList *list = g_new(TtThreadList, 1);
    *list = (TtThreadList){queue,
                           g_ptr_array_new(),
                           g_ptr_array_new(),
                           g_hash_table_new_full(NULL, NULL, NULL, free_process),
                           .threads = g_hash_table_new(NULL, NULL),
                           .thread_size = thread_size,
                           .process_size = process_size,
                           .random = g_rand_new(),
                           .reviewed = tt_source_now(),
                           .descriptors = tt_descriptors_new(),
                           .locks = tt_lock_watch_new()};
    return list;
}

void tt_thread_list_free(TtThreadList *list, gint64 now) {
    while (list->all->len > 0) {
        TtFollowedThread *thread = list->all->pdata[0];
        tt_followed_thread_advance(thread, now);
        tt_thread_list_end(list, thread);
    }
    g_ptr_array_unref(list->all);
    g_ptr_array_unref(list->active);
    g_hash_table_unref(list->processes);
    g_hash_table_unref(list->threads);
    g_rand_free(list->random);
    tt_descriptors_free(list->descriptors);
    tt_lock_watch_free(list->locks);
    g_free(list);
}

gpointer tt_thread_list_find(const TtThreadList *list, GPid tid) {
    return g_hash_table_lookup(list->threads, GINT_TO_POINTER(tid));
}

gpointer tt_thread_list_find_process(const TtThreadList *list, GPid pid) {
    return g_hash_table_lookup(list->processes, GINT_TO_POINTER(pid));
}

static void set_active(TtThreadList *list, TtFollowedThread *thread, gboolean active) {
    guint index = thread->active_index;
    if (active && index == G_MAXUINT) {
        thread->active_index = list->active->len;
        g_ptr_array_add(list->active, thread);
    } else if (!active && index != G_MAXUINT) {
        ((TtFollowedThread *)list->active->pdata[list->active->len - 1])->active_index = index;
        g_ptr_array_remove_index_fast(list->active, index);
        thread->active_index = G_MAXUINT;
    }
}

void tt_thread_list_submit(TtThreadList *list, const TtFollowedThread *thread,
                           TtSourceEvent event) {
    event.pid = thread->process->pid;
    event.tid = thread->tid;
    if (event.kind == TT_SOURCE_SAMPLE || event.kind == TT_SOURCE_WAIT)
        event.stack_top = g_atomic_rc_box_acquire(thread->stack_top);
    list->progress.samples += event.kind == TT_SOURCE_SAMPLE;
    tt_event_queue_push(list->queue, &event);
}

gpointer tt_thread_list_add(TtThreadList *list, const TtSourceEvent *start,
                            TtThreadActivity activity) {
    g_assert(start->kind == TT_SOURCE_START && !tt_thread_list_find(list, start->tid));
    TtFollowedProcess *process = tt_thread_list_find_process(list, start->pid);
    if (!process) {
        process = g_malloc0(list->process_size);
        *process = (TtFollowedProcess){start->pid, .parent = start->parent_pid};
        g_hash_table_insert(list->processes, GINT_TO_POINTER(start->pid), process);
        list->generation++;
    }
    process->threads++;
    TtFollowedThread *thread = g_malloc0(list->thread_size);
    *thread = (TtFollowedThread){start->tid,
                                 process,
                                 .stack_top = g_atomic_rc_box_new0(TtStackTop),
                                 .activity = activity,
                                 .accounted = start->time,
                                 .reported = start->time,
                                 .blocked_since = start->time,
                                 .system_share = -1,
                                 .index = list->all->len,
                                 .active_index = G_MAXUINT};
    tt_task_files_init(&thread->files, start->tid);
    g_ptr_array_add(list->all, thread);
    g_hash_table_insert(list->threads, GINT_TO_POINTER(start->tid), thread);
    set_active(list, thread, TRUE);
    tt_event_queue_push(list->queue, start);
    return thread;
}

void tt_thread_list_read_name(TtThreadList *list, TtFollowedThread *thread) {
    TtTaskStatus status;
    thread->unread_cpu_time = 0;
    if (!tt_task_status(thread->process->pid, thread->tid, &status))
        return;
    if (status.user + status.system > 0)
        thread->system_share = status.system / (status.user + status.system);
    tt_thread_list_submit(list, thread,
                          (TtSourceEvent){TT_SOURCE_RENAME, .text = g_strdup(status.name)});
}

static void report_clocks(TtThreadList *list, TtFollowedThread *thread) {
    TtThreadTimes times = thread->times;
    gint64 open_wait =
        thread->activity == TT_THREAD_BLOCKED ? thread->accounted - thread->blocked_since : 0;
    times.blocked -= open_wait;
    thread->times = (TtThreadTimes){.blocked = open_wait};
    thread->reported = thread->accounted;
    gint64 ran = times.running + times.kernel;
    list->cpu_time += ran;
    list->recent_cpu_time += ran;
    thread->process->cpu_time += ran;
    thread->cpu_time += ran;
    thread->unread_cpu_time += ran;
    if (thread->unread_cpu_time >= SPLIT_NANOSECONDS)
        tt_thread_list_read_name(list, thread);
    tt_thread_list_submit(
        list, thread,
        (TtSourceEvent){TT_SOURCE_CLOCKS, .times = times, .system_share = thread->system_share});
}

void tt_thread_list_end(TtThreadList *list, TtFollowedThread *thread) {
    TtFollowedProcess *process = thread->process;
    tt_thread_list_set_activity(list, thread, TT_THREAD_RUNNING, thread->accounted);
    report_clocks(list, thread);
    if (thread->cpu_time < TT_SHORT_LIFE_NANOSECONDS)
        list->short_lived_cpu_time += thread->cpu_time;
    tt_thread_list_submit(list, thread, (TtSourceEvent){.kind = TT_SOURCE_EXIT});
    set_active(list, thread, FALSE);
    ((TtFollowedThread *)list->all->pdata[list->all->len - 1])->index = thread->index;
    g_ptr_array_remove_index_fast(list->all, thread->index);
    g_hash_table_remove(list->threads, GINT_TO_POINTER(thread->tid));
    tt_task_files_clear(&thread->files);
    g_atomic_rc_box_release(thread->stack_top);
    g_free(thread);
    if (--process->threads > 0)
        return;
    g_hash_table_remove(list->processes, GINT_TO_POINTER(process->pid));
    list->generation++;
}

static void read_command(TtThreadList *list, TtFollowedThread *thread) {
    char *command = tt_task_command(thread->process->pid);
    thread->process->lacks_command = !command;
    if (command)
        tt_thread_list_submit(list, thread, (TtSourceEvent){TT_SOURCE_COMMAND, .text = command});
}

void tt_thread_list_exec(TtThreadList *list, TtFollowedThread *thread, char *name) {
    // What a forked child did until now counts toward the program, which saves it a row.
    if (thread->process->has_executed)
        report_clocks(list, thread);
    thread->process->has_executed = TRUE;
    thread->process->habit = TT_TRACING_UNKNOWN;
    list->generation++;
    g_atomic_rc_box_release(thread->stack_top);
    thread->stack_top = g_atomic_rc_box_new0(TtStackTop);
    tt_thread_list_submit(list, thread, (TtSourceEvent){TT_SOURCE_EXEC, .text = name});
    read_command(list, thread);
}

void tt_followed_thread_advance(TtFollowedThread *thread, gint64 time) {
    gint64 *clocks[] = {[TT_THREAD_RUNNING] = &thread->times.running,
                        [TT_THREAD_READY] = &thread->times.ready,
                        [TT_THREAD_BLOCKED] = &thread->times.blocked};
    *clocks[thread->activity] += time - thread->accounted;
    thread->accounted = time;
}

gint64 tt_followed_thread_excuse(TtFollowedThread *thread, gint64 time) {
    time = MAX(time, 0);
    thread->times.ready -= time;
    thread->times.stopped += time;
    return time;
}

void tt_thread_list_set_activity(TtThreadList *list, TtFollowedThread *thread,
                                 TtThreadActivity activity, gint64 time) {
    if (thread->wait_is_sampled)
        tt_thread_list_submit(list, thread, (TtSourceEvent){TT_SOURCE_WAKE, .time = time});
    thread->wait_is_sampled = FALSE;
    if (thread->lock)
        tt_lock_watch_leave(list->locks, g_steal_pointer(&thread->lock));
    thread->activity = activity;
    thread->blocked_since = time;
    set_active(list, thread, TRUE);
}

// If the thread is in the same place after the copy as before, the copy is of that place.
static void sample_wait(TtThreadList *list, TtFollowedThread *thread, gint64 now, gint64 least) {
    TtSourceEvent event = {TT_SOURCE_WAIT, .time = now, .since = thread->blocked_since,
                           .amount = least};
    TtTaskPlace place, after = {0};
    if (tt_task_files_activity(&thread->files, &place) != TT_TASK_BLOCKED)
        return;
    if (list->before_wait)
        list->before_wait(list, thread, now);
    if (place.pc)
        tt_registers_load_place(&event.state, place.pc, place.sp, FALSE);
    if (event.state.architecture) {
        if (place.in_call)
            tt_registers_add_arguments(&event.state, place.arguments);
        tt_stopped_find_own_call(thread->tid, &event.state);
        tt_stack_copy_complete(thread->tid, thread->stack_top, &event.state);
        if (tt_task_files_activity(&thread->files, &after) != TT_TASK_BLOCKED ||
            after.pc != place.pc || after.sp != place.sp) {
            g_free(event.state.stack);
            return;
        }
    }
    if (!tt_followed_thread_waits_at(thread, event.state.pc)) {
        memmove(thread->wait_places + 1, thread->wait_places,
                sizeof thread->wait_places - sizeof place.pc);
        thread->wait_places[0] = event.state.pc;
    }
    thread->wait_is_sampled = TRUE;
    tt_wait_call_describe(list->descriptors, thread->process->pid, thread->tid, &place, &event);
    thread->lock = tt_lock_watch_enter(list->locks, thread->process->pid, thread->tid, &event.call);
    tt_thread_list_submit(list, thread, event);
}

gboolean tt_followed_thread_waits_at(const TtFollowedThread *thread, guint64 pc) {
    for (gsize i = 0; i < TT_KNOWN_WAITS; i++)
        if (thread->wait_places[i] == pc)
            return TRUE;
    return FALSE;
}

// A thread that was just asked to stop looks blocked once it has. One that stays blocked is waiting
// where no signal reaches it.
static gboolean needs_wait_sample(const TtThreadList *list, const TtFollowedThread *thread,
                                  gint64 now) {
    return thread->activity == TT_THREAD_BLOCKED && !thread->wait_is_sampled &&
           !thread->is_resuming &&
           (!thread->interrupted || now - thread->blocked_since > list->tick);
}

// Where too many waits begin, each is sampled by chance, and stands for those that are not.
static void sample_waits(TtThreadList *list, gint64 now) {
    guint count = 0;
    for (guint i = 0; i < list->active->len; i++)
        count += needs_wait_sample(list, list->active->pdata[i], now);
    double odds = count > WAITS_PER_TICK ? (double)WAITS_PER_TICK / count : 1;
    for (guint i = 0; count > 0 && i < list->active->len; i++)
        if (needs_wait_sample(list, list->active->pdata[i], now) &&
            g_rand_double(list->random) < odds)
            sample_wait(list, list->active->pdata[i], now, (gint64)((double)list->spacing / odds));
}

static void review_lives(TtThreadList *list, gint64 now) {
    gint64 least = MAX(list->recent_cpu_time / SHORT_LIVED_PARTS, TT_SHORT_LIFE_NANOSECONDS);
    gboolean has_short_lives = list->short_lived_cpu_time > least;
    if (has_short_lives != list->progress.has_short_lives)
        g_debug("Short-lived threads %s much of the work", has_short_lives ? "do" : "no longer do");
    list->progress.has_short_lives = has_short_lives;
    list->recent_cpu_time /= 2;
    list->short_lived_cpu_time /= 2;
    list->reviewed = now;
}

void tt_thread_list_tick(TtThreadList *list, gint64 now) {
    sample_waits(list, now);
    tt_lock_watch_tick(list->locks, list->queue, now);
    for (guint i = list->active->len; i-- > 0;) {
        TtFollowedThread *thread = list->active->pdata[i];
        if (thread->process->lacks_command)
            read_command(list, thread);
        if (thread->accounted - thread->reported < TT_REPORT_NANOSECONDS)
            continue;
        report_clocks(list, thread);
        if (thread->wait_is_sampled && now - thread->blocked_since >= TT_REPORT_NANOSECONDS)
            set_active(list, thread, FALSE);
    }
    if (now - list->reviewed >= TT_REPORT_NANOSECONDS)
        review_lives(list, now);
}
