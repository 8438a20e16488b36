// The few things most worth knowing about a profile, in plain words, each with its evidence.
#pragma once

#include "data/analysis/findings/finding.h"

// A new array of at most `count` TtFinding, the weightiest first, about the event that the session
// shows; and after those up to three about the heap, if that was recorded. It takes time in
// proportion to the session.
GArray *tt_findings_list(const TtSession *session, guint count);
