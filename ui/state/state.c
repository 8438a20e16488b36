#include "ui/state/state.h"

#include "data/analysis/filter/apply.h"
#include "data/model/events.h"
#include "data/model/search.h"
#include "data/model/timeline.h"
#include "data/presentation/labels.h"
#include "ui/state/history.h"

#include <glib/gi18n.h>

struct _TtState {
    GObject parent;
    TtSession *whole, *session, *whole_baseline, *baseline;
    TtSession *absolute; // `session`, but for what its percentages are of.
    gboolean relative;
    TtInterval baseline_range;
    TtFilter *filter;
    char *event; // NULL until one is chosen.
    TtInlining inlining;
    gboolean recording;
    GCancellable *filter_job, *baseline_job;
    gboolean new_subject; // The next session to be shown is no mere newer snapshot.
    TtHistory *history;
    TtId selection;
    char *search;
    GStrv input_paths;
    char *source_file;
    guint source_line;
    GHashTable *derived; // From a TtDerivation to its Derived.
    guint jobs;
};

typedef struct {
    TtState *state;
    const TtDerivation *derivation;
    GCancellable *job;
    gpointer value;
} Derived;

// A derivation on its way to a worker and back.
typedef struct {
    const TtDerivation *derivation;
    TtSession *session;
    gpointer value;
} Making;

typedef struct {
    TtSession *whole;
    TtFilter *filter;
    TtEventId event;
    TtInlining inlining;
} Filtering;

enum { PROP_BUSY = 1 };
enum { LARGE_SESSION = 500 * 1000, LET_GO_MS = 1000 };

G_DEFINE_FINAL_TYPE(TtState, tt_state, G_TYPE_OBJECT)

static void emit(TtState *self, TtChanges changes) {
    g_signal_emit_by_name(self, "changed", changes);
}

static void let_go(GTask *task, gpointer source, gpointer session, GCancellable *cancellable) {
    tt_session_unref(session);
}

static gboolean let_go_on_worker(gpointer session) {
    g_autoptr(GTask) task = g_task_new(NULL, NULL, NULL, NULL);
    g_task_set_task_data(task, session, NULL);
    g_task_run_in_thread(task, let_go);
    return G_SOURCE_REMOVE;
}

static gboolean is_large(const TtSession *session) {
    return (gsize)session->functions->len + session->edges->len + session->nodes->len >
           LARGE_SESSION;
}

// Freeing a large session would hold up the window, so this reference outlasts those of the views.
static void replace_session(TtSession **slot, const TtSession *session) {
    TtSession *old = *slot;
    *slot = session ? tt_session_ref(session) : NULL;
    if (old && is_large(old))
        g_timeout_add(LET_GO_MS, let_go_on_worker, old);
    else if (old)
        tt_session_unref(old);
}

TtState *tt_state_new(void) {
    return g_object_new(TT_TYPE_STATE, NULL);
}

const TtSession *tt_state_get_session(TtState *self) {
    return self->session;
}

const TtSession *tt_state_get_whole(TtState *self) {
    return self->whole;
}

const TtSession *tt_state_get_absolute(TtState *self) {
    return self->absolute;
}

// A profile that holds only self times has no other.
static gint64 reference_of(TtState *self) {
    if (!self->relative || !self->absolute || self->selection == TT_NO_ID)
        return 0;
    const TtFunction *function = tt_session_function(self->absolute, self->selection);
    return MAX(MAX(function->tree, function->func), 0);
}

static void relate_session(TtState *self) {
    gint64 reference = reference_of(self);
    g_autoptr(TtSession) session = reference ? tt_session_new_relative(self->absolute, reference)
                                             : tt_session_ref(self->absolute);
    g_hash_table_remove_all(self->derived);
    replace_session(&self->session, session);
}

static TtChanges follow_reference(TtState *self) {
    if (!self->session || reference_of(self) == self->session->reference)
        return 0;
    relate_session(self);
    return TT_CHANGE_SESSION;
}

void tt_state_set_relative(TtState *self, gboolean relative) {
    self->relative = relative;
    emit(self, follow_reference(self));
}

static void show_session(TtState *self, const TtSession *session) {
    gboolean had_selection = self->selection != TT_NO_ID;
    replace_session(&self->absolute, session);
    self->selection = tt_history_find(self->history, session);
    relate_session(self);
    TtChanges changes = TT_CHANGE_SESSION | (self->new_subject ? TT_CHANGE_SUBJECT : 0);
    self->new_subject = FALSE;
    if (had_selection != (self->selection != TT_NO_ID))
        changes |= TT_CHANGE_SELECTION;
    emit(self, changes);
}

static void free_filter(gpointer data) {
    g_autofree Filtering *input = data;
    tt_session_unref(input->whole);
    tt_filter_free(input->filter);
}

static gpointer apply_filter(gpointer data, GCancellable *cancellable, GError **error) {
    Filtering *input = data;
    g_autoptr(TtSession) rows = tt_inlining_apply(input->whole, input->inlining);
    g_autoptr(TtSession) filtered = tt_filter_apply(rows, input->filter, cancellable, error);
    if (filtered)
        tt_labels_of(filtered);
    return filtered ? tt_event_select(filtered, input->event) : NULL;
}

static void filtered(gpointer owner, gpointer result, const GError *error) {
    g_autoptr(TtSession) session = result;
    if (!error) {
        show_session(owner, session);
        return;
    }
    tt_state_toast(owner, "%s", error->message);
    tt_state_set_filter(owner, tt_filter_new());
}

static void baseline_filtered(gpointer owner, gpointer result, const GError *error) {
    g_autoptr(TtSession) baseline = result;
    replace_session(&TT_STATE(owner)->baseline, baseline);
    emit(owner, TT_CHANGE_BASELINE);
}

static void start_filter(TtState *self, const TtJob *job, const TtSession *whole,
                         const TtFilter *filter, GCancellable **slot) {
    TtEventId event = whole ? tt_event_choose(&whole->info, self->event, TRUE) : TT_EVENT_ELAPSED;
    // A tab that has a whole session always has one to show.
    TtInlining inlining = whole ? tt_state_get_inlining(self) : TT_INLINING_AS_IS;
    gboolean is_quick =
        whole && !tt_inlining_is_known(whole) && (event == whole->info.event || !is_large(whole));
    if (!whole || (tt_filter_is_empty(filter) && (is_quick || !self->session))) {
        tt_job_cancel(slot);
        g_autoptr(TtSession) rows = whole ? tt_inlining_apply(whole, inlining) : NULL;
        job->done(self, whole ? tt_event_select(rows, event) : NULL, NULL);
        return;
    }
    Filtering input = {tt_session_ref(whole), tt_filter_copy(filter), event, inlining};
    input.filter->lenient = TRUE;
    tt_state_run(self, job, g_memdup2(&input, sizeof input), self, slot);
}

static void filter_session(TtState *self) {
    static const TtJob job = {apply_filter, filtered, free_filter,
                              (GDestroyNotify)tt_session_unref};
    start_filter(self, &job, self->whole, self->filter, &self->filter_job);
}

static void filter_baseline(TtState *self) {
    static const TtJob job = {apply_filter, baseline_filtered, free_filter,
                              (GDestroyNotify)tt_session_unref};
    g_autoptr(TtFilter) filter = tt_filter_copy(self->filter);
    if (tt_interval_length(self->baseline_range) > 0)
        filter->range = self->baseline_range;
    if (self->whole_baseline && tt_filter_has_range(filter) &&
        !tt_time_range_check(self->whole_baseline, filter->range, NULL))
        tt_state_toast(self, "%s",
                       _("The baseline has no such range of time, so all of it is compared."));
    start_filter(self, &job, self->whole_baseline, filter, &self->baseline_job);
}

void tt_state_set_session(TtState *self, const TtSession *whole, gboolean live) {
    replace_session(&self->whole, whole);
    self->new_subject |= !live;
    filter_session(self);
}

const TtFilter *tt_state_get_filter(TtState *self) {
    return self->filter;
}

static void change_subject(TtState *self) {
    self->new_subject = TRUE;
    filter_session(self);
    if (self->whole_baseline)
        filter_baseline(self);
}

void tt_state_set_filter(TtState *self, TtFilter *filter) {
    if (!tt_filter_has_same_scope(filter, tt_history_scope(self->history)))
        tt_history_push_scope(self->history, filter);
    tt_filter_free(self->filter);
    self->filter = filter;
    change_subject(self);
}

TtEventId tt_state_get_event(TtState *self) {
    return tt_event_choose(&self->whole->info, self->event, TRUE);
}

void tt_state_set_event(TtState *self, const char *name) {
    g_free(self->event);
    self->event = g_strdup(name);
    if (self->whole)
        change_subject(self);
}

// Two sessions are compared by the same rows, even if only one would usually have inlined ones.
TtInlining tt_state_get_inlining(TtState *self) {
    TtInlining own =
        self->whole ? tt_inlining_resolve(self->whole, self->inlining) : TT_INLINING_NONE;
    TtInlining other =
        self->whole_baseline ? tt_inlining_resolve(self->whole_baseline, self->inlining) : own;
    return MIN(own, other);
}

void tt_state_set_inlining(TtState *self, TtInlining inlining) {
    self->inlining = inlining;
    change_subject(self);
}

gboolean tt_state_get_recording(TtState *self) {
    return self->recording;
}

void tt_state_set_recording(TtState *self, gboolean recording) {
    self->recording = recording;
}

void tt_state_add_filter(TtState *self, TtFilterKind kind, const TtSession *session, TtId id) {
    TtFilter *filter = tt_filter_copy(self->filter);
    tt_filter_add_id(filter, kind, session, id);
    tt_state_set_filter(self, filter);
}

TtId tt_state_get_selection(TtState *self) {
    return self->selection;
}

static void move_selection(TtState *self, TtId function) {
    self->selection = function;
    g_clear_pointer(&self->source_file, g_free);
    emit(self, TT_CHANGE_SELECTION | follow_reference(self));
}

void tt_state_select(TtState *self, TtId function) {
    if (function == self->selection || function == TT_NO_ID)
        return;
    tt_history_push(self->history, self->session, function);
    move_selection(self, function);
}

gboolean tt_state_can_go(TtState *self, int step) {
    return tt_history_can_go(self->history, step);
}

void tt_state_go(TtState *self, int step) {
    if (!tt_state_can_go(self, step))
        return;
    tt_history_go(self->history, step);
    move_selection(self, tt_history_find(self->history, self->session));
    if (tt_filter_has_same_scope(self->filter, tt_history_scope(self->history)))
        return;
    tt_filter_copy_scope(self->filter, tt_history_scope(self->history));
    change_subject(self);
}

TtId tt_state_follow(TtState *self, const TtSession *from, TtId function) {
    return tt_search_counterpart(self->session, from, function);
}

TtId tt_state_find_selection(TtState *self, const TtSession *other) {
    return tt_search_counterpart(other, self->session, self->selection);
}

const char *tt_state_get_search(TtState *self) {
    return self->search;
}

void tt_state_set_search(TtState *self, const char *text) {
    if (g_str_equal(text, self->search))
        return;
    g_free(self->search);
    self->search = g_strdup(text);
    emit(self, TT_CHANGE_SEARCH);
}

const TtSession *tt_state_get_baseline(TtState *self) {
    return self->baseline;
}

void tt_state_set_baseline(TtState *self, const TtSession *baseline) {
    self->baseline_range = (TtInterval){0};
    TtInlining inlining = tt_state_get_inlining(self);
    replace_session(&self->whole_baseline, baseline);
    if (tt_state_get_inlining(self) != inlining && tt_inlining_is_known(self->whole))
        filter_session(self);
    filter_baseline(self);
}

TtInterval tt_state_get_baseline_range(TtState *self) {
    return self->baseline_range;
}

void tt_state_set_baseline_range(TtState *self, TtInterval range) {
    self->baseline_range = range;
    replace_session(&self->whole_baseline, self->whole);
    filter_baseline(self);
}

void tt_state_show_call(TtState *self, const TtSession *session, const TtSlowCall *call) {
    g_signal_emit_by_name(self, "show-call", session, call);
}

void tt_state_show_view(TtState *self, const char *name) {
    g_signal_emit_by_name(self, "show-view", name);
}

void tt_state_show_source(TtState *self, TtId function, const char *file, guint line) {
    g_autofree char *copy = g_strdup(file);
    tt_state_select(self, function);
    g_free(self->source_file);
    self->source_file = g_steal_pointer(&copy);
    self->source_line = line;
    emit(self, TT_CHANGE_SOURCE);
    tt_state_show_view(self, "source");
}

const char *tt_state_get_source(TtState *self, guint *line) {
    *line = self->source_line;
    return self->source_file;
}

void tt_state_toast(TtState *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_signal_emit_by_name(self, "toast", text);
}

static void job_ended(gpointer data) {
    g_autoptr(TtState) self = data;
    if (--self->jobs == 0)
        g_object_notify(G_OBJECT(self), "busy");
}

void tt_state_run(TtState *self, const TtJob *job, gpointer input, gpointer owner,
                  GCancellable **slot) {
    tt_job_start(job, input, owner, slot, job_ended, g_object_ref(self));
    if (self->jobs++ == 0)
        g_object_notify(G_OBJECT(self), "busy");
}

void tt_state_cancel(TtState *self) {
    tt_job_cancel(&self->filter_job);
    tt_job_cancel(&self->baseline_job);
    g_hash_table_remove_all(self->derived);
}

gboolean tt_state_get_busy(TtState *self) {
    return self->jobs > 0;
}

static void free_derived(gpointer data) {
    g_autofree Derived *derived = data;
    tt_job_cancel(&derived->job);
    if (derived->value)
        derived->derivation->free(derived->value);
}

static void free_making(gpointer data) {
    g_autofree Making *making = data;
    if (making->value)
        making->derivation->free(making->value);
    tt_session_unref(making->session);
}

static gpointer make(gpointer input, GCancellable *cancellable, GError **error) {
    Making *making = input;
    making->value = making->derivation->make(making->session, cancellable);
    return making;
}

static void made(gpointer owner, gpointer result, const GError *error) {
    Derived *derived = owner;
    derived->value = g_steal_pointer(&((Making *)result)->value);
    emit(derived->state, TT_CHANGE_DERIVED);
}

gpointer tt_state_derive(TtState *self, const TtDerivation *derivation) {
    static const TtJob job = {make, made, free_making, NULL};
    Derived *derived = g_hash_table_lookup(self->derived, derivation);
    if (derived)
        return derived->value;
    derived = g_new(Derived, 1);
    *derived = (Derived){.state = self, .derivation = derivation};
    g_hash_table_insert(self->derived, (gpointer)derivation, derived);
    Making *making = g_new(Making, 1);
    *making = (Making){.derivation = derivation, .session = tt_session_ref(self->session)};
    tt_state_run(self, &job, making, derived, &derived->job);
    return NULL;
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
    g_value_set_boolean(value, tt_state_get_busy(TT_STATE(object)));
}

GStrv tt_state_get_input_paths(TtState *self) {
    return self->input_paths;
}

void tt_state_set_input_paths(TtState *self, GStrv paths) {
    g_strfreev(self->input_paths);
    self->input_paths = g_strdupv(paths);
}

static void finalize(GObject *object) {
    TtState *self = TT_STATE(object);
    g_hash_table_unref(self->derived);
    replace_session(&self->whole, NULL);
    replace_session(&self->session, NULL);
    replace_session(&self->absolute, NULL);
    replace_session(&self->whole_baseline, NULL);
    replace_session(&self->baseline, NULL);
    tt_filter_free(self->filter);
    tt_history_free(self->history);
    g_free(self->event);
    g_free(self->search);
    g_strfreev(self->input_paths);
    g_free(self->source_file);
    G_OBJECT_CLASS(tt_state_parent_class)->finalize(object);
}

static void tt_state_class_init(TtStateClass *class) {
    GObjectClass *object_class = G_OBJECT_CLASS(class);
    object_class->finalize = finalize;
    object_class->get_property = get_property;
    g_object_class_install_property(
        object_class, PROP_BUSY, g_param_spec_boolean("busy", NULL, NULL, FALSE, G_PARAM_READABLE));
    g_signal_new("changed", TT_TYPE_STATE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                 G_TYPE_UINT);
    g_signal_new("show-view", TT_TYPE_STATE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                 G_TYPE_STRING);
    g_signal_new("show-call", TT_TYPE_STATE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 2,
                 G_TYPE_POINTER, G_TYPE_POINTER);
    g_signal_new("toast", TT_TYPE_STATE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                 G_TYPE_STRING);
}

static void tt_state_init(TtState *self) {
    self->filter = tt_filter_new();
    self->inlining = TT_INLINING_USUAL;
    self->history = tt_history_new();
    self->selection = TT_NO_ID;
    self->search = g_strdup("");
    self->derived = g_hash_table_new_full(NULL, NULL, NULL, free_derived);
}
