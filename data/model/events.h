// The events that a session's figures can measure, and a session as seen through one of them.
#pragma once

#include "data/model/session.h"

// What a recording holds for one path, function, edge or site. Every event follows from it.
typedef struct {
    gint64 elapsed, waiting;
} TtAmounts;

typedef struct {
    const char *name;            // For --event and JSON; it never changes.
    const char *label, *tooltip; // Translate them with _().
    const char *summary;         // And this sentence on a profile that shows the event.
    const char *amount;          // And this format for a total, as in "%s running".
    gboolean (*is_in)(const TtInfo *info);
    gint64 (*figure)(TtAmounts amounts);                   // For a time,
    gint64 (*heap_figure)(const TtAllocation *allocation); // and for an event of the heap,
    const char *unit;                                      // which has a unit of its own.
} TtEventInfo;

const TtEventInfo *tt_event_info(TtEventId event);

// The event of that name, if the session has it. A session that does not tell running from waiting
// has one, which is always TT_EVENT_ELAPSED and goes by the name that tt_event_name() gives.
// Otherwise fails with TT_ERROR_USAGE, and lists those that the session has.
gboolean tt_event_find(const TtInfo *info, const char *name, TtEventId *event, GError **error);

// The name of what the session's figures measure: "running", or an import's own, such as "Ir".
const char *tt_event_name(const TtInfo *info);

// The event to show of a session that was read with `name` as TtReadOptions.event, which may be
// NULL. Without a name it is the session's default event, but output that `ranks` functions for
// people takes running time, so that idle threads hide no work.
TtEventId tt_event_choose(const TtInfo *info, const char *name, gboolean ranks);

// A new reference to a session with the same ids, whose times are those of `event`. A session that
// lacks the event stays as it is. Merging, filtering and saving go back to its origin.
TtSession *tt_event_select(const TtSession *session, TtEventId event);

// Whether waiting is to be shown beside the session's times: there is some, and they are not it.
gboolean tt_event_shows_waiting(const TtSession *session);

// The effective nanoseconds per sample behind `time` of `event`, where the same calls
// waited for `waited`. Its variance is `time` times this. 0 unless the times are sampled.
double tt_event_period(const TtInfo *info, TtEventId event, gint64 time, gint64 waited);

// A time of `event` that no sample hit is below this, with 95% confidence. 0 unless the times are
// sampled.
double tt_event_bound(const TtInfo *info, TtEventId event);
