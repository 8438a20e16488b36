// What all views of one tab share: the session, the selection with its history, and the search.
//
// Main thread only. Signals: "changed" (TtChanges), "show-view" (name), "toast" (text),
// "show-call" (TtSession, TtSlowCall).
#pragma once

#include "data/analysis/filter/filter.h"
#include "data/analysis/inlining/inlining.h"
#include "ui/util/job.h"

typedef enum {
    TT_CHANGE_SESSION = 1 << 0,   // Ids of the earlier session mean nothing in this one.
    TT_CHANGE_SUBJECT = 1 << 1,   // With SESSION: it is no mere newer snapshot, so start afresh.
    TT_CHANGE_SELECTION = 1 << 2, // Another function. The same one under a new id is SESSION only.
    TT_CHANGE_SEARCH = 1 << 3,
    TT_CHANGE_BASELINE = 1 << 4,
    TT_CHANGE_DERIVED = 1 << 5, // Something asked of tt_state_derive() is ready.
    TT_CHANGE_SOURCE = 1 << 6,  // tt_state_show_source() was called.
    TT_CHANGE_ALL = (1 << 7) - 1,
} TtChanges;

#define TT_TYPE_STATE (tt_state_get_type())
G_DECLARE_FINAL_TYPE(TtState, tt_state, TT, STATE, GObject)

TtState *tt_state_new(void);

// The session as filtered and in the chosen event, which is what views show. Views are not updated
// until there is one.
const TtSession *tt_state_get_session(TtState *self);

// While it is set, that session's percentages are of the selected function's total time, and each
// selection brings a new one. The absolute session has those of the total all the same.
void tt_state_set_relative(TtState *self, gboolean relative);
const TtSession *tt_state_get_absolute(TtState *self);

// The session before filtering, with all its events.
const TtSession *tt_state_get_whole(TtState *self);

// `live` says that it is a newer snapshot of what was there.
void tt_state_set_session(TtState *self, const TtSession *whole, gboolean live);

// The files that the session is read from, which an export may not replace; NULL for a recording.
GStrv tt_state_get_input_paths(TtState *self);
void tt_state_set_input_paths(TtState *self, GStrv paths);

// What leads from the whole session to the filtered one; never NULL. Setting takes the filter,
// and the session follows from a worker. One that fails is dropped, with a toast.
const TtFilter *tt_state_get_filter(TtState *self);
void tt_state_set_filter(TtState *self, TtFilter *filter);

// The event that views show: the one named last if the session has it, and otherwise the one for
// ranking. The session follows as after a filter.
TtEventId tt_state_get_event(TtState *self);
void tt_state_set_event(TtState *self, const char *name);

// Which inlined functions have rows; never TT_INLINING_USUAL, which it is until it is set. The
// session follows as after a filter.
TtInlining tt_state_get_inlining(TtState *self);
void tt_state_set_inlining(TtState *self, TtInlining inlining);

// Whether newer snapshots are still to come.
gboolean tt_state_get_recording(TtState *self);
void tt_state_set_recording(TtState *self, gboolean recording);

// Adds a rule for a thread, process, function or module of `session`.
void tt_state_add_filter(TtState *self, TtFilterKind kind, const TtSession *session, TtId id);

// A function of the filtered session, or TT_NO_ID. It follows its function into later sessions.
TtId tt_state_get_selection(TtState *self);
void tt_state_select(TtState *self, TtId function);

// Moves through the history of selections, ranges and threads: -1 is back and 1 is forward.
gboolean tt_state_can_go(TtState *self, int step);
void tt_state_go(TtState *self, int step);

// What a view shows may be of an older session. These carry a function from such a one into the
// filtered session, and the selection the other way. Either id may be TT_NO_ID. They may scan.
TtId tt_state_follow(TtState *self, const TtSession *from, TtId function);
TtId tt_state_find_selection(TtState *self, const TtSession *other);

// Never NULL; empty when nothing is sought.
const char *tt_state_get_search(TtState *self);
void tt_state_set_search(TtState *self, const char *text);

// The older session of a comparison, filtered like the newer one, or NULL. The action
// "win.choose-baseline" asks for one.
const TtSession *tt_state_get_baseline(TtState *self);
void tt_state_set_baseline(TtState *self, const TtSession *baseline);

// Makes a range of the tab's own run the baseline. The range is empty for any other baseline.
TtInterval tt_state_get_baseline_range(TtState *self);
void tt_state_set_baseline_range(TtState *self, TtInterval range);

// Zooms the timeline to one call of `session`.
void tt_state_show_call(TtState *self, const TtSession *session, const TtSlowCall *call);

// Brings forward the view of that name in the table of views.
void tt_state_show_view(TtState *self, const char *name);

// Selects `function` and shows the "source" view at a line. A NULL `file` means its definition.
void tt_state_show_source(TtState *self, TtId function, const char *file, guint line);

// The place last asked for; NULL if there is none, or if the selection has moved since.
const char *tt_state_get_source(TtState *self, guint *line);

// Shows plain text for a moment.
void tt_state_toast(TtState *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Starts a job as tt_job_start() does. The tab shows that it is busy meanwhile, and a live view
// holds back its next snapshot.
void tt_state_run(TtState *self, const TtJob *job, gpointer input, gpointer owner,
                  GCancellable **slot);

// Cancels the filtering and the derivations that are under way, for a tab that closes.
void tt_state_cancel(TtState *self);

// Also the property "busy".
gboolean tt_state_get_busy(TtState *self);

// Something computed from the filtered session that several views share, such as a call tree.
typedef struct {
    gpointer (*make)(const TtSession *session, GCancellable *cancellable); // On a worker.
    GDestroyNotify free;
} TtDerivation;

// Borrowed until the session changes. NULL while it is being made; TT_CHANGE_DERIVED follows.
gpointer tt_state_derive(TtState *self, const TtDerivation *derivation);
