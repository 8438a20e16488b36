#include "collector/host/patch/freestanding.h"

#include "collector/host/patch/go.h"

#include <glib/gi18n.h>

#define LOADER_HOOK "_dl_debug_state"

gboolean tt_module_is_loader(TtElf *module) {
    return tt_elf_exports(module, LOADER_HOOK) && !tt_elf_info(module)->is_static;
}

gboolean tt_freestanding_needs_sweep(TtElf *module) {
    return tt_module_is_loader(module) || tt_elf_exports(module, "clone");
}

void tt_code_map_place_loader_calls(TtCodeMap *map) {
    if (!tt_module_is_loader(map->elf) || !tt_elf_defines(map->elf, LOADER_HOOK, &map->loader_hook))
        return;
    for (guint i = 0; i < map->edges->len; i++) {
        const TtEdgeOut *edge = &g_array_index(map->edges, TtEdgeOut, i);
        TtInstruction call;
        if (edge->target == map->loader_hook && tt_code_map_decode(map, edge->from, &call) &&
            call.field_size == sizeof(guint32))
            g_array_append_vals(map->detours, &(TtDetour){edge->from, 0}, 1);
    }
}

const char *tt_freestanding_find_fault(const TtCodeMap *map) {
    if (map->missed_clones)
        return N_("It starts threads or processes by a system call that Ticktree cannot intercept, "
                  "so their calls could not be told apart.");
    if (tt_elf_info(map->elf)->go && !tt_go_has_signal_patch(map))
        return N_("Go’s signal handler was not found in it, or cannot be patched.");
    return NULL;
}
