// Writes the trampolines, and the patches that lead to them.
//
//              .quad   function            its entry, or the GOT slot of a library function
//     entry:   call    *slot(%rip)         TtArea.open, enter, count or withdraw
//              jmp     *-16(%rsp)          to `resume`, or to a return stub that calls it
//     resume:  mov     -96(%rsp), %r11
//              the displaced instructions
//              jmp     the rest of the function
//
// After TtArea.open the displaced instructions come at once, and "jmp *exit(%rip)" stands for each
// of the function's returns.
#include "collector/host/patch/code-map.h"
#include "collector/host/patch/x86_64/unwind.h"

#include <string.h>

enum { JUMP = 0xE9, SHORT_JUMP = 0xEB, CALL = 0xE8, LOAD_ADDRESS = 0x8D };

// A branch in the area, whose destination may be a copy that is not written yet.
typedef struct {
    guint64 from, target;
    guint32 field;
    gboolean call;
} Link;

typedef struct {
    TtCodeMap *map;
    TtPlanBuilder builder;
    GArray *links;
    guint32 exit;    // A jump through TtArea.exit, for a "ret" that has room for no more.
    guint next_site; // In the map's `return_sites`.
} Emitter;

static guint32 here(const Emitter *emitter) {
    return emitter->builder.area->len;
}

static void put(Emitter *emitter, const char *bytes, gsize size) {
    tt_plan_builder_append(&emitter->builder, bytes, size);
}

// Appends an instruction that ends in a distance to `target`, in the area.
static void put_to_area(Emitter *emitter, const char *opcode, gsize size, guint32 target) {
    put(emitter, opcode, size);
    put(emitter, "\0\0\0\0", 4);
    tt_plan_builder_set_32(&emitter->builder, here(emitter) - 4, target - here(emitter));
}

static void put_to_module(Emitter *emitter, const char *opcode, gsize size, guint64 target) {
    put_to_area(emitter, opcode, size, 0);
    tt_plan_builder_set_distance(&emitter->builder, here(emitter) - 4, here(emitter), target);
}

static void put_branch(Emitter *emitter, const char *opcode, gsize size, Link link) {
    put_to_area(emitter, opcode, size, 0);
    link.field = here(emitter) - 4;
    g_array_append_val(emitter->links, link);
}

static guint32 put_entry(Emitter *emitter, guint64 function, guint32 slot) {
    tt_plan_builder_align(&emitter->builder, 8);
    tt_plan_builder_append_address(&emitter->builder, function);
    guint32 entry = here(emitter);
    put_to_area(emitter, "\xFF\x15", 2, slot);
    if (slot != offsetof(TtArea, open))
        put(emitter, "\xFF\x64\x24\xF0\x4C\x8B\x5C\x24\xA0", 9);
    return entry;
}

static guint32 stub_slot(gboolean sensitive) {
    return sensitive ? offsetof(TtArea, count) : offsetof(TtArea, enter);
}

static void put_exit(Emitter *emitter) {
    put_to_area(emitter, "\xFF\x25", 2, offsetof(TtArea, exit));
}

// The import that an instruction goes through, if it has a trampoline.
static const TtImport *wrapped_import(const Emitter *emitter, const TtInstruction *instruction) {
    const TtImport *import = instruction->traits & TT_INSTRUCTION_RELATIVE
                                 ? tt_code_map_import(emitter->map, instruction->target)
                                 : NULL;
    return import && import->trampoline ? import : NULL;
}

static void put_copy(Emitter *emitter, const TtInstruction *instruction) {
    guint32 start = here(emitter);
    put(emitter, (const char *)instruction->bytes, instruction->end - instruction->address);
    if (instruction->traits & TT_INSTRUCTION_RELATIVE)
        tt_plan_builder_set_distance(&emitter->builder, start + instruction->field, here(emitter),
                                     instruction->target);
}

// Appends a jump to wherever a call or a jump leads.
static void put_transfer(Emitter *emitter, const TtInstruction *instruction) {
    const TtImport *import = wrapped_import(emitter, instruction);
    guint32 start = here(emitter);
    if (tt_is_direct(instruction)) {
        put_branch(emitter, "\xE9", 1,
                   (Link){instruction->address, instruction->target, 0,
                          instruction->flow == TT_FLOW_CALL});
    } else if (import) {
        put_to_area(emitter, "\xE9", 1, import->trampoline);
    } else {
        put_copy(emitter, instruction);
        guint8 *modrm = &emitter->builder.area->data[start + instruction->modrm_at];
        if (instruction->flow == TT_FLOW_CALL)
            *modrm = (*modrm & 0xC7) | 4 << 3;
    }
}

// The callee must find the original return address. A real call comes first all the same: without
// it the processor would mispredict not just this return, but every later one up the stack.
static void put_call(Emitter *emitter, const TtInstruction *instruction) {
    TtPlanBuilder *builder = &emitter->builder;
    put_to_area(emitter, "\xE8", 1, here(emitter) + 5 + 8);
    guint32 word = here(emitter);
    tt_plan_builder_append_address(builder, instruction->end);
    tt_plan_builder_note_origin(builder, instruction->address, TRUE);
    put(emitter, "\x48\x8D\x64\x24\x08", 5); // lea 8(%rsp), %rsp
    tt_plan_builder_note_origin(builder, instruction->address, FALSE);
    put_to_area(emitter, "\xFF\x35", 2, word); // push word(%rip)
    tt_plan_builder_note_origin(builder, instruction->address, TRUE);
    put_transfer(emitter, instruction);
}

static gboolean is_site(const TtCodeMap *map, guint64 address) {
    const guint64 *sites = (const guint64 *)map->sites->data;
    guint at = tt_rows_below(sites, map->sites->len, sizeof *sites, address);
    return at < map->sites->len && sites[at] == address;
}

// Returns whether the code after it is reached.
static gboolean put_instruction(Emitter *emitter, const TtCodeRange *range,
                                const TtInstruction *instruction) {
    TtPlanMove move = {instruction->address, here(emitter)};
    g_array_append_val(emitter->builder.moves, move);
    if (instruction->flow == TT_FLOW_NOP ||
        tt_marks(emitter->map, instruction->address) & TT_MARK_COUNTER)
        return TRUE;
    tt_plan_builder_note_origin(&emitter->builder, instruction->address, FALSE);
    if (instruction->flow == TT_FLOW_CALL) {
        put_call(emitter, instruction);
    } else if (instruction->flow == TT_FLOW_RETURN && range->traits & TT_RANGE_RETURNS_PATCHED) {
        put_exit(emitter);
    } else if (instruction->flow == TT_FLOW_JUMP) {
        put_transfer(emitter, instruction);
    } else if (instruction->flow == TT_FLOW_BRANCH) {
        const char opcode[] = {0x0F, (char)(0x80 | (instruction->opcode & 0xF))};
        put_branch(emitter, opcode, 2, (Link){instruction->address, instruction->target, 0, FALSE});
    } else if (instruction->traits & TT_INSTRUCTION_LOAD &&
               is_site(emitter->map, instruction->address)) {
        const guint8 opcode[] = {instruction->bytes[0], LOAD_ADDRESS, instruction->bytes[2]};
        put_to_area(emitter, (const char *)opcode, 3,
                    wrapped_import(emitter, instruction)->trampoline);
    } else {
        put_copy(emitter, instruction);
    }
    return instruction->flow != TT_FLOW_CALL && !tt_ends_flow(instruction);
}

static guint32 function_slot(const TtCodeMap *map, const TtCodeRange *range) {
    if (range->traits & TT_RANGE_CLONES)
        return offsetof(TtArea, withdraw);
    if (range->traits & TT_RANGE_RETURNS_PATCHED)
        return offsetof(TtArea, open);
    return stub_slot((tt_marks(map, range->address) & TT_MARK_SENSITIVE) != 0);
}

static void put_function(Emitter *emitter, TtCodeRange *range) {
    guint64 at = range->way == TT_WAY_JUMP ? range->site : range->address;
    tt_plan_builder_note_origin(&emitter->builder, at, FALSE);
    range->trampoline = put_entry(emitter, range->address, function_slot(emitter->map, range));
    gboolean flows = TRUE;
    TtInstruction instruction;
    for (; at < range->moved_end; at = instruction.end) {
        tt_code_map_decode(emitter->map, at, &instruction);
        flows = put_instruction(emitter, range, &instruction);
    }
    if (flows) {
        tt_plan_builder_note_origin(&emitter->builder, at, FALSE);
        if (at == range->end) // It runs on into the next function.
            put_branch(emitter, "\xE9", 1, (Link){at - 1, at, 0, FALSE});
        else
            put_to_module(emitter, "\xE9", 1, at);
    }
}

// Where in the area a branch has to go instead of its target; 0 if the target is still right.
static guint32 destination(const Emitter *emitter, Link link) {
    const TtCodeMap *map = emitter->map;
    guint marks = tt_marks(map, link.target);
    const TtCodeRange *range =
        marks & (TT_MARK_MOVED | TT_MARK_ENTRY) ? tt_code_map_range_at(map, link.target) : NULL;
    if (!range || range->way == TT_WAY_NONE)
        return 0;
    if (link.call || !tt_code_map_is_loop(map, range, link.from, link.target))
        return link.target == range->address ? range->trampoline : 0;
    if (!(marks & TT_MARK_MOVED))
        return 0;
    const GArray *moves = emitter->builder.moves;
    guint row = tt_rows_below(moves->data, moves->len, sizeof(TtPlanMove), link.target);
    return g_array_index(moves, TtPlanMove, row).copy;
}

static void resolve_links(Emitter *emitter) {
    for (guint i = 0; i < emitter->links->len; i++) {
        Link link = g_array_index(emitter->links, Link, i);
        guint32 copy = destination(emitter, link);
        if (copy)
            tt_plan_builder_set_32(&emitter->builder, link.field, copy - (link.field + 4));
        else
            tt_plan_builder_set_distance(&emitter->builder, link.field, link.field + 4,
                                         link.target);
    }
}

// Makes a patch end in the distance to `target`, in the area.
static void aim(TtPlanPatch *patch, guint32 target) {
    guint32 distance = target - (patch->address + patch->size);
    patch->distance_at = patch->size - 4;
    memcpy(patch->after + patch->distance_at, &distance, sizeof distance);
}

static TtPlanPatch *patch_jump(Emitter *emitter, guint64 address, guint32 target) {
    TtPlanPatch *patch = tt_plan_builder_add_patch(&emitter->builder, address, TT_JUMP_BYTES);
    patch->after[0] = JUMP;
    aim(patch, target);
    return patch;
}

// A bare "ret" gets a copy too, for the branches to it from other copies.
static void put_returns(Emitter *emitter, const TtCodeRange *range) {
    const GArray *sites = emitter->map->return_sites;
    for (; emitter->next_site < sites->len; emitter->next_site++) {
        const TtReturnSite *site = &g_array_index(sites, TtReturnSite, emitter->next_site);
        if (site->address >= range->end)
            break;
        guint32 copy = here(emitter);
        TtInstruction instruction = {0};
        for (guint64 at = site->address; at < site->end; at = instruction.end) {
            tt_code_map_decode(emitter->map, at, &instruction);
            put_instruction(emitter, range, &instruction);
        }
        patch_jump(emitter, site->address,
                   instruction.address == site->address ? emitter->exit : copy);
    }
}

static void patch_entry(Emitter *emitter, const TtCodeRange *range) {
    if (range->hop) {
        TtPlanPatch *patch =
            tt_plan_builder_add_patch(&emitter->builder, range->site, TT_SHORT_JUMP_BYTES);
        patch->after[0] = SHORT_JUMP;
        patch->after[1] = range->hop - (range->site + TT_SHORT_JUMP_BYTES);
    }
    TtPlanPatch *jump =
        patch_jump(emitter, range->hop ? range->hop : range->site, range->trampoline);
    jump->is_jump = range->hop != 0;
}

static void patch_detour(Emitter *emitter, const TtDetour *detour) {
    TtInstruction branch;
    tt_code_map_decode(emitter->map, detour->address, &branch);
    guint32 target =
        destination(emitter, (Link){branch.address, branch.target, 0, branch.flow == TT_FLOW_CALL});
    // Prefixes stay as they are.
    guint64 opcode = branch.address + branch.field - 1;
    TtPlanPatch *patch =
        tt_plan_builder_add_patch(&emitter->builder, opcode, 1 + branch.field_size);
    if (detour->hop) {
        patch->after[1] = detour->hop - branch.end;
        patch_jump(emitter, detour->hop, target)->is_jump = TRUE;
    } else {
        aim(patch, target);
    }
}

static void patch_site(Emitter *emitter, guint64 address, gboolean without_counters) {
    TtInstruction site;
    tt_code_map_decode(emitter->map, address, &site);
    guint size = site.end - address;
    const TtImport *import = wrapped_import(emitter, &site);
    if (import && site.flow == TT_FLOW_JUMP) {
        patch_jump(emitter, address, import->trampoline);
    } else if (import && site.traits & TT_INSTRUCTION_LOAD) {
        TtPlanPatch *patch = tt_plan_builder_add_patch(&emitter->builder, address, size);
        patch->after[1] = LOAD_ADDRESS;
        aim(patch, import->trampoline);
    } else if (import) {
        // A harmless prefix keeps the length, and with it the return address.
        TtPlanPatch *patch = tt_plan_builder_add_patch(&emitter->builder, address, size);
        patch->after[0] = 0x67;
        patch->after[1] = CALL;
        aim(patch, import->trampoline);
    } else if (without_counters && size <= 6) {
        static const guint8 nop[] = {0x66, 0x0F, 0x1F, 0x44, 0x00, 0x00};
        memcpy(tt_plan_builder_add_patch(&emitter->builder, address, size)->after, nop + 6 - size,
               size);
    }
}

static void put_imports(Emitter *emitter) {
    const TtCodeMap *map = emitter->map;
    for (guint i = 0; i < map->sites->len; i++) {
        TtInstruction site;
        tt_code_map_decode(map, g_array_index(map->sites, guint64, i), &site);
        TtImport *import = tt_is_direct(&site) ? NULL : tt_code_map_import(map, site.target);
        if (!import || !import->wanted || import->trampoline)
            continue;
        import->trampoline = put_entry(emitter, import->slot, stub_slot(import->sensitive));
        put_to_module(emitter, "\xFF\x25", 2, import->slot);
    }
}

static gboolean can_patch(const TtCodeMap *map, guint64 address) {
    return !(tt_marks(map, address) & TT_MARK_MOVED) &&
           !tt_code_map_any(map, address, address + TT_JUMP_BYTES, TT_MARK_DATA);
}

TtPlan *tt_code_map_emit(TtCodeMap *map, gboolean without_counters) {
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(Link));
    Emitter emitter = {.map = map, .links = links};
    tt_plan_builder_init(&emitter.builder, map->elf);
    emitter.exit = here(&emitter);
    put_exit(&emitter);
    put_imports(&emitter);
    guint32 functions = here(&emitter);
    for (guint i = 0; i < map->ranges->len; i++)
        if (tt_code_range(map, i)->way != TT_WAY_NONE) {
            put_function(&emitter, tt_code_range(map, i));
            put_returns(&emitter, tt_code_range(map, i));
        }
    resolve_links(&emitter);
    tt_plan_builder_append_unwind_table(&emitter.builder, functions);

    for (guint i = 0; i < map->sites->len; i++)
        if (can_patch(map, g_array_index(map->sites, guint64, i)))
            patch_site(&emitter, g_array_index(map->sites, guint64, i), without_counters);
    for (guint i = 0; i < map->ranges->len; i++)
        if (tt_code_range(map, i)->way == TT_WAY_JUMP)
            patch_entry(&emitter, tt_code_range(map, i));
    for (guint i = 0; i < map->detours->len; i++)
        if (!(tt_marks(map, g_array_index(map->detours, TtDetour, i).address) & TT_MARK_MOVED))
            patch_detour(&emitter, &g_array_index(map->detours, TtDetour, i));
    return tt_plan_builder_finish(&emitter.builder);
}
