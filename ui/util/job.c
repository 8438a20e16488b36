#include "ui/util/job.h"

typedef struct {
    const TtJob *job;
    gpointer input, owner, result;
    GError *error;
    GCancellable **slot;
    GDestroyNotify ended;
    gpointer ended_data;
} Run;

static void work(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
    Run *run = data;
    run->result = run->job->run(run->input, cancellable, &run->error);
    g_task_return_boolean(task, TRUE);
}

static void finish(GObject *source, GAsyncResult *task, gpointer data) {
    g_autofree Run *run = data;
    if (!g_cancellable_is_cancelled(g_task_get_cancellable(G_TASK(task)))) {
        g_clear_object(run->slot);
        if (run->job->done)
            run->job->done(run->owner, run->result, run->error);
    } else if (run->result && run->job->free_result) {
        run->job->free_result(run->result);
    }
    if (run->input && run->job->free_input)
        run->job->free_input(run->input);
    g_clear_error(&run->error);
    if (run->ended)
        run->ended(run->ended_data);
}

void tt_job_start(const TtJob *job, gpointer input, gpointer owner, GCancellable **slot,
                  GDestroyNotify ended, gpointer ended_data) {
    tt_job_cancel(slot);
    *slot = g_cancellable_new();
    Run *run = g_new(Run, 1);
    *run = (Run){job, input, owner, .slot = slot, .ended = ended, .ended_data = ended_data};
    g_autoptr(GTask) task = g_task_new(NULL, *slot, finish, run);
    g_task_set_task_data(task, run, NULL);
    g_task_run_in_thread(task, work);
}

static void end_held(gpointer slot) {
    g_free(slot);
    g_application_release(g_application_get_default());
}

void tt_job_start_held(const TtJob *job, gpointer input, gpointer owner) {
    GCancellable **slot = g_new0(GCancellable *, 1);
    g_application_hold(g_application_get_default());
    tt_job_start(job, input, owner, slot, end_held, slot);
}

void tt_job_cancel(GCancellable **slot) {
    g_cancellable_cancel(*slot);
    g_clear_object(slot);
}
