// Finds an edge by its caller and callee, also in a session that is still being built.
#pragma once

#include "data/model/session.h"

// A set of the session's edges, to be searched with a TtEdge that has the same two functions.
GHashTable *tt_filter_index_edges(const TtSession *session);
