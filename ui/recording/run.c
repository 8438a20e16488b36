#include "ui/recording/run.h"

#include "collector/host/recording.h"
#include "data/analysis/merge/merge.h"
#include "data/presentation/labels.h"
#include "ui/recording/launch.h"
#include "ui/recording/preparation.h"
#include "ui/recording/refresh-rate.h"

#include <glib/gi18n.h>
#include <sys/ttydefaults.h>
#include <sys/wait.h>

enum { POLL_MS = 100, IDLE_POLL_MS = 250 };

typedef enum {
    TASK_PAUSE = 1 << 0, // Or resume.
    TASK_RESET = 1 << 1,
    TASK_FINISH = 1 << 2,
    TASK_UPDATE = 1 << 3,
    TASK_SNAPSHOT = 1 << 4, // For a tab of its own.
    TASK_TERMINATE = 1 << 5,
    TASK_KILL = 1 << 6,
} Tasks;

struct _TtRun {
    GObject parent;
    TtRunInfo info;
    TtState *state;
    TtRecording *recording;
    TtPreparation *preparation;
    GCancellable *job; // One step at a time, so that the user's requests keep their order.
    guint timer;
    Tasks tasks;
    gboolean watched, has_session;
    gboolean pauses; // What TASK_PAUSE asks for.
    TtRefreshRate pace;
    char *terminal;
    TtSession *sum; // Of the runs before this one, or NULL.
    int first_status;
};

// One visit of a worker to the recording.
typedef struct {
    GVariant *launch;
    char *terminal;
    TtPreparation *preparation;
    TtRecording *recording;
    Tasks tasks;
    gboolean paused;
    gboolean keeps_session; // The last one was taken when recording stopped.
    TtSession *sum; // Of earlier runs, to which this one is added if it ends with `first_status`.
    int first_status;

    TtSession *session;
    gboolean over;
    int status;
    gint64 cost;
} Step;

G_DEFINE_FINAL_TYPE(TtRun, tt_run, G_TYPE_OBJECT)

static void schedule(TtRun *self);
static void start_run(TtRun *self);

static gpointer let_go(gpointer recording, GCancellable *cancellable, GError **error) {
    tt_recording_unref(recording);
    return NULL;
}

// The last reference may have to detach, which blocks and must not be cut short.
static void release(TtRecording *recording) {
    static const TtJob job = {.run = let_go};
    tt_job_start_held(&job, recording, NULL);
}

static void free_step(gpointer data) {
    g_autofree Step *step = data;
    g_clear_pointer(&step->launch, g_variant_unref);
    g_clear_pointer(&step->session, tt_session_unref);
    g_clear_pointer(&step->sum, tt_session_unref);
    g_clear_object(&step->preparation);
    g_free(step->terminal);
    if (step->recording)
        release(step->recording);
}

// The application outlasts a step, so that an attached program is always left as it was.
static void run_step(TtRun *self, const TtJob *job, const Step *step) {
    GApplication *application = g_application_get_default();
    g_application_hold(application);
    tt_job_start(job, g_memdup2(step, sizeof *step), self, &self->job,
                 (GDestroyNotify)g_application_release, application);
}

// A run that ends differently did other work, and would spoil the spread between the runs.
static TtSession *add_to_sum(const Step *step, GError **error) {
    if (!step->over || step->status != step->first_status || step->tasks & TASK_FINISH)
        return NULL;
    g_autoptr(TtSession) session = tt_recording_snapshot(step->recording);
    g_autoptr(TtMerger) merger = tt_merger_new();
    return tt_merger_add(merger, step->sum, error) && tt_merger_add(merger, session, error)
               ? tt_merger_take(merger)
               : NULL;
}

static gpointer visit(gpointer input, GCancellable *cancellable, GError **error) {
    Step *step = input;
    if (step->tasks & TASK_PAUSE)
        tt_recording_set_paused(step->recording, step->paused);
    if (step->tasks & TASK_RESET)
        tt_recording_reset(step->recording);
    if (step->tasks & (TASK_TERMINATE | TASK_KILL))
        tt_recording_signal(step->recording, step->tasks & TASK_KILL ? SIGKILL : SIGTERM);
    if (step->tasks & TASK_FINISH)
        tt_recording_finish(step->recording, error);
    step->paused = tt_recording_get_paused(step->recording);
    step->over = tt_recording_wait(step->recording, 0);
    step->status = tt_recording_get_status(step->recording);
    if (!step->keeps_session && (step->over || step->tasks)) {
        gint64 start = g_get_monotonic_time();
        step->session =
            step->sum ? add_to_sum(step, error) : tt_recording_snapshot(step->recording);
        if (step->session)
            tt_labels_of(step->session);
        step->cost = g_get_monotonic_time() - start;
    }
    return step;
}

// `session` is what the tab now shows, or NULL if the run that has just ended was left out of it.
static void continue_series(TtRun *self, const TtSession *session) {
    TtRunInfo *info = &self->info;
    if (!session && self->sum)
        tt_state_toast(
            self->state,
            _("Run %u was interrupted or ended differently from the first, and is left out"),
            info->run);
    if (!session || info->run == info->runs || info->stopped || info->status < 0 ||
        !WIFEXITED(info->status) || !sigisemptyset(&info->signals))
        return;
    g_clear_pointer(&self->sum, tt_session_unref);
    self->sum = tt_session_ref(session);
    self->first_status = info->status;
    start_run(self);
}

static void visited(gpointer owner, gpointer result, const GError *error) {
    TtRun *self = owner;
    Step *step = result;
    self->recording = g_steal_pointer(&step->recording);
    gboolean changed =
        step->session || step->status != self->info.status || step->paused != self->info.paused;
    self->info.paused = step->paused;
    self->info.status = step->status;
    if (error)
        tt_state_toast(self->state, "%s", error->message);
    gboolean ends = step->over && self->info.phase != TT_RUN_ENDED;
    if (step->over) {
        self->info.phase = TT_RUN_ENDED;
        self->info.runs_on = !self->info.attached && step->status < 0;
        if (!self->info.runs_on) // Until then it is needed to signal the program and to reap it.
            release(g_steal_pointer(&self->recording));
    }
    tt_state_set_recording(self->state, !step->over);
    if (step->session) {
        tt_refresh_rate_note_update(&self->pace, step->session, step->cost);
        self->info.idle = self->pace.idle;
        tt_state_set_session(self->state, step->session, self->has_session);
        self->has_session = TRUE;
    }
    if (ends)
        continue_series(self, step->session);
    if (changed || ends)
        g_signal_emit_by_name(self, "changed");
    if (step->tasks & TASK_SNAPSHOT && step->session)
        g_signal_emit_by_name(self, "snapshot", step->session);
    schedule(self);
}

static gboolean is_update_due(TtRun *self) {
    if (!self->has_session)
        return tt_refresh_rate_is_due(&self->pace, NULL);
    return self->watched && !self->sum && !self->info.runs_on && !tt_state_get_busy(self->state) &&
           tt_refresh_rate_is_due(&self->pace, tt_state_get_whole(self->state));
}

// The step holds the recording while it is under way, so it lets go of it if the tab has gone.
static gboolean take_step(gpointer data) {
    static const TtJob job = {visit, visited, free_step, NULL};
    TtRun *self = data;
    self->timer = 0;
    Step step = {.recording = g_steal_pointer(&self->recording),
                 .tasks = self->tasks | (is_update_due(self) ? TASK_UPDATE : 0),
                 .paused = self->pauses,
                 .keeps_session = self->info.runs_on,
                 .sum = self->sum ? tt_session_ref(self->sum) : NULL,
                 .first_status = self->first_status};
    self->tasks = 0;
    run_step(self, &job, &step);
    return G_SOURCE_REMOVE;
}

static void schedule(TtRun *self) {
    g_clear_handle_id(&self->timer, g_source_remove);
    guint pause = self->pace.idle || self->info.runs_on ? IDLE_POLL_MS : POLL_MS;
    if (self->recording)
        self->timer = g_timeout_add(self->tasks ? 0 : pause, take_step, self);
}

static void request(TtRun *self, Tasks tasks) {
    if (self->info.phase != TT_RUN_RECORDING && !self->info.runs_on)
        return;
    self->tasks |= tasks;
    schedule(self);
    g_signal_emit_by_name(self, "changed");
}

static gpointer start(gpointer input, GCancellable *cancellable, GError **error) {
    Step *step = input;
    g_auto(TtLaunchPlan) plan = {0};
    if (!tt_launch_plan(step->launch, &plan, error))
        return step;
    plan.command.terminal = step->terminal;
    tt_preparation_follow(step->preparation, &plan.options);
    step->paused = plan.options.start_paused;
    step->recording = plan.pid ? tt_recording_attach(plan.pid, &plan.options, error)
                               : tt_recording_launch(&plan.command, &plan.options, error);
    return step;
}

static void started(gpointer owner, gpointer result, const GError *error) {
    TtRun *self = owner;
    Step *step = result;
    self->recording = g_steal_pointer(&step->recording);
    self->info.phase = self->recording ? TT_RUN_RECORDING : TT_RUN_FAILED;
    self->info.paused = step->paused;
    if (self->recording) {
        self->info.pid = tt_recording_get_pid(self->recording);
    } else if (self->sum) { // The earlier runs stay on show.
        self->info.phase = TT_RUN_ENDED;
        self->info.status = self->first_status;
        tt_state_toast(self->state, "%s", error->message);
    } else {
        self->info.failure = g_strdup(error->message);
    }
    tt_refresh_rate_init(&self->pace, self->info.pid);
    schedule(self);
    g_signal_emit_by_name(self, "changed");
}

static void start_run(TtRun *self) {
    static const TtJob job = {start, started, free_step, NULL};
    self->info.run++;
    self->info.phase = TT_RUN_STARTING;
    self->info.status = -1;
    Step step = {.launch = g_variant_ref(self->info.launch),
                 .terminal = g_strdup(self->terminal),
                 .preparation = g_object_ref(self->preparation)};
    run_step(self, &job, &step);
}

static void on_preparation_changed(TtRun *self, TtPreparation *preparation) {
    self->info.preparing = tt_preparation_get_text(preparation);
    self->info.prepared = tt_preparation_get_part(preparation);
    g_signal_emit_by_name(self, "changed");
}

TtRun *tt_run_new(TtState *state, GVariant *launch, const char *terminal) {
    TtRun *self = g_object_new(TT_TYPE_RUN, NULL);
    guint pid;
    self->state = g_object_ref(state);
    self->info.launch = g_variant_ref(launch);
    self->info.attached = g_variant_lookup(launch, "pid", "u", &pid);
    self->info.runs = tt_launch_runs(launch);
    self->terminal = g_strdup(terminal);
    self->preparation = g_object_new(TT_TYPE_PREPARATION, NULL);
    g_signal_connect_object(self->preparation, "changed", G_CALLBACK(on_preparation_changed), self,
                            G_CONNECT_SWAPPED);
    start_run(self);
    return self;
}

const TtRunInfo *tt_run_get_info(TtRun *self) {
    return &self->info;
}

void tt_run_set_watched(TtRun *self, gboolean watched) {
    self->watched = watched;
}

void tt_run_note_input(TtRun *self, const char *bytes, guint size) {
    tt_refresh_rate_wake(&self->pace);
    if (memchr(bytes, CINTR, size))
        sigaddset(&self->info.signals, SIGINT);
    if (memchr(bytes, CQUIT, size))
        sigaddset(&self->info.signals, SIGQUIT);
}

void tt_run_set_paused(TtRun *self, gboolean paused) {
    self->pauses = paused;
    request(self, TASK_PAUSE);
}

void tt_run_reset(TtRun *self) {
    request(self, TASK_RESET);
}

void tt_run_snapshot(TtRun *self) {
    request(self, TASK_SNAPSHOT);
}

void tt_run_stop(TtRun *self) {
    self->info.stopped = TRUE;
    request(self, TASK_FINISH);
}

void tt_run_end_program(TtRun *self) {
    gboolean kills = sigismember(&self->info.signals, SIGTERM);
    sigaddset(&self->info.signals, kills ? SIGKILL : SIGTERM);
    request(self, kills ? TASK_KILL : TASK_TERMINATE);
}

static void dispose(GObject *object) {
    TtRun *self = TT_RUN(object);
    tt_job_cancel(&self->job);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_clear_pointer(&self->recording, release);
    g_clear_pointer(&self->info.launch, g_variant_unref);
    g_clear_pointer(&self->info.failure, g_free);
    g_clear_pointer(&self->terminal, g_free);
    g_clear_pointer(&self->sum, tt_session_unref);
    self->info.preparing = NULL;
    g_clear_object(&self->preparation);
    g_clear_object(&self->state);
    G_OBJECT_CLASS(tt_run_parent_class)->dispose(object);
}

static void tt_run_class_init(TtRunClass *class) {
    G_OBJECT_CLASS(class)->dispose = dispose;
    g_signal_new("changed", TT_TYPE_RUN, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
    g_signal_new("snapshot", TT_TYPE_RUN, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                 G_TYPE_POINTER);
}

static void tt_run_init(TtRun *self) {
    self->info.status = -1;
    sigemptyset(&self->info.signals);
}
