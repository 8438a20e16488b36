#include "collector/host/ptrace/thread-stopper.h"

#include "collector/host/process/task.h"
#include "collector/host/ptrace/permission.h"
#include "collector/host/ptrace/remote-call.h"
#include "data/util/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// In microseconds.
enum { STOP_PATIENCE = 3 * G_USEC_PER_SEC, SHORTEST_NAP = 5, LONGEST_NAP = 1000 };

enum { SEIZE_TRIES = 3 };

// The stop is not taken off the kernel's list. A signal that caused it is thus still delivered if
// Ticktree dies before passing it on.
int tt_stopper_await(TtStoppedThread *thread, gint64 deadline) {
    const int flags = WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL;
    for (gint64 start = g_get_monotonic_time(), now = start; now < deadline;
         now = g_get_monotonic_time()) {
        siginfo_t info = {0};
        if (waitid(P_PID, thread->tid, &info, flags) != 0)
            break;
        if (info.si_pid == 0) {
            g_usleep(CLAMP((now - start) / 4, SHORTEST_NAP, LONGEST_NAP));
            continue;
        }
        if (info.si_code == CLD_TRAPPED && info.si_status >> 8 != PTRACE_EVENT_EXIT)
            return info.si_status;
        ptrace(PTRACE_DETACH, thread->tid, NULL, NULL);
        break;
    }
    thread->lost = TRUE;
    return -1;
}

static void interrupt_after(const TtStoppedThread *thread, int signal) {
    ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
    ptrace(PTRACE_CONT, thread->tid, NULL, (void *)(guintptr)signal);
}

// A signal that comes first is delivered, so the thread may stop at the start of a handler.
static gboolean await_interrupt(TtStoppedThread *thread, gint64 deadline) {
    for (int stop; (stop = tt_stopper_await(thread, deadline)) >= 0;) {
        if (stop >> 8 == PTRACE_EVENT_STOP)
            return TRUE;
        interrupt_after(thread, stop);
    }
    return FALSE;
}

gboolean tt_stopper_again(TtStoppedThread *thread) {
    interrupt_after(thread, 0);
    return await_interrupt(thread, g_get_monotonic_time() + STOP_PATIENCE);
}

// Undoes what the stop did to a system call, at once, in case Ticktree is killed.
static void take_in(TtStoppedThread *thread) {
    TtStopped stopped = {0};
    thread->lost = !tt_stopped_read(&stopped, thread->tid, &thread->state);
    if (!thread->lost && thread->state.in_kernel)
        tt_stopped_repair_call(&stopped, &thread->state);
    thread->lost |= !tt_remote_call_save(thread);
}

static gboolean seize(TtThreadStopper *stopper, GPid tid, GError **error) {
    // With this option, the trap of a system call is no signal that could outlive Ticktree.
    if (ptrace(PTRACE_SEIZE, tid, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXIT) == 0) {
        g_array_append_val(stopper->threads, ((TtStoppedThread){.tid = tid}));
        return TRUE;
    }
    int number = errno;
    if (tt_task_has_ended(tid))
        return TRUE;
    return tt_ptrace_explain_error(tid, number, error);
}

static gboolean stop_from(TtThreadStopper *stopper, guint first, GError **error) {
    for (guint i = first; i < stopper->threads->len; i++)
        ptrace(PTRACE_INTERRUPT, tt_stopper_thread(stopper, i)->tid, NULL, NULL);
    gboolean stopped = TRUE;
    for (guint i = first; i < stopper->threads->len; i++) {
        TtStoppedThread *thread = tt_stopper_thread(stopper, i);
        gint64 deadline = g_get_monotonic_time() + (stopped ? STOP_PATIENCE : LONGEST_NAP);
        if (await_interrupt(thread, deadline))
            take_in(thread);
        else if (g_get_monotonic_time() >= deadline && !tt_task_has_ended(thread->tid))
            stopped = FALSE;
    }
    if (!stopped)
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED,
                    _("One of its threads is held up in the kernel and does not stop. Try again "
                      "when it runs."));
    return stopped;
}

// A thread may start another just before it stops, so this goes on until it finds no new one.
static gboolean stop_all(TtThreadStopper *stopper, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (gboolean found = TRUE; found;) {
        guint first = stopper->threads->len;
        g_autoptr(GArray) tids = tt_task_list_threads(stopper->pid);
        gboolean seized = TRUE;
        found = FALSE;
        for (guint i = 0; i < tids->len && seized; i++) {
            GPid tid = g_array_index(tids, GPid, i);
            if (g_hash_table_add(seen, GINT_TO_POINTER(tid))) {
                found = TRUE;
                seized = seize(stopper, tid, error);
            }
        }
        if (!stop_from(stopper, first, seized ? error : NULL) || !seized)
            return FALSE;
    }
    return TRUE;
}

static gboolean open_memory(TtThreadStopper *stopper, GError **error) {
    for (guint i = stopper->threads->len; i-- > 0;)
        if (tt_stopper_thread(stopper, i)->lost)
            g_array_remove_index(stopper->threads, i);
    if (stopper->threads->len == 0) {
        g_set_error(error, TT_ERROR, TT_ERROR_NOT_FOUND, _("It has ended."));
        return FALSE;
    }
    GPid tid = tt_stopper_thread(stopper, 0)->tid;
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", tid);
    stopper->memory = open(path, O_RDWR | O_CLOEXEC);
    if (stopper->memory < 0)
        return tt_ptrace_explain_error(tid, errno, error);
    g_array_unref(stopper->mappings);
    stopper->mappings = tt_mappings_read(tid);
    return TRUE;
}

TtThreadStopper *tt_stopper_new(GPid pid, GError **error) {
    g_autoptr(TtThreadStopper) stopper = g_new(TtThreadStopper, 1);
    *stopper = (TtThreadStopper){pid, -1, tt_mappings_read(pid),
                                 g_array_new(FALSE, FALSE, sizeof(TtStoppedThread)), 0};
    return stop_all(stopper, error) && open_memory(stopper, error) ? g_steal_pointer(&stopper)
                                                                   : NULL;
}

// The sampler holds a thread for a moment at a time.
gboolean tt_stopper_seize_for_exec(GPid tid, GError **error) {
    const long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
    gint64 deadline = g_get_monotonic_time() + STOP_PATIENCE;
    for (guint tries = 0; ptrace(PTRACE_SEIZE, tid, NULL, options) != 0;) {
        int number = errno;
        gboolean is_held = number == EPERM && tt_task_is_traced_here(tid);
        tries += !is_held;
        if (tries > SEIZE_TRIES || g_get_monotonic_time() > deadline)
            return tt_ptrace_explain_error(tid, number, error);
        g_usleep(LONGEST_NAP / 10);
    }
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    return TRUE;
}

GPid tt_stopper_await_exec(void) {
    const int flags = WSTOPPED | WEXITED | WNOWAIT | __WALL | __WNOTHREAD;
    for (gboolean in_exec = FALSE;;) {
        siginfo_t info = {0};
        if (TEMP_FAILURE_RETRY(waitid(P_ALL, 0, &info, flags)) != 0 || info.si_code != CLD_TRAPPED)
            return 0;
        int event = info.si_status >> 8, signal = info.si_status & 0xFF;
        // A thread that has taken over the first one's id obeys only once that stop was taken.
        if (event == PTRACE_EVENT_EXEC)
            return waitid(P_PID, info.si_pid, &info, WSTOPPED | WNOHANG | __WALL) == 0 ? info.si_pid
                                                                                       : 0;
        gboolean in_call = signal == (SIGTRAP | 0x80);
        if ((in_call && in_exec) || (event && (event != PTRACE_EVENT_STOP || signal != SIGTRAP)))
            return 0;
        struct __ptrace_syscall_info call = {0};
        in_exec = in_call && ptrace(PTRACE_GET_SYSCALL_INFO, info.si_pid, sizeof call, &call) > 0 &&
                  call.op == PTRACE_SYSCALL_INFO_ENTRY &&
                  (call.entry.nr == SYS_execve || call.entry.nr == SYS_execveat);
        ptrace(PTRACE_SYSCALL, info.si_pid, NULL,
               (void *)(guintptr)(event || in_call ? 0 : signal));
    }
}

// It is still inside its exec, which has yet to set the result.
TtThreadStopper *tt_stopper_new_after_exec(GPid pid) {
    g_autoptr(TtThreadStopper) stopper = g_new(TtThreadStopper, 1);
    *stopper = (TtThreadStopper){pid, -1, tt_mappings_new(),
                                 g_array_new(FALSE, FALSE, sizeof(TtStoppedThread)), 0};
    TtStoppedThread thread = {.tid = pid};
    thread.lost = !tt_stopper_again(&thread) || !tt_remote_call_save(&thread);
    g_array_append_val(stopper->threads, thread);
    return open_memory(stopper, NULL) ? g_steal_pointer(&stopper) : NULL;
}

void tt_stopper_release(GPid tid) {
    ptrace(PTRACE_DETACH, tid, NULL, NULL);
}

static void release(const TtStoppedThread *thread) {
    if (!thread->lost)
        tt_stopper_release(thread->tid);
}

void tt_stopper_keep_only(TtThreadStopper *stopper, guint index) {
    for (guint i = 0; i < stopper->threads->len; i++)
        if (i != index)
            release(tt_stopper_thread(stopper, i));
    *tt_stopper_thread(stopper, 0) = *tt_stopper_thread(stopper, index);
    g_array_set_size(stopper->threads, 1);
}

void tt_stopper_free(TtThreadStopper *stopper) {
    tt_remote_call_clear_away(stopper);
    for (guint i = 0; i < stopper->threads->len; i++)
        release(tt_stopper_thread(stopper, i));
    if (stopper->memory >= 0)
        close(stopper->memory);
    g_array_unref(stopper->mappings);
    g_array_unref(stopper->threads);
    g_free(stopper);
}

gboolean tt_stopper_read(const TtThreadStopper *stopper, guint64 address, void *to, gsize size) {
    return pread(stopper->memory, to, size, (off_t)address) == (gssize)size;
}

gboolean tt_stopper_write(const TtThreadStopper *stopper, guint64 address, const void *from,
                          gsize size) {
    return pwrite(stopper->memory, from, size, (off_t)address) == (gssize)size;
}
