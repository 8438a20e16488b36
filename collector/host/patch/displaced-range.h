// Works out which instructions have to move for some bytes of a function to be overwritten.
#pragma once

#include "collector/host/patch/code-map.h"

typedef enum {
    TT_ALLOW_CALL = 1 << 0,    // The last one may be a call, which costs a mispredicted return.
    TT_ALLOW_LOOP = 1 << 1,    // A loop that branches back among them may move with them.
    TT_ALLOW_DETOURS = 1 << 2, // Branches to them may be left for the caller to redirect.
} TtAllowances;

// Returns where those instructions end, or 0 if the `size` bytes at `site` cannot be had.
guint64 tt_displaced_range_end(const TtCodeMap *map, const TtCodeRange *range, guint64 site,
                               guint size, guint allowances);

// Appends, as guint64, the range's own branches from beyond the window back into it.
void tt_displaced_range_loops(const TtCodeMap *map, const TtCodeRange *range, guint64 site,
                              guint64 end, GArray *branches);
