#include "collector/host/sample/probe.h"

#include "collector/host/ptrace/stopped.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    // A stack is copied to the end of its mapping if that is near. If not, it is very deep, or it
    // lies in a heap, as those of coroutines do.
    WHOLE_STACK = 512 << 10,
    PARTIAL_STACK = 32 << 10,
    // A running thread stops within microseconds, sooner than the tracer would wake from a sleep.
    SPIN_MICROSECONDS = 30,
};

// A thread that executes a program may change its id, so this waits for any.
static GPid await_stop(int *status) {
    const int flags = __WALL | __WNOTHREAD;
    for (gint64 end = g_get_monotonic_time() + SPIN_MICROSECONDS; g_get_monotonic_time() < end;) {
        GPid tid = waitpid(-1, status, flags | WNOHANG);
        if (tid != 0)
            return tid;
    }
    return TEMP_FAILURE_RETRY(waitpid(-1, status, flags));
}

static void copy_stack(const TtProbe *probe, TtThreadState *state) {
    guint64 start = state->registers[state->architecture->stack_pointer];
    const TtMapping *stack = tt_mappings_find(probe->mappings, start);
    gsize size = !stack ? WHOLE_STACK : stack->end - start;
    if (size > WHOLE_STACK)
        size = PARTIAL_STACK;
    state->stack = g_malloc(size);
    gssize copied = tt_task_read_memory(probe->tid, start, state->stack, size);
    state->stack_size = MAX(copied, 0);
}

// A thread that needed a new turn in order to stop was not running. If it is in a system call, it
// had been woken there or had given way there, which says nothing of where its time goes.
static TtProbeResult inspect(TtProbe *probe, gboolean by_request) {
    TtStopped stopped = {.was_running = TRUE};
    TtTaskReport now = probe->report;
    guint64 turns = probe->usage.turns;
    if (!tt_stopped_read(&stopped, probe->tid, &probe->state))
        return TT_PROBE_IDLE;
    gboolean doubtful = FALSE;
    if (probe->state.in_kernel) {
        tt_task_report(probe->tid, &now);
        tt_task_usage(probe->tid, &probe->usage);
        stopped.signalled = !by_request || now.has_signals;
        tt_stopped_repair_call(&stopped, &probe->state);
        doubtful = probe->usage.turns != turns;
    }
    if (!by_request)
        return TT_PROBE_IDLE;
    copy_stack(probe, &probe->state);
    return doubtful ? TT_PROBE_DOUBTFUL : TT_PROBE_SAMPLED;
}

TtProbeResult tt_probe_run(TtProbe *probe) {
    if (!tt_task_usage(probe->tid, &probe->usage) || !tt_task_report(probe->tid, &probe->report) ||
        probe->report.state != 'R' || probe->report.pid != probe->pid)
        return TT_PROBE_IDLE;
    // Without a stop at its exit, a first thread would not be reported until all others had ended.
    if (ptrace(PTRACE_SEIZE, probe->tid, NULL, PTRACE_O_TRACEEXIT) != 0)
        return errno == EPERM ? TT_PROBE_REFUSED : TT_PROBE_IDLE;
    ptrace(PTRACE_INTERRUPT, probe->tid, NULL, NULL);
    for (GPid tid; (tid = await_stop(&probe->status)) > 0;) {
        if (!WIFSTOPPED(probe->status))
            return tid == probe->tid ? TT_PROBE_ENDED : TT_PROBE_IDLE;
        int event = probe->status >> 16, signal = WSTOPSIG(probe->status);
        gboolean by_request = event == PTRACE_EVENT_STOP && signal == SIGTRAP;
        TtProbeResult result = tid == probe->tid && event != PTRACE_EVENT_EXIT
                                   ? inspect(probe, by_request)
                                   : TT_PROBE_IDLE;
        // This fails if the thread was killed meanwhile, and then its end has to be awaited.
        if (ptrace(PTRACE_DETACH, tid, NULL, (void *)(guintptr)(event ? 0 : signal)) == 0)
            return result;
        g_clear_pointer(&probe->state.stack, g_free);
    }
    return TT_PROBE_IDLE;
}
