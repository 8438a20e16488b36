#include "collector/host/unwind/calls.h"

#include "collector/host/patch/x86_64/decode.h"
#include "data/symbols/elf-contents.h"

#include <elf.h>
#include <string.h>

enum {
    CALL_RELATIVE = 0xE8,
    CALL_OR_JUMP = 0xFF, // Through a pointer; the next byte says which, and where that is.
    CALL_THROUGH_SLOT = 0x15,
    CALL_THROUGH_REGISTER = 0xD0, // Plus its number.
    LONGEST_CALL = 7,             // Without its prefixes.
    PROLOGUE_INSTRUCTIONS = 48,
};

static TtBranchInfo to_target(TtElf *elf, guint64 address, guint64 target) {
    const TtElfSection *section = tt_elf_section_at(elf, target);
    if (!section || !section->executable)
        return (TtBranchInfo){.kind = TT_BRANCH_NONE};
    if (!tt_elf_is_plt(section))
        return (TtBranchInfo){TT_BRANCH_DIRECT, address, .target = target};
    const char *import = tt_elf_import_at(elf, target);
    return (TtBranchInfo){import ? TT_BRANCH_IMPORT : TT_BRANCH_INDIRECT, address, target, import};
}

// A variable that points to an import at first may point elsewhere later.
static TtBranchInfo through_slot(TtElf *elf, guint64 address, guint64 slot) {
    const TtElfRelocation *relocation = tt_elf_relocation_at(elf, slot);
    gboolean fixed = relocation && (relocation->type == R_X86_64_GLOB_DAT ||
                                    relocation->type == R_X86_64_JUMP_SLOT);
    const char *import = fixed ? tt_elf_import_at(elf, slot) : NULL;
    return (TtBranchInfo){import ? TT_BRANCH_IMPORT : TT_BRANCH_INDIRECT, address, slot, import};
}

static guint indirect_call_size(const guint8 *bytes, guint room) {
    guint mode = bytes[1] >> 6, operation = bytes[1] >> 3 & 7, base = bytes[1] & 7;
    gboolean indexed = mode != 3 && base == 4;
    if (bytes[0] != CALL_OR_JUMP || operation != 2 || (indexed && room < 3))
        return 0;
    gboolean absolute = mode == 0 && (indexed ? bytes[2] & 7 : base) == 5;
    return 2 + indexed + (mode == 1) + (mode == 2 || absolute ? 4 : 0);
}

// Code cannot be decoded backwards, so this tries each form that a call can take.
TtBranchInfo tt_branch_before(TtElf *elf, guint64 address) {
    guint machine = tt_elf_info(elf)->machine, count;
    const TtElfSection *section = tt_elf_section_at(elf, address - 1);
    tt_elf_sections(elf, &count);
    if ((machine != EM_X86_64 && machine != EM_386) || count == 0)
        return (TtBranchInfo){.kind = TT_BRANCH_UNKNOWN};
    if (!section || !section->executable)
        return (TtBranchInfo){.kind = TT_BRANCH_NONE};
    const guint8 *end = section->bytes + (address - section->address);
    guint room = MIN(address - section->address, LONGEST_CALL);
    gint32 distance = 0;
    if (room >= 5)
        memcpy(&distance, end - sizeof distance, sizeof distance);
    TtBranchInfo direct = room >= 5 && end[-5] == CALL_RELATIVE
                              ? to_target(elf, address - 5, address + distance)
                              : (TtBranchInfo){.kind = TT_BRANCH_NONE};
    if (direct.kind != TT_BRANCH_NONE)
        return direct;
    if (room >= 6 && end[-6] == CALL_OR_JUMP && end[-5] == CALL_THROUGH_SLOT)
        return through_slot(elf, address - 6, address + distance);
    for (guint size = 2; size <= room; size++)
        if (indirect_call_size(end - size, size) == size)
            return (TtBranchInfo){TT_BRANCH_INDIRECT, .address = address - size};
    return direct;
}

typedef struct {
    TtDecoder *decoder;
    const guint8 *bytes; // NULL if they cannot be decoded.
    const TtElfFunction *function;
    TtInstruction instruction;
} Reader;

static Reader open_reader(TtElf *elf, const TtElfFunction *function) {
    gboolean readable = tt_elf_info(elf)->machine == EM_X86_64;
    return (Reader){tt_decoder_new(MAX(function->size, 1)),
                    readable ? tt_elf_bytes(elf, function->address, function->size) : NULL,
                    function,
                    {.end = function->address}};
}

static gboolean read_next(Reader *reader) {
    guint64 address = reader->instruction.end, offset = address - reader->function->address;
    return reader->bytes && offset < reader->function->size &&
           tt_decode_instruction(reader->decoder, reader->bytes + offset,
                                 reader->function->size - offset, address, &reader->instruction);
}

const char *tt_import_loaded_before(TtElf *elf, const TtElfFunction *function, guint64 address) {
    enum { REGISTERS = 16 };
    // Other calls are not worth decoding the function for.
    const guint8 *call = tt_elf_bytes(elf, address - 2, 2);
    if (!call || call[0] != CALL_OR_JUMP || (call[1] & ~7) != CALL_THROUGH_REGISTER)
        return NULL;
    guint64 slots[REGISTERS] = {0};
    Reader reader = open_reader(elf, function);
    const TtInstruction *at = &reader.instruction;
    while (read_next(&reader) && at->end < address) {
        if (at->traits & TT_INSTRUCTION_LOAD)
            slots[tt_loaded_register(at)] = at->target;
        for (guint i = 0; at->flow == TT_FLOW_CALL && i < REGISTERS; i++)
            slots[i] = tt_register_survives_calls(i) ? slots[i] : 0;
    }
    guint64 slot = at->end == address && at->traits & TT_INSTRUCTION_REGISTER
                       ? slots[tt_called_register(at)]
                       : 0;
    tt_decoder_free(reader.decoder);
    return slot ? through_slot(elf, address, slot).import : NULL;
}

GArray *tt_branches_out_of(TtElf *elf, const TtElfFunction *function) {
    GArray *branches = g_array_new(FALSE, FALSE, sizeof(TtBranchInfo));
    Reader reader = open_reader(elf, function);
    for (const TtInstruction *at = &reader.instruction; read_next(&reader);) {
        if ((at->flow != TT_FLOW_JUMP && at->flow != TT_FLOW_BRANCH) ||
            (tt_is_direct(at) && at->target - function->address < function->size))
            continue;
        TtBranchInfo branch = {TT_BRANCH_INDIRECT, .address = at->address};
        if (tt_is_direct(at))
            branch = to_target(elf, at->address, at->target);
        else if (at->traits & TT_INSTRUCTION_RELATIVE)
            branch = through_slot(elf, at->address, at->target);
        g_array_append_val(branches, branch);
    }
    tt_decoder_free(reader.decoder);
    return branches;
}

// A branch before the first push is an early exit, which the prologue follows.
guint32 tt_least_frame_size(TtElf *elf, const TtElfFunction *function) {
    Reader reader = open_reader(elf, function);
    guint32 size = 0;
    for (int i = 0; i < PROLOGUE_INSTRUCTIONS && read_next(&reader); i++) {
        const TtInstruction *at = &reader.instruction;
        if (at->pushed < 0 || (size > 0 && at->flow >= TT_FLOW_CALL))
            break;
        size += at->pushed;
    }
    tt_decoder_free(reader.decoder);
    return size;
}

// The code ends where it cannot go on, and no branch leads further.
guint32 tt_reachable_size(TtElf *elf, const TtElfFunction *function) {
    Reader reader = open_reader(elf, function);
    guint64 furthest = 0;
    guint32 size = function->size;
    for (const TtInstruction *at = &reader.instruction; read_next(&reader);) {
        if (at->flow == TT_FLOW_JUMP && !tt_is_direct(at))
            break;
        if (at->flow != TT_FLOW_CALL && tt_is_direct(at) &&
            at->target - function->address < function->size)
            furthest = MAX(furthest, at->target);
        if (tt_ends_flow(at) && at->end > furthest) {
            size = at->end - function->address;
            break;
        }
    }
    tt_decoder_free(reader.decoder);
    return size;
}
