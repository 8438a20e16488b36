#include "collector/host/attach/attach.h"

#include "collector/host/attach/inject.h"
#include "collector/host/attach/ipc-namespace.h"
#include "collector/host/attach/preflight.h"
#include "collector/host/attach/stop-the-world.h"
#include "collector/host/instrument/freestanding.h"
#include "collector/host/patch/coverage.h"
#include "collector/host/process/task.h"
#include "data/util/error.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/prctl.h>

// In microseconds.
enum {
    PATIENCE = 5 * G_USEC_PER_SEC,
    UTMOST_PATIENCE = 60 * G_USEC_PER_SEC,
    PATIENCE_FOR_CHILDREN = 500000,
    LOOK_EVERY = 20000,
    LONGEST_PAUSE = 5000,
};

// Finding a good moment is a matter of chance, and a busy machine allows few tries a second.
enum { FEWEST_TRIES = 1000 };

typedef struct {
    TtInstrument instrument;
    TtBackend backend; // The instrument's, with its own ways to end.
    TtTarget *target;
    gint64 next_look;
    TtIpcNamespace ipc;
} Attached;

typedef struct Attempt {
    TtTarget *target;
    gint64 segment; // The one to leave.
    gboolean restored;
    TtOutcome (*try)(struct Attempt *attempt);
    GError *error;
} Attempt;

static TtOutcome try_injecting(Attempt *attempt) {
    return tt_inject(attempt->target, &attempt->error);
}

static TtOutcome try_patching(Attempt *attempt) {
    return tt_stop_the_world_to_attach(attempt->target, &attempt->error);
}

static TtOutcome try_detaching(Attempt *attempt) {
    return tt_stop_the_world_to_detach(attempt->target, attempt->segment, &attempt->restored,
                                       &attempt->error);
}

static gpointer trace(gpointer data) {
    prctl(PR_SET_TIMERSLACK, 1000UL); // Its naps are short, and the process waits for them.
    return GINT_TO_POINTER(((Attempt *)data)->try(data));
}

// Each try has a thread of its own, whose end lets go of whatever it still traces.
static TtOutcome persist(Attempt *attempt, GError **error) {
    tt_target_prepare(attempt->target);
    gint64 start = g_get_monotonic_time();
    for (guint tries = 1;; tries++) {
        gint64 before = g_get_monotonic_time();
        TtOutcome outcome = GPOINTER_TO_INT(g_thread_join(g_thread_new("tracer", trace, attempt)));
        gint64 spent = g_get_monotonic_time() - start;
        if (attempt->error)
            g_propagate_error(error, g_steal_pointer(&attempt->error));
        if (outcome != TT_OUTCOME_AGAIN ||
            spent > (tries < FEWEST_TRIES ? UTMOST_PATIENCE : PATIENCE))
            return outcome;
        // The process has to get on meanwhile, and not in step with the tries.
        g_usleep(MIN(start + spent - before, LONGEST_PAUSE) + g_random_int_range(100, 1000));
    }
}

static const char *never_paused(void) {
    return _("It never paused from loading libraries. Try again when it has settled.");
}

// If a thread never comes out of the runtime, the shared memory stays mapped, but does no harm.
static gboolean detach(TtTarget *target, gint64 segment, GError **error) {
    Attempt attempt = {target, segment, .try = try_detaching};
    g_autoptr(GError) failure = NULL;
    TtOutcome outcome = persist(&attempt, &failure);
    if (outcome == TT_OUTCOME_DONE || attempt.restored ||
        g_error_matches(failure, TT_ERROR, TT_ERROR_NOT_FOUND))
        return TRUE;
    g_set_error_literal(error, TT_ERROR, TT_ERROR_FAILED,
                        failure ? failure->message : never_paused());
    return FALSE;
}

static gboolean is_stopped(GPid pid) {
    TtTaskReport report;
    return tt_task_report(pid, &report) && report.state == 'T';
}

static gboolean inject(TtTarget *target, GError **error) {
    Attempt attempt = {target, .try = try_injecting};
    TtOutcome outcome = persist(&attempt, error);
    if (outcome == TT_OUTCOME_STALE)
        outcome = detach(target, target->attachment.segment, error) ? persist(&attempt, error)
                                                                    : TT_OUTCOME_FAILED;
    if (outcome == TT_OUTCOME_TAKEN)
        g_set_error(error, TT_ERROR, TT_ERROR_REFUSED,
                    _("Another Ticktree is attached to it, or has started it. Detach that one, or "
                      "start the program by itself."));
    else if (outcome == TT_OUTCOME_AGAIN && is_stopped(target->pid))
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED,
                    _("It is stopped at a point where Ticktree’s runtime cannot be loaded safely. "
                      "Let it go on, as with “kill -CONT %d”, and attach again."),
                    target->pid);
    else if (outcome == TT_OUTCOME_AGAIN || outcome == TT_OUTCOME_STALE)
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED,
                    _("None of its threads came to a point where Ticktree’s runtime can be loaded "
                      "safely, outside the allocator and the loader. Try again, or start it with "
                      "“ticktree record”."));
    return outcome == TT_OUTCOME_DONE;
}

static gboolean patch(TtTarget *target, GError **error) {
    TtOutcome outcome = persist(&(Attempt){target, .try = try_patching}, error);
    if (outcome == TT_OUTCOME_AGAIN)
        g_set_error_literal(error, TT_ERROR, TT_ERROR_FAILED, never_paused());
    return outcome == TT_OUTCOME_DONE;
}

// The program images that have joined and not ended: the process's own, and forked children's.
static GPtrArray *list_images(TtInstrument *instrument) {
    GPtrArray *images = g_ptr_array_new_with_free_func((GDestroyNotify)tt_image_unref);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&instrument->lock);
    for (guint i = 0; i < instrument->reader.images->len; i++) {
        TtImage *image = instrument->reader.images->pdata[i];
        const TtSharedProcess *process = tt_image_process(&instrument->segment, image);
        if (image->pid > 0 && !__atomic_load_n(&image->ended, __ATOMIC_ACQUIRE) && process &&
            !process->ended)
            g_ptr_array_add(images, tt_image_ref(image));
    }
    return images;
}

// The runtime does not stand in for exec here, so only its absence tells of one.
static void notice_exec(TtInstrument *instrument, const TtImage *image) {
    guint64 magic = 0;
    gssize size = tt_task_read_memory(image->pid, image->base, &magic, sizeof magic);
    if (magic == TT_LAYOUT_MAGIC || (size < 0 && errno != EFAULT))
        return;
    tt_image_process(&instrument->segment, image)->ended = tt_segment_now(&instrument->segment);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&instrument->lock);
    tt_instrument_warn(instrument, _("The process or a child of it started another program, whose "
                                     "calls were not counted. Attach to that by itself."));
}

static void look_for_execs(Attached *self) {
    g_autoptr(GPtrArray) images = list_images(&self->instrument);
    for (guint i = 0; i < images->len; i++)
        notice_exec(&self->instrument, images->pdata[i]);
    self->next_look = g_get_monotonic_time() + LOOK_EVERY;
}

static gboolean is_running(TtRecording *recording) {
    Attached *self = (Attached *)recording;
    if (g_get_monotonic_time() >= self->next_look)
        look_for_execs(self);
    tt_ipc_namespace_enter(&self->ipc);
    guint users = tt_segment_users(&self->instrument.segment);
    tt_ipc_namespace_leave(&self->ipc);
    return users > 0;
}

static gboolean detach_image(Attached *self, const TtImage *image, GError **error) {
    g_autoptr(TtTarget) child = NULL;
    if (image->pid != self->target->pid) {
        child = tt_target_new(&self->instrument, image->pid, self->target->freestanding);
        child->freestanding_at = self->target->freestanding_at;
        child->attachment_at = self->target->attachment_at;
    }
    if (detach(child ? child : self->target, self->instrument.segment.id, error))
        return TRUE;
    g_prefix_error(error,
                   _("Process %d runs on, but slower, until you attach to it and detach again. "),
                   image->pid);
    return FALSE;
}

// A child that was forked a moment ago has the shared memory before the host has heard of it.
static gboolean detach_all(Attached *self, GError **error) {
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    gboolean detached = TRUE;
    for (gint64 deadline = 0;; g_usleep(200)) {
        g_autoptr(GPtrArray) images = list_images(&self->instrument);
        for (guint i = 0; i < images->len; i++) {
            const TtImage *image = images->pdata[i];
            if (!g_hash_table_add(tried, GUINT_TO_POINTER(image->serial)))
                continue;
            detached &= detach_image(self, image, detached ? error : NULL);
            deadline = g_get_monotonic_time() + PATIENCE_FOR_CHILDREN;
        }
        if (tt_segment_users(&self->instrument.segment) == 0 || g_get_monotonic_time() > deadline)
            return detached;
    }
}

static gboolean finish(TtRecording *recording, GError **error) {
    Attached *self = (Attached *)recording;
    gboolean detached = TRUE;
    tt_ipc_namespace_enter(&self->ipc);
    if (self->target) {
        look_for_execs(self);
        // The time that detaching takes is not the program's.
        tt_instrument_backend.set_paused(recording, TRUE);
        self->instrument.stopped = tt_segment_now(&self->instrument.segment);
        tt_instrument_stop_sampling(&self->instrument);
        detached = detach_all(self, error);
    }
    g_clear_pointer(&self->target, tt_target_free);
    detached &= tt_instrument_backend.finish(recording, NULL);
    tt_ipc_namespace_leave(&self->ipc);
    tt_ipc_namespace_clear(&self->ipc);
    return detached;
}

static gboolean has_work(const TtTarget *target, GError **error) {
    for (guint i = 0; i < target->modules->len; i++) {
        const TtTargetModule *module = target->modules->pdata[i];
        if (module->has_hooks || target->instrument->base.options.method != TT_METHOD_HOOKS)
            return TRUE;
    }
    g_set_error(error, TT_ERROR, TT_ERROR_UNSUPPORTED,
                _("None of it was built with -finstrument-functions. Use --method auto."));
    return FALSE;
}

// Only in a launched program does the runtime get to append its counts.
static void warn_of_gmon(const TtTarget *target) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&target->instrument->lock);
    for (guint i = 0; i < target->modules->len; i++) {
        const TtTargetModule *module = target->modules->pdata[i];
        if (module->plan && !module->has_hooks && tt_module_calls_mcount(module->elf))
            tt_instrument_warn(target->instrument,
                               _("The gmon.out of this -pg program will lack the calls that it "
                                 "makes while Ticktree is attached."));
    }
}

static TtRecording *attach(GPid pid, uid_t user, const TtRecordOptions *options,
                           TtElf *freestanding, GError **error) {
    TtRecordOptions chosen = *options;
    chosen.attached = TRUE;
    Attached *self = (Attached *)tt_instrument_new(sizeof *self, &chosen, user, error);
    if (!self)
        return NULL;
    g_autoptr(TtRecording) recording = &self->instrument.base;
    self->backend = tt_instrument_backend;
    self->backend.is_running = is_running;
    self->backend.finish = finish;
    recording->backend = &self->backend;
    recording->pid = pid;
    recording->title = tt_task_command(pid);
    self->target = tt_target_new(&self->instrument, pid, freestanding);
    tt_target_prepare(self->target);
    if (!has_work(self->target, error) || !inject(self->target, error) ||
        !patch(self->target, error))
        return NULL;
    warn_of_gmon(self->target);
    tt_instrument_start_sampling(&self->instrument);
    return g_steal_pointer(&recording);
}

// The threads that a recording starts stay in the namespace that they were started in.
TtRecording *tt_attach(GPid pid, uid_t user, const TtRecordOptions *options, GError **error) {
    gboolean is_freestanding = FALSE;
    if (!tt_preflight_check(pid, options, &is_freestanding, error))
        return NULL;
    g_autoptr(TtElf) freestanding = is_freestanding ? tt_freestanding_open(error) : NULL;
    TtIpcNamespace ipc;
    if ((is_freestanding && !freestanding) || !tt_ipc_namespace_init(&ipc, pid, error))
        return NULL;
    tt_ipc_namespace_enter(&ipc);
    Attached *self = (Attached *)attach(pid, user, options, freestanding, error);
    tt_ipc_namespace_leave(&ipc);
    if (self)
        self->ipc = ipc;
    else
        tt_ipc_namespace_clear(&ipc);
    return (TtRecording *)self;
}
