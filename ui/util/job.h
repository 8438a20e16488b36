// Work on another thread, of which only the latest request is answered.
#pragma once

#include <gio/gio.h>

// `run` may touch nothing but its input.
typedef struct {
    gpointer (*run)(gpointer input, GCancellable *cancellable, GError **error);
    // On the main thread, unless the job was cancelled. It owns `result`.
    void (*done)(gpointer owner, gpointer result, const GError *error);
    GDestroyNotify free_input, free_result; // Either may be NULL, and run on the main thread.
} TtJob;

// Cancels the job in `*slot` and starts this one there; `*slot` is NULL again before `done`.
// `owner` holds the slot, and calls tt_job_cancel() before it goes. `ended` may be NULL; it is
// called last, on the main thread, also for a cancelled job.
void tt_job_start(const TtJob *job, gpointer input, gpointer owner, GCancellable **slot,
                  GDestroyNotify ended, gpointer ended_data);

// Starts a job that cannot be cancelled, and that the application outlasts. `done` may be NULL.
void tt_job_start_held(const TtJob *job, gpointer input, gpointer owner);

void tt_job_cancel(GCancellable **slot);
