// Cuts a range of time out of a session, with its call counts as well as its times.
#pragma once

#include "data/model/session.h"

// The range that stands for all of any run.
#define TT_WHOLE_RUN ((TtInterval){0, G_MAXINT64})

// A session with ids of its own for the nearest range that tt_timeline_snap() allows, which its
// title names; or a new reference if that is the whole run. Its moments count from where the
// original's do. Fails with TT_ERROR_USAGE if the session has no timeline, or if none of it is
// within `wanted`.
TtSession *tt_time_range_cut(const TtSession *session, TtInterval wanted, GError **error);

// Fails as that would.
gboolean tt_time_range_check(const TtSession *session, TtInterval wanted, GError **error);

// Such as "1.20 s to 3.45 s", with enough digits to tell the two apart.
char *tt_time_range_describe(TtInterval range);

// A moment in seconds, with enough digits for others that are `spacing` away.
char *tt_time_range_moment(gint64 moment, gint64 spacing);

// The least of 1, 2, 5, 10, 20 and so on that is at least `least`, for the marks of a ruler.
gint64 tt_time_range_round_step(gint64 least);
