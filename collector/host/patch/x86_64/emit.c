// Writes the trampolines and the counter stubs, which stubs.h draws, and the patches that lead to
// them.
//
// Where every call is timed there are no stubs, and a trampoline is:
//
//              .quad   function
//     entry:   call    *slot(%rip)         TtArea.open, enter, count or withdraw
//              jmp     *-16(%rsp)          to `resume`, or to a return stub that calls it
//     resume:  mov     -96(%rsp), %r11
//              the displaced instructions
//              jmp     the rest of the function
//
// After TtArea.open the displaced instructions come at once, and "jmp *exit(%rip)" stands for each
// of the function's returns.
#include "collector/host/patch/x86_64/emitter.h"
#include "collector/host/patch/x86_64/unwind.h"
#include "collector/protocol/stubs.h"

#include <string.h>

enum { JUMP = 0xE9, SHORT_JUMP = 0xEB, CALL = 0xE8, LOAD_ADDRESS = 0x8D };

enum {
    // A stub with its own copy of the displaced instructions spares each call a jump. Copies of
    // this many bytes stay within the reach of the stub's short branches.
    LONGEST_OWN_COPY = 16,
    // In a module with more sites, the time to write the copies outweighs that.
    MOST_OWN_COPIES = 1 << 17,
    STUB_ALIGNMENT = 16,
};

#define TO_RESUME "\xFF\x64\x24\xF0"  // jmp *-16(%rsp)
#define RESUME "\x4C\x8B\x5C\x24\xA0" // mov -96(%rsp), %r11

static guint32 put_entry(TtEmitter *emitter, guint64 function, guint32 slot) {
    tt_plan_builder_align(&emitter->builder, 8);
    tt_plan_builder_append_address(&emitter->builder, function);
    guint32 entry = tt_emitter_here(emitter);
    tt_emit_to_area(emitter, "\xFF\x15", 2, slot);
    if (slot == offsetof(TtArea, by_caller))
        tt_emit(emitter, (const guint8[]){0x7E, TT_AFTER_BODY - 2}, 2); // jle body
    if (slot != offsetof(TtArea, open))
        tt_emit(emitter, TO_RESUME RESUME, 9);
    return entry;
}

static guint32 put_callee_entry(TtEmitter *emitter, guint64 function, guint64 flags) {
    if (!emitter->map->times_every_call)
        return put_entry(emitter, function | flags, offsetof(TtArea, by_caller));
    return put_entry(emitter, function,
                     flags & TT_CALLEE_NEVER_TIMED ? offsetof(TtArea, count)
                                                   : offsetof(TtArea, enter));
}

static guint32 put_function_entry(TtEmitter *emitter, const TtCodeRange *range) {
    if (range->traits & TT_RANGE_CLONES)
        return put_entry(emitter, range->address, offsetof(TtArea, withdraw));
    if (range->traits & TT_RANGE_RETURNS_PATCHED)
        return put_entry(emitter, range->address, offsetof(TtArea, open));
    // A child has to come to the runtime before it uses a counter, and a timed call's end does.
    gboolean always = (range->traits & (TT_RANGE_KEEPS_TIMER | TT_RANGE_MAY_FORK)) != 0;
    gboolean never = (tt_marks(emitter->map, range->address) & TT_MARK_SENSITIVE) != 0;
    return put_callee_entry(emitter, range->address,
                            (always ? TT_CALLEE_ALWAYS_TIMED : 0) |
                                (never ? TT_CALLEE_NEVER_TIMED : 0));
}

static guint64 body_of(const TtCodeRange *range) {
    return range->way == TT_WAY_JUMP ? range->site : range->address;
}

static void put_function(TtEmitter *emitter, TtCodeRange *range) {
    tt_plan_builder_note_origin(&emitter->builder, body_of(range), FALSE);
    range->trampoline = put_function_entry(emitter, range);
    tt_emit_copies(emitter, range, body_of(range), range->moved_end, TRUE);
}

static void put_imports(TtEmitter *emitter) {
    const TtCodeMap *map = emitter->map;
    for (guint i = 0; i < map->import_sites->len; i++) {
        TtInstruction site;
        tt_code_map_decode(map, g_array_index(map->import_sites, guint64, i), &site);
        TtImport *import = tt_is_direct(&site) ? NULL : tt_code_map_import(map, site.target);
        if (!import || !import->wanted || import->trampoline)
            continue;
        tt_plan_builder_note_origin(&emitter->builder, import->slot, FALSE);
        import->trampoline =
            put_callee_entry(emitter, import->slot,
                             TT_CALLEE_LIBRARY | (import->sensitive ? TT_CALLEE_NEVER_TIMED : 0) |
                                 (import->keeps_timer ? TT_CALLEE_ALWAYS_TIMED : 0));
        tt_emit_to_module(emitter, "\xFF\x25", 2, import->slot);
    }
}

// Appends a short branch to be aimed later, and returns where it ends.
static guint32 put_forward_branch(TtEmitter *emitter, guint8 opcode) {
    tt_emit(emitter, (const guint8[]){opcode, 0}, 2);
    return tt_emitter_here(emitter);
}

static void aim_branch_here(TtEmitter *emitter, guint32 end) {
    g_assert(tt_emitter_here(emitter) - end <= TT_SHORT_FORWARD);
    emitter->builder.area->data[end - 1] = (guint8)(tt_emitter_here(emitter) - end);
}

static void put_fast_path(TtEmitter *emitter, const TtCallSite *site) {
    const TtCodeRange *callee = site->callee;
    if (!callee) {
        tt_emit_to_module(emitter, "\xFF\x25", 2, site->slot);
    } else if (callee->moved_end <= body_of(callee) + LONGEST_OWN_COPY &&
               emitter->map->call_sites->len <= MOST_OWN_COPIES) {
        tt_emit_copies(emitter, callee, body_of(callee), callee->moved_end, FALSE);
        tt_plan_builder_note_origin(&emitter->builder, body_of(callee), FALSE);
    } else {
        tt_emit_to_area(emitter, "\xE9", 1, callee->trampoline + TT_AFTER_CALL + TT_AFTER_BODY);
    }
}

static void put_slow_path(TtEmitter *emitter, const TtCallSite *site, guint32 fast) {
    guint64 function = site->callee ? site->callee->address : site->slot;
    guint32 trampoline = site->callee ? site->callee->trampoline : site->import->trampoline;
    tt_emit_to_area(emitter, "\xFF\x15", 2, offsetof(TtArea, by_site));
    guint32 after = tt_emitter_here(emitter);
    g_assert(after + 2 - fast <= TT_SHORT_BACK);
    tt_emit(emitter, (const guint8[]){0x7E, (guint8)(fast - (after + 2))}, 2); // jle fast
    tt_emit(emitter, TO_RESUME, 4);
    TtSiteRecord record = {(gint32)(trampoline + TT_AFTER_CALL - after),
                           (gint32)(site->address + site->size - function), site->is_jump};
    tt_emit(emitter, &record, sizeof record);
}

static void put_counter_stub(TtEmitter *emitter, TtCallSite *site) {
    TtPlanBuilder *builder = &emitter->builder;
    tt_plan_builder_align(builder, STUB_ALIGNMENT);
    site->stub = tt_emitter_here(emitter);
    tt_plan_builder_note_origin(builder, site->callee ? body_of(site->callee) : site->slot, FALSE);
    guint32 bound_elsewhere = 0;
    if (site->callee && site->import) {
        // The linker's own stubs may use %r11 too.
        tt_emit_to_module(emitter, "\x4C\x8D\x1D", 3, site->callee->address); // lea
        tt_emit_to_module(emitter, "\x4C\x39\x1D", 3, site->slot);            // cmp
        bound_elsewhere = put_forward_branch(emitter, 0x75);                  // jne
    }
    guint32 offset = builder->counters->len * sizeof(guint64);
    g_array_append_val(builder->counters, builder->area->len);
    tt_emit(emitter, "\x65\x66\xFF\x04\x25", TT_STUB_SLOT); // incw %gs:
    tt_emit(emitter, &offset, sizeof offset);
    guint32 fast = put_forward_branch(emitter, 0x7F); // jg slow
    put_fast_path(emitter, site);
    aim_branch_here(emitter, fast);
    put_slow_path(emitter, site, fast);
    if (bound_elsewhere) {
        aim_branch_here(emitter, bound_elsewhere);
        tt_emit_to_module(emitter, "\xFF\x25", 2, site->slot);
    }
}

// The jumps with neither a callee nor a GOT slot have been moved, and are counted in their copies.
static void put_stubs(TtEmitter *emitter, gboolean of_library_calls) {
    GArray *sites = emitter->map->call_sites;
    for (guint i = 0; i < sites->len; i++) {
        TtCallSite *site = &g_array_index(sites, TtCallSite, i);
        if ((site->import && !site->callee) != of_library_calls)
            continue;
        if (site->callee || site->import) {
            put_counter_stub(emitter, site);
        } else if (site->slot) {
            site->stub = tt_emitter_here(emitter);
            tt_emit_counted_jump(emitter, site);
        }
    }
}

// Makes a patch end in the distance to `target`, in the area.
static void aim(TtPlanPatch *patch, guint32 target) {
    guint32 distance = target - (patch->address + patch->size);
    patch->distance_at = patch->size - 4;
    memcpy(patch->after + patch->distance_at, &distance, sizeof distance);
}

static TtPlanPatch *patch_jump(TtEmitter *emitter, guint64 address, guint32 target) {
    TtPlanPatch *patch = tt_plan_builder_add_patch(&emitter->builder, address, TT_JUMP_BYTES);
    patch->after[0] = JUMP;
    aim(patch, target);
    return patch;
}

// Leads from `address` to `target`, through a jump at `hop` unless that is 0.
static void patch_way(TtEmitter *emitter, guint64 address, guint64 hop, guint32 target) {
    if (hop) {
        TtPlanPatch *patch =
            tt_plan_builder_add_patch(&emitter->builder, address, TT_SHORT_JUMP_BYTES);
        patch->after[0] = SHORT_JUMP;
        patch->after[1] = hop - (address + TT_SHORT_JUMP_BYTES);
    }
    patch_jump(emitter, hop ? hop : address, target)->is_jump = hop != 0;
}

// Copies the exit sites of a range, from number `*next` on. A bare "ret" leads to `bare_return`,
// but gets a copy too, for the branches to it from other copies.
static void put_exits(TtEmitter *emitter, const TtCodeRange *range, guint *next,
                      guint32 bare_return) {
    const GArray *sites = emitter->map->exit_sites;
    for (; *next < sites->len; ++*next) {
        const TtExitSite *site = &g_array_index(sites, TtExitSite, *next);
        if (site->address >= range->end)
            break;
        guint32 copy = tt_emitter_here(emitter);
        tt_emit_copies(emitter, range, site->address, site->end, TRUE);
        patch_way(emitter, site->address, site->hop,
                  site->end == site->address + 1 ? bare_return : copy);
    }
}

static void patch_detour(TtEmitter *emitter, const TtDetour *detour) {
    TtInstruction branch;
    tt_code_map_decode(emitter->map, detour->address, &branch);
    guint32 target = tt_emitter_destination(
        emitter, (TtBranch){branch.address, branch.target, 0, branch.flow == TT_FLOW_CALL});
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

// For an instruction that calls, jumps through or loads a GOT slot.
static void patch_slot_use(TtEmitter *emitter, const TtInstruction *use, guint32 target) {
    if (use->flow == TT_FLOW_JUMP) {
        patch_jump(emitter, use->address, target);
        return;
    }
    TtPlanPatch *patch =
        tt_plan_builder_add_patch(&emitter->builder, use->address, use->end - use->address);
    if (use->traits & TT_INSTRUCTION_LOAD) {
        patch->after[1] = LOAD_ADDRESS;
    } else {
        // A harmless prefix keeps the length, and with it the return address.
        patch->after[0] = 0x67;
        patch->after[1] = CALL;
    }
    aim(patch, target);
}

static void patch_slot_uses(TtEmitter *emitter, const GArray *addresses, gboolean without_mcount) {
    static const guint8 nop[] = {0x66, 0x0F, 0x1F, 0x44, 0x00, 0x00};
    const TtCodeMap *map = emitter->map;
    for (guint i = 0; i < addresses->len; i++) {
        guint64 address = g_array_index(addresses, guint64, i);
        TtInstruction use;
        if (tt_marks(map, address) & TT_MARK_MOVED ||
            tt_code_map_any(map, address, address + TT_JUMP_BYTES, TT_MARK_DATA) ||
            !tt_code_map_decode(map, address, &use))
            continue;
        const TtCallSite *site = tt_code_map_call_site(map, address);
        const TtImport *import = tt_emitter_wrapped_import(emitter, &use);
        guint size = use.end - address;
        if (site || (import && addresses == map->import_sites))
            patch_slot_use(emitter, &use, site ? site->stub : import->trampoline);
        else if (without_mcount && tt_marks(map, address) & TT_MARK_MCOUNT && size <= sizeof nop)
            memcpy(tt_plan_builder_add_patch(&emitter->builder, address, size)->after,
                   nop + sizeof nop - size, size);
    }
}

static void put_area(TtEmitter *emitter) {
    TtCodeMap *map = emitter->map;
    TtPlanBuilder *builder = &emitter->builder;
    guint32 bare_return = tt_emitter_here(emitter);
    tt_emit_exit(emitter);
    put_imports(emitter);
    put_stubs(emitter, TRUE);
    guint32 functions = tt_emitter_here(emitter);
    for (guint i = 0, next_exit = 0; i < map->ranges->len; i++) {
        TtCodeRange *range = tt_code_range(map, i);
        if (range->way != TT_WAY_NONE) {
            put_function(emitter, range);
            tt_plan_builder_set_32(builder, offsetof(TtArea, has_functions), TRUE);
        }
        put_exits(emitter, range, &next_exit, bare_return);
    }
    put_stubs(emitter, FALSE);
    tt_emitter_link(emitter);
    tt_plan_builder_append_unwind_table(builder, functions);
    tt_plan_builder_append_table(builder, builder->counters, offsetof(TtArea, counters));
}

TtPlan *tt_code_map_emit(TtCodeMap *map, gboolean without_mcount) {
    g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(TtBranch));
    TtEmitter emitter = {.map = map, .branches = branches};
    tt_plan_builder_init(&emitter.builder, map->elf);
    put_area(&emitter);
    patch_slot_uses(&emitter, map->import_sites, without_mcount);
    if (map->call_sites->len > 0)
        patch_slot_uses(&emitter, map->indirect, FALSE);
    for (guint i = 0; i < map->ranges->len; i++) {
        const TtCodeRange *range = tt_code_range(map, i);
        if (range->way == TT_WAY_JUMP)
            patch_way(&emitter, range->site, range->hop, range->trampoline);
    }
    for (guint i = 0; i < map->detours->len; i++) {
        const TtDetour *detour = &g_array_index(map->detours, TtDetour, i);
        if (!(tt_marks(map, detour->address) & TT_MARK_MOVED))
            patch_detour(&emitter, detour);
    }
    return tt_plan_builder_finish(&emitter.builder);
}
