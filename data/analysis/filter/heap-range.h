// Cuts a range of time out of a session's allocations.
#pragma once

#include "data/model/builder.h"

// The new id of one of the session's functions, which it adds if need be.
typedef TtId TtKeepFunction(gpointer data, TtId function);

// `functions` holds the ids that `keep` has given. Threads have kept theirs.
void tt_heap_range_cut(TtBuilder *builder, const TtSession *session, TtInterval range,
                       const TtId *functions, TtKeepFunction *keep, gpointer data);
