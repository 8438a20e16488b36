// Finds the functions that make a clone system call of their own which may leave two tasks with one
// thread-local storage. The runtime keeps a thread's frames there.
#include "collector/host/patch/x86_64/system-calls.h"

enum { CLONE = 56, FORK = 57, CLONE3 = 435 };

static gboolean may_share(gint64 number, gint64 flags) {
    if (number != CLONE)
        return number == CLONE3; // Its flags are in memory.
    return flags == TT_UNKNOWN_VALUE || tt_clone_shares_storage(flags);
}

// Returns TT_RANGE_CLONES, TT_RANGE_MAY_FORK or 0.
static guint32 find_traits(TtCodeMap *map, const TtCodeRange *range) {
    g_autoptr(GArray) calls = tt_code_map_system_calls(map, range);
    guint32 traits = 0;
    for (guint i = 0; i < calls->len; i++) {
        const TtSystemCall *call = &g_array_index(calls, TtSystemCall, i);
        if (may_share(call->number, call->first_argument))
            return TT_RANGE_CLONES;
        if (call->number == TT_UNKNOWN_VALUE || call->number == CLONE || call->number == FORK)
            traits = TT_RANGE_MAY_FORK;
    }
    return traits;
}

gboolean tt_code_map_find_clones(TtCodeMap *map) {
    // The C library gives its threads storage of their own, and the runtime stands in for its
    // clone().
    if (g_strcmp0(tt_elf_info(map->elf)->soname, "libc.so.6") == 0)
        return FALSE;
    gboolean found = FALSE;
    for (guint i = 0; i < map->ranges->len; i++) {
        TtCodeRange *range = tt_code_range(map, i);
        range->traits |= range->traits & TT_RANGE_SYSTEM_CALL ? find_traits(map, range) : 0;
        found |= (range->traits & TT_RANGE_CLONES) != 0;
    }
    return found;
}
