// Puts a plan together: the code of its area, and the patches that lead there.
#include "collector/host/patch/x86_64/caches.h"
#include "collector/host/patch/x86_64/stubs.h"
#include "collector/host/patch/x86_64/unwind.h"

#include <string.h>

enum { JUMP = 0xE9, SHORT_JUMP = 0xEB, CALL = 0xE8, LOAD_ADDRESS = 0x8D };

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
            patch_slot_use(emitter, &use, site ? site->stub : import->way_in);
        else if (without_mcount && tt_marks(map, address) & TT_MARK_MCOUNT && size <= sizeof nop)
            memcpy(tt_plan_builder_add_patch(&emitter->builder, address, size)->after,
                   nop + sizeof nop - size, size);
    }
}

static void put_loader_hook(TtEmitter *emitter) {
    tt_plan_builder_note_origin(&emitter->builder, emitter->map->loader_hook, FALSE);
    emitter->loader_hook = tt_emitter_here(emitter);
    tt_emit_to_area(emitter, "\xFF\x15", 2, offsetof(TtArea, loader_changed));
    tt_emit_to_module(emitter, "\xE9", 1, emitter->map->loader_hook);
}

static void put_area(TtEmitter *emitter) {
    TtCodeMap *map = emitter->map;
    TtPlanBuilder *builder = &emitter->builder;
    guint32 bare_return = tt_emitter_here(emitter);
    builder->slots = tt_count_plain_sites(map);
    tt_plan_builder_set_32(builder, offsetof(TtArea, plain_sites), builder->slots);
    tt_emit_exit(emitter);
    tt_emit_imports(emitter);
    tt_emit_site_stubs(emitter, TRUE);
    guint32 functions = tt_emitter_here(emitter);
    if (map->loader_hook)
        put_loader_hook(emitter);
    for (guint i = 0, next_exit = 0; i < map->ranges->len; i++) {
        TtCodeRange *range = tt_code_range(map, i);
        if (range->way != TT_WAY_NONE)
            tt_emit_function(emitter, range);
        if (range->way != TT_WAY_NONE && !(range->traits & TT_RANGE_UNCOUNTED))
            tt_plan_builder_set_32(builder, offsetof(TtArea, has_functions), TRUE);
        put_exits(emitter, range, &next_exit, bare_return);
    }
    tt_emit_site_stubs(emitter, FALSE);
    tt_emitter_link(emitter);
    tt_plan_builder_append_unwind_table(builder, functions);
    tt_plan_builder_append_table(builder, builder->slot_uses, offsetof(TtArea, slot_uses));
    tt_plan_builder_append_table(builder, builder->switches, offsetof(TtArea, switches));
    tt_plan_builder_append_table(builder, builder->traces, offsetof(TtArea, traces));
    tt_plan_builder_set_32(builder, offsetof(TtArea, slots), builder->slots);
    if (map->go_end) {
        guint64 start = tt_elf_info(map->elf)->start;
        tt_plan_builder_set_32(builder, offsetof(TtArea, go_code.start), map->go_start - start);
        tt_plan_builder_set_32(builder, offsetof(TtArea, go_code.end), map->go_end - start);
    }
}

TtPlan *tt_code_map_emit(TtCodeMap *map, gboolean without_mcount) {
    g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(TtBranch));
    TtEmitter emitter = {.map = map, .branches = branches, .cache_ways = tt_cache_ways(map)};
    tt_plan_builder_init(&emitter.builder, map->elf);
    put_area(&emitter);
    patch_slot_uses(&emitter, map->import_sites, without_mcount);
    if (map->call_sites->len > 0)
        patch_slot_uses(&emitter, map->indirect, FALSE);
    for (guint i = 0; i < map->ranges->len; i++) {
        const TtCodeRange *range = tt_code_range(map, i);
        if (range->way == TT_WAY_JUMP)
            patch_way(&emitter, range->site, range->hop, range->way_in);
    }
    for (guint i = 0; i < map->detours->len; i++) {
        const TtDetour *detour = &g_array_index(map->detours, TtDetour, i);
        if (!(tt_marks(map, detour->address) & TT_MARK_MOVED))
            patch_detour(&emitter, detour);
    }
    return tt_plan_builder_finish(&emitter.builder);
}
