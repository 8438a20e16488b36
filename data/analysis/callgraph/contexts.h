// The nodes and links of any session: its own, or ones unfolded from its call graph.
//
// Filters and exports need a list of all paths whose figures add up exactly, so this joins light
// paths to keep the list short. A view needs only the paths that are opened, each with its own
// share, and calltree/call-tree-from-graph.c makes those on demand. Both divide time by
// time-shares.h.
#pragma once

#include "data/model/session.h"

#include <gio/gio.h>

typedef struct {
    GArray *nodes; // TtNode. Unfolded ones have no thread, and their `tree` is not summed.
    GArray *links; // TtLink
    gboolean cut;  // Recursive calls cross the border of the focus.
} TtContexts;

// Unfolding keeps every function's calls and func time and every edge's calls. Each edge gets a
// node, and at most TT_CONTEXTS_EXTRA nodes more go to the heaviest paths. If `focus`, by function,
// is not NULL, only what lies below those functions is unfolded. NULL only if cancelled.
TtContexts *tt_contexts_new(const TtSession *session, const guint8 *focus,
                            GCancellable *cancellable, GError **error);
void tt_contexts_free(TtContexts *contexts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtContexts, tt_contexts_free)

enum { TT_CONTEXTS_EXTRA = 200 * 1000 };
