#include "collector/host/instrument/exec-tracer.h"

#include "collector/host/instrument/freestanding.h"
#include "collector/host/process/task.h"
#include "collector/host/ptrace/remote-call.h"
#include "collector/protocol/freestanding.h"
#include "data/util/error.h"

#include <glib/gi18n.h>
#include <sys/prctl.h>
#include <unistd.h>

struct TtExecTracer {
    int segment;
    TtExecFailure on_failure;
    gpointer data;

    GMutex lock; // Guards the rest.
    GCond changed;
    TtElf *runtime;     // NULL until it is needed.
    GHashTable *traced; // The threads that have yet to call exec.
    guint working;      // Ticktree's own threads.
};

typedef enum { SEIZING, SEIZED, REFUSED } Outcome;

typedef struct {
    TtExecTracer *tracer;
    GPid tid;
    char *name;
    // Until it is seized, or cannot be.
    GError **error;
    Outcome *outcome;
} Tracee;

TtExecTracer *tt_exec_tracer_new(int segment, TtExecFailure on_failure, gpointer data) {
    TtExecTracer *tracer = g_new0(TtExecTracer, 1);
    *tracer = (TtExecTracer){segment, on_failure, data, .traced = g_hash_table_new(NULL, NULL)};
    g_mutex_init(&tracer->lock);
    g_cond_init(&tracer->changed);
    return tracer;
}

void tt_exec_tracer_free(TtExecTracer *tracer) {
    g_mutex_lock(&tracer->lock);
    while (tracer->working > 0)
        g_cond_wait(&tracer->changed, &tracer->lock);
    g_mutex_unlock(&tracer->lock);
    g_clear_pointer(&tracer->runtime, tt_elf_unref);
    g_hash_table_unref(tracer->traced);
    g_cond_clear(&tracer->changed);
    g_mutex_clear(&tracer->lock);
    g_free(tracer);
}

// The thread makes the call by itself once it is let go, and then begins the program.
static gboolean enter(const TtExecTracer *tracer, TtThreadStopper *stopper, GError **error) {
    guint64 bias = tt_freestanding_place(tracer->runtime, stopper, error);
    TtStoppedThread *thread = tt_stopper_thread(stopper, 0);
    TtRemoteCall call = {
        tt_freestanding_symbol(tracer->runtime, bias, TT_FREESTANDING_START_SYMBOL),
        {tracer->segment},
        tt_remote_call_free_stack(thread),
        0,
    };
    return bias && tt_remote_call_give(stopper, thread, &call);
}

static void follow(const Tracee *tracee) {
    TtExecTracer *tracer = tracee->tracer;
    GPid pid = tt_stopper_await_exec();
    g_mutex_lock(&tracer->lock);
    g_hash_table_remove(tracer->traced, GINT_TO_POINTER(tracee->tid));
    g_mutex_unlock(&tracer->lock);
    if (pid <= 0) {
        tt_stopper_release(tracee->tid);
        return;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(TtThreadStopper) stopper = tt_stopper_new_after_exec(pid);
    gboolean failed =
        stopper && !enter(tracer, stopper, &error) && error && !tt_stopper_thread(stopper, 0)->lost;
    if (failed)
        tracer->on_failure(tracee->name, error->message, tracer->data);
}

// Its end lets go of whatever it still traces.
static gpointer trace(gpointer data) {
    g_autofree Tracee *tracee = data;
    TtExecTracer *tracer = tracee->tracer;
    prctl(PR_SET_TIMERSLACK, 1000UL); // Its naps are short, and the program waits for them.
    gboolean seized = tt_stopper_seize_for_exec(tracee->tid, tracee->error);
    g_mutex_lock(&tracer->lock);
    if (seized)
        g_hash_table_add(tracer->traced, GINT_TO_POINTER(tracee->tid));
    *tracee->outcome = seized ? SEIZED : REFUSED;
    g_cond_broadcast(&tracer->changed);
    g_mutex_unlock(&tracer->lock);
    if (seized)
        follow(tracee);
    g_free(tracee->name);
    g_mutex_lock(&tracer->lock);
    tracer->working--;
    g_cond_broadcast(&tracer->changed);
    g_mutex_unlock(&tracer->lock);
    return NULL;
}

gboolean tt_exec_tracer_follow(TtExecTracer *tracer, GPid tid, const char *name, GError **error) {
    TtTaskReport own, task;
    if (tt_task_report(getpid(), &own) && tt_task_report(tid, &task) &&
        task.filters > own.filters) {
        g_set_error_literal(
            error, TT_ERROR, TT_ERROR_REFUSED,
            _("It inherits a seccomp filter, which may forbid Ticktree’s runtime to "
              "start."));
        return FALSE;
    }
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tracer->lock);
    if (g_hash_table_contains(tracer->traced, GINT_TO_POINTER(tid)))
        return TRUE;
    if (!tracer->runtime && !(tracer->runtime = tt_freestanding_open(error)))
        return FALSE;
    Outcome outcome = SEIZING;
    Tracee tracee = {tracer, tid, g_strdup(name), error, &outcome};
    tracer->working++;
    g_thread_unref(g_thread_new("tracer", trace, g_memdup2(&tracee, sizeof tracee)));
    while (outcome == SEIZING)
        g_cond_wait(&tracer->changed, &tracer->lock);
    return outcome == SEIZED;
}
