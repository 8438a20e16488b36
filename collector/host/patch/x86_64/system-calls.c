#include "collector/host/patch/x86_64/system-calls.h"

#include <string.h>

enum { RAX = 0, RDI = 7, LOW_REGISTERS = 8, REGISTER_OPERAND = 0xC0 };

static gboolean begins(const TtInstruction *instruction, const guint8 *bytes, gsize size) {
    return instruction->end - instruction->address >= size &&
           memcmp(instruction->bytes, bytes, size) == 0;
}

#define BEGINS(instruction, ...)                                                                   \
    begins(instruction, (const guint8[]){__VA_ARGS__}, sizeof((const guint8[]){__VA_ARGS__}))

// Follows the ways in which compilers and assembly put a constant into a register. Returns whether
// this instruction is one of them.
static gboolean follow(const TtInstruction *instruction, guint8 name, gint64 pushed,
                       gint64 *value) {
    if (BEGINS(instruction, 0xB8 + name) || BEGINS(instruction, 0x48, 0xC7, 0xC0 + name))
        *value = instruction->immediate;
    else if (BEGINS(instruction, 0x31, 0xC0 + 9 * name)) // xor with itself
        *value = 0;
    else if (BEGINS(instruction, 0x58 + name)) // pop
        *value = pushed;
    else if (name == RAX && BEGINS(instruction, 0xB0)) // mov to %al
        *value = instruction->bytes[1];
    else
        return FALSE;
    return TRUE;
}

// It also says yes to %r8, which has the same three bits. That errs on the safe side.
static gboolean may_name_rax(const TtInstruction *instruction) {
    guint8 modrm = instruction->bytes[instruction->modrm_at];
    return instruction->modrm_at &&
           ((modrm >> 3 & 7) == RAX || (modrm & 0xC7) == (REGISTER_OPERAND | RAX));
}

// A loop keeps the number in another register, since a system call overwrites %rax.
static void follow_copies(const TtInstruction *instruction, gint64 *constants, gint64 *number) {
    follow(instruction, RAX, TT_UNKNOWN_VALUE, number);
    for (guint name = RAX + 1; name < LOW_REGISTERS; name++) {
        follow(instruction, name, TT_UNKNOWN_VALUE, &constants[name]);
        if (BEGINS(instruction, 0x89, REGISTER_OPERAND + 8 * name + RAX))
            *number = constants[name];
    }
}

GArray *tt_code_map_system_calls(TtCodeMap *map, const TtCodeRange *range) {
    const TtSystemCall unknown = {0, TT_UNKNOWN_VALUE, TT_UNKNOWN_VALUE, TT_UNKNOWN_VALUE, FALSE};
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(TtSystemCall));
    TtSystemCall call = unknown;
    gint64 pushed = TT_UNKNOWN_VALUE, constants[LOW_REGISTERS];
    for (guint name = 0; name < LOW_REGISTERS; name++)
        constants[name] = TT_UNKNOWN_VALUE;
    TtInstruction instruction;
    for (guint64 at = range->address; at < range->end && tt_code_map_decode(map, at, &instruction);
         at = instruction.end) {
        tt_mark(map, at, TT_MARK_START);
        call.address = at;
        call.is_sure &= !(tt_marks(map, at) & TT_MARK_WAYS_IN);
        if (tt_is_system_call(&instruction))
            g_array_append_val(calls, call);
        if (follow(&instruction, RAX, pushed, &call.number))
            call.is_sure = call.number != TT_UNKNOWN_VALUE;
        else
            call.is_sure &= !may_name_rax(&instruction);
        follow_copies(&instruction, constants, &call.likely_number);
        follow(&instruction, RDI, pushed, &call.first_argument);
        pushed = BEGINS(&instruction, 0x6A) ? instruction.bytes[1] : TT_UNKNOWN_VALUE;
        if (tt_is_system_call(&instruction) || tt_ends_flow(&instruction) ||
            instruction.flow == TT_FLOW_CALL)
            call = unknown;
    }
    return calls;
}
