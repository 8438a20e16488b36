// What patches have to respect in Go code, which only the freestanding runtime counts.
//
// Go walks and moves its stacks by the return addresses on them, and a counter stub changes none.
// A function that finds its stack too small has it grown and jumps back to its entry; that is a
// branch into its first bytes like any other, and so is no new call.
#pragma once

#include "collector/host/patch/code-map.h"

// Marks the module's Go functions, and those of them that must stay as they are. It comes before
// tt_code_map_judge().
void tt_code_map_mark_go(TtCodeMap *map);

// Whether the instructions from `site` to `end` may move, for a jump of `size` bytes.
gboolean tt_go_may_displace(const TtCodeMap *map, guint64 site, guint size, guint64 end);

// After placement: whether Go's signal handler passes the runtime, as it has to.
gboolean tt_go_has_signal_patch(const TtCodeMap *map);
