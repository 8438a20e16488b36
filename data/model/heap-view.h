// Makes a session whose paths are those of another's allocations.
#pragma once

#include "data/model/session.h"

// For events.c. Functions, locations and threads keep their ids, and functions and edges their
// calls. Where other sessions have times it has the event's figures, and it has no timeline.
TtSession *tt_heap_view_new(const TtSession *origin, TtEventId event, const char *unit,
                            gint64 (*figure_of)(const TtAllocation *allocation));
