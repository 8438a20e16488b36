#include "collector/host/patch/go.h"

#include "data/symbols/go-table.h"

#include <glib/gi18n.h>
#include <string.h>

#define STACK_CHECK "\x49\x3B\x66\x10" // cmp 16(%r14), %rsp

// The compiler calls these like any Go function.
static gboolean is_ordinary_assembly(const char *name) {
    static const char *const prefixes[] = {"runtime.mem", "runtime.strhash", "runtime.cmpstring"};
    for (gsize i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            return TRUE;
    return FALSE;
}

// Assembly with a Go declaration takes its arguments on the stack. Any other may expect what it
// likes of the registers, and the runtime's may be entered in the middle.
static gboolean follows_conventions(const TtGoFunction *function) {
    if (function->switches_stacks)
        return FALSE;
    if (!function->is_assembly || is_ordinary_assembly(function->name))
        return TRUE;
    return function->arguments > 0 && strchr(function->name, '.') &&
           !g_str_has_prefix(function->name, "runtime.");
}

void tt_code_map_mark_go(TtCodeMap *map) {
    for (guint i = 0; tt_elf_info(map->elf)->go && i < map->ranges->len; i++) {
        TtCodeRange *range = tt_code_range(map, i);
        TtGoFunction function;
        if (!tt_elf_go_function(map->elf, range->address, &function))
            continue;
        map->go_start = map->go_end ? map->go_start : range->address;
        map->go_end = function.end;
        range->traits |= TT_RANGE_DESCRIBED;
        if (g_str_equal(function.name, "runtime.sigtramp") && function.start == range->address) {
            range->traits |= TT_RANGE_GO_SIGNALS;
            continue;
        }
        range->traits |= TT_RANGE_GO;
        if (function.start != range->address || !follows_conventions(&function))
            range->reason = N_("It is assembly that may not follow Go’s conventions.");
    }
}

// After an attach, a goroutine that was pre-empted earlier may go on at any instruction, but for
// the branch of a stack check. And one in a loop that lies wholly in the area cannot be pre-empted.
gboolean tt_go_may_displace(const TtCodeMap *map, guint64 site, guint size, guint64 end) {
    TtInstruction instruction;
    for (guint64 at = site; at < end && tt_code_map_decode(map, at, &instruction);
         at = instruction.end) {
        gboolean is_check = at == site && instruction.end - at == strlen(STACK_CHECK) &&
                            memcmp(instruction.bytes, STACK_CHECK, strlen(STACK_CHECK)) == 0;
        if ((tt_is_direct(&instruction) && instruction.target >= site &&
             instruction.target <= at) ||
            (map->attached && !is_check && instruction.end < MIN(site + size, end)))
            return FALSE;
    }
    return TRUE;
}

gboolean tt_go_has_signal_patch(const TtCodeMap *map) {
    for (guint i = 0; i < map->ranges->len; i++)
        if (tt_code_range(map, i)->traits & TT_RANGE_GO_SIGNALS)
            return tt_code_range(map, i)->way == TT_WAY_JUMP;
    return FALSE;
}
