// Finds the functions that make a clone system call of their own which may leave two tasks with one
// thread-local storage. The runtime keeps a thread's frames there.
#include "collector/host/patch/code-map.h"

#include <string.h>

enum { UNKNOWN = -1, CLONE = 56, FORK = 57, CLONE3 = 435, RAX = 0, RDI = 7 };

static gboolean begins(const TtInstruction *instruction, const guint8 *bytes, gsize size) {
    return instruction->end - instruction->address >= size &&
           memcmp(instruction->bytes, bytes, size) == 0;
}

#define BEGINS(instruction, ...)                                                                   \
    begins(instruction, (const guint8[]){__VA_ARGS__}, sizeof((const guint8[]){__VA_ARGS__}))

// Follows the ways in which compilers and assembly put a constant into a register.
static void follow(const TtInstruction *instruction, guint8 name, gint64 pushed, gint64 *value) {
    if (BEGINS(instruction, 0xB8 + name) || BEGINS(instruction, 0x48, 0xC7, 0xC0 + name))
        *value = instruction->immediate;
    else if (BEGINS(instruction, 0x31, 0xC0 + 9 * name)) // xor with itself
        *value = 0;
    else if (BEGINS(instruction, 0x58 + name)) // pop
        *value = pushed;
    else if (name == RAX && BEGINS(instruction, 0xB0)) // mov to %al
        *value = instruction->bytes[1];
}

static gboolean may_share(gint64 number, gint64 flags) {
    if (number != CLONE)
        return number == CLONE3; // Its flags are in memory.
    return flags == UNKNOWN || tt_clone_shares_storage(flags);
}

// Returns TT_RANGE_CLONES, TT_RANGE_MAY_FORK or 0.
static guint32 find_traits(const TtCodeMap *map, const TtCodeRange *range) {
    guint32 traits = 0;
    gint64 number = UNKNOWN, flags = UNKNOWN, pushed = UNKNOWN;
    TtInstruction instruction;
    for (guint64 at = range->address; at < range->end && tt_code_map_decode(map, at, &instruction);
         at = instruction.end) {
        if (tt_is_system_call(&instruction) && may_share(number, flags))
            return TT_RANGE_CLONES;
        if (tt_is_system_call(&instruction) &&
            (number == UNKNOWN || number == CLONE || number == FORK))
            traits = TT_RANGE_MAY_FORK;
        follow(&instruction, RAX, pushed, &number);
        follow(&instruction, RDI, pushed, &flags);
        pushed = BEGINS(&instruction, 0x6A) ? instruction.bytes[1] : UNKNOWN;
        if (tt_is_system_call(&instruction) || tt_ends_flow(&instruction) ||
            instruction.flow == TT_FLOW_CALL)
            number = flags = UNKNOWN;
    }
    return traits;
}

gboolean tt_code_map_find_clones(TtCodeMap *map) {
    // Its threads get storage of their own, and the runtime stands in for its clone().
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
