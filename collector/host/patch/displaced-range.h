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

// The instruction of the range that ends at `address`.
void tt_code_map_decode_before(const TtCodeMap *map, const TtCodeRange *range, guint64 address,
                               TtInstruction *instruction);

// How far back from `from` the instructions can move, up to `reach` bytes and at most to `floor`.
// Only those that cannot fault do.
guint64 tt_displaced_range_start(const TtCodeMap *map, const TtCodeRange *range, guint64 from,
                                 guint64 floor, guint reach);

// Widens a site that holds one return or jump, at most back to `floor`, until it has room for a
// jump with the padding after it. Returns whether it has.
gboolean tt_displaced_exit_fits(const TtCodeMap *map, const TtCodeRange *range, guint64 floor,
                                TtExitSite *site);
void tt_displaced_exit_take(TtCodeMap *map, const TtExitSite *site);
