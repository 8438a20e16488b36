#include "collector/host/sample/sources/prober.h"

#include "collector/host/ptrace/stopped.h"
#include "collector/host/sample/sources/debuggers.h"
#include "collector/host/sample/sources/preempter.h"
#include "collector/host/sample/sources/stack-copy.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SECOND = 1000000000,
    // A thread on another processor stops sooner than the prober would wake from a sleep.
    SPIN_NANOSECONDS = 50000,
    SPIN_RETRY_PROBES = 16,
    LOCAL_STOP_NANOSECONDS = 100000,
    ALARM_REPEAT_NANOSECONDS = 1000000,
    CLOSE_SECONDS = 2,
};

#define ALARM_SIGNAL (SIGRTMAX - 1)

struct TtProber {
    TtRecording *recording;
    gboolean launching;
    TtThreadList *threads;
    TtProbeHandler handler;
    gpointer data;
    TtDebuggers *debuggers;
    TtPreempter *preempter;
    guint pending; // Threads that are traced.
    guint probes;
    gint64 reaped_cpu_time;
    gboolean has_alarm;
    timer_t alarm;
};

TtProber *tt_prober_new(TtRecording *recording, gboolean launching, TtThreadList *threads,
                        TtProbeHandler handler, gpointer data) {
    TtProber *prober = g_new(TtProber, 1);
    *prober = (TtProber){recording,         launching, threads,
                         handler,           data,      .debuggers = tt_debuggers_new(),
                         tt_preempter_new()};
    g_atomic_int_set(&recording->backend_reaps, launching);
    return prober;
}

static void note_end(TtProber *prober, int status, const struct rusage *usage) {
    prober->reaped_cpu_time = (gint64)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * SECOND +
                              (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1000;
    g_atomic_int_set(&prober->recording->status, status);
}

static void inspect(TtProber *prober, GPid tid, TtFollowedThread *thread, gboolean by_request) {
    TtStopped stopped = {.signalled = !by_request, .was_running = TRUE};
    TtThreadState state = {0};
    gint64 now = tt_source_now();
    if (!tt_stopped_read(&stopped, tid, &state))
        return;
    if (state.in_kernel)
        tt_stopped_repair_call(&stopped, &state);
    if (thread && by_request) {
        tt_stack_copy_complete(tid, thread->stack_top, &state);
        tt_preempter_note_stop(prober->preempter, thread, state.in_kernel || stopped.has_faulted,
                               now);
    }
    if (thread)
        prober->handler(thread, by_request ? &state : NULL, now, prober->data);
}

// Returns FALSE if no thread has stopped. One that executes a program may change its id, so this
// waits for any.
static gboolean serve(TtProber *prober, int flags) {
    struct rusage usage;
    int status;
    GPid tid = wait4(-1, &status, __WALL | __WNOTHREAD | flags, &usage);
    if (tid < 0 && errno == ECHILD)
        prober->pending = 0;
    if (tid <= 0)
        return FALSE;
    TtFollowedThread *thread = tt_thread_list_find(prober->threads, tid);
    int event = status >> 16, signal = WSTOPSIG(status);
    if (!WIFSTOPPED(status) && prober->launching && tid == prober->recording->pid)
        note_end(prober, status, &usage);
    // A thread that takes over the first one's id in an exec may miss the request to stop.
    if (WIFSTOPPED(status) && event == PTRACE_EVENT_EXEC) {
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
        ptrace(PTRACE_CONT, tid, NULL, NULL);
        return TRUE;
    }
    if (WIFSTOPPED(status) && event != PTRACE_EVENT_EXIT)
        inspect(prober, tid, thread, event == PTRACE_EVENT_STOP && signal == SIGTRAP);
    // This fails if the thread was killed meanwhile, and then its end has to be awaited.
    if (WIFSTOPPED(status) &&
        ptrace(PTRACE_DETACH, tid, NULL, (void *)(guintptr)(event ? 0 : signal)) != 0)
        return TRUE;
    prober->pending -= prober->pending > 0;
    if (thread)
        thread->interrupted = 0;
    return TRUE;
}

gboolean tt_prober_may_stop(TtProber *prober, TtFollowedThread *thread) {
    gboolean spared = tt_debuggers_may_trace(prober->debuggers, prober->threads, thread->process);
    thread->refusals += spared;
    return !spared && tt_preempter_admits(prober->preempter, thread, tt_source_now());
}

static void ignore_alarm(int number) {}

// A wait for a tracee has no timeout, so a signal to this thread ends it. That repeats, in case it
// comes just before the wait.
static gboolean set_alarm(TtProber *prober, gint64 time) {
    if (!prober->has_alarm) {
        struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = ALARM_SIGNAL};
        sigset_t own;
        event._sigev_un._tid = gettid();
        sigemptyset(&own);
        sigaddset(&own, ALARM_SIGNAL);
        sigaction(ALARM_SIGNAL, &(struct sigaction){.sa_handler = ignore_alarm}, NULL);
        pthread_sigmask(SIG_UNBLOCK, &own, NULL);
        prober->has_alarm = timer_create(CLOCK_MONOTONIC, &event, &prober->alarm) == 0;
    }
    struct itimerspec when = {{0, ALARM_REPEAT_NANOSECONDS}, {time / SECOND, time % SECOND}};
    return prober->has_alarm && timer_settime(prober->alarm, TIMER_ABSTIME, &when, NULL) == 0;
}

// It needs this processor to come to its stop, and can then go on elsewhere while the tick ends.
static void await_local_stop(TtProber *prober, TtFollowedThread *thread) {
    gint64 end = tt_source_now() + LOCAL_STOP_NANOSECONDS;
    gboolean may_block = set_alarm(prober, end);
    thread->interrupted = tt_source_now();
    while (may_block && thread->interrupted && tt_source_now() < end)
        serve(prober, 0);
    set_alarm(prober, 0);
}

static void spin_for_stop(TtProber *prober, TtFollowedThread *thread) {
    thread->interrupted = tt_source_now();
    gboolean spin = !thread->stops_slowly || ++prober->probes % SPIN_RETRY_PROBES == 0;
    gint64 end = thread->interrupted + (spin ? SPIN_NANOSECONDS : 0);
    while (thread->interrupted && (serve(prober, WNOHANG) || tt_source_now() < end))
        continue;
    thread->stops_slowly = thread->interrupted != 0;
}

void tt_prober_probe(TtProber *prober, TtFollowedThread *thread) {
    g_assert(!thread->interrupted);
    gint64 start = tt_source_now();
    // Without a stop at its exit, a first thread would not be reported until all others had ended.
    if (ptrace(PTRACE_SEIZE, thread->tid, NULL, PTRACE_O_TRACEEXIT | PTRACE_O_TRACEEXEC) != 0) {
        const char *cause = g_strerror(errno);
        if (!tt_task_is_traced_here(thread->tid) && thread->refusals++ == 0)
            g_debug("Thread %d cannot be traced: %s", thread->tid, cause);
        return;
    }
    // If it was executing a program, it has taken over the first thread's id by now.
    if (ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL) != 0)
        ptrace(PTRACE_INTERRUPT, thread->process->pid, NULL, NULL);
    prober->pending++;
    thread->refusals = 0;
    if (thread->probe.kind == TT_PROBE_LOCAL) {
        await_local_stop(prober, thread);
    } else {
        spin_for_stop(prober, thread);
        prober->threads->remote_work += tt_source_now() - start;
    }
}

static void await_stops(TtProber *prober, gint64 deadline) {
    if (prober->pending == 0)
        return;
    int flags = set_alarm(prober, deadline) ? 0 : WNOHANG;
    while (prober->pending > 0 && tt_source_now() < deadline)
        serve(prober, flags);
    set_alarm(prober, 0);
    while (prober->pending > 0 && serve(prober, WNOHANG))
        continue;
}

// The move itself preempts a thread as a request to stop would, so the tick cannot follow at once.
gint64 tt_prober_prepare_tick(TtProber *prober, gint64 time, gint64 period) {
    await_stops(prober, time);
    tt_preempter_move(prober->preempter, prober->threads, period);
    return tt_prober_is_preempting(prober) ? MAX(time, tt_source_now() + LOCAL_STOP_NANOSECONDS)
                                           : time;
}

gboolean tt_prober_is_preempting(const TtProber *prober) {
    return tt_preempter_is_bound(prober->preempter);
}

gint64 tt_prober_reap(TtProber *prober) {
    TtRecording *recording = prober->recording;
    struct rusage usage;
    int status;
    if (!prober->launching || tt_thread_list_find_process(prober->threads, recording->pid))
        return 0;
    while (prober->pending > 0 && serve(prober, WNOHANG))
        continue;
    if (g_atomic_int_get(&recording->status) == -1 && tt_child_has_ended(recording->pid) &&
        wait4(recording->pid, &status, WNOHANG, &usage) == recording->pid)
        note_end(prober, status, &usage);
    gint64 cpu_time = prober->reaped_cpu_time;
    prober->reaped_cpu_time = 0;
    return cpu_time;
}

void tt_prober_free(TtProber *prober) {
    await_stops(prober, tt_source_now() + (gint64)CLOSE_SECONDS * SECOND);
    g_atomic_int_set(&prober->recording->backend_reaps, FALSE);
    if (prober->has_alarm)
        timer_delete(prober->alarm);
    tt_debuggers_free(prober->debuggers);
    tt_preempter_free(prober->preempter);
    g_free(prober);
}
