// The state of an expansion of inlined calls, which its parts share.
#pragma once

#include "data/model/locations.h"

typedef struct {
    const TtSession *session;
    TtBuilder *builder;
    TtSession *draft; // It has the session's functions and threads under the same ids.

    // What each old location becomes: a run of new ones in `steps`, from the host's inwards.
    GArray *steps;
    guint32 *first_step;

    TtId *homes;  // By old node: the heaviest of the new ones for it.
    TtId *frames; // By old frame: the new one that has its time.
} TtExpansion;

static inline TtIds tt_expansion_steps(const TtExpansion *expansion, TtId location) {
    const guint32 *first = &expansion->first_step[location];
    return (TtIds){&g_array_index(expansion->steps, TtId, first[0]), first[1] - first[0]};
}

// Adds the nodes, links and frames, and fills `homes` and `frames`.
void tt_expansion_add_paths(TtExpansion *expansion);
