#include "collector/runtime/freestanding/loaded.h"

#include "collector/runtime/base/link-maps.h"
#include "collector/runtime/base/modules.h"
#include "collector/runtime/counters/blocks.h"
#include "collector/runtime/freestanding/counting.h"
#include "collector/runtime/ipc/rpc-client.h"
#include "collector/runtime/patch/plans.h"

static TtLoadedModule *find(TtPlacedModule placed) {
    size_t count;
    TtLoadedModule *modules = tt_modules_list(&count);
    for (TtLoadedModule *module = modules; module < modules + count; module++)
        if (module->dynamic == placed.address && module->bias == placed.bias)
            return module;
    return NULL;
}

static void introduce(TtPlacedModule placed) {
    if (!placed.address || find(placed))
        return;
    char plan_file[TT_PLAN_FILE_NAME_SIZE];
    TtRpcRequest question = {
        .kind = TT_REQUEST_MODULE,
        .address = placed.address,
        .module.loading = {placed.bias, tt_blocks_slot_count(), .is_freestanding = true},
        .reply = plan_file,
        .reply_size = sizeof plan_file,
    };
    if (!tt_rpc_ask(&question))
        return;
    uint32_t id = (uint32_t)question.answer;
    TtLoadedModule *module = tt_modules_add(&(TtLoadedModule){
        .start = id ? placed.bias + question.module.start : 0,
        .end = id ? placed.bias + question.module.end : 0,
        .bias = placed.bias,
        .dynamic = placed.address,
        .id = id,
    });
    if (module && question.value >= 0)
        module->area = tt_plans_apply(
            question.value, (TtPlanFile){plan_file, question.module.maps_code}, id, placed.bias);
    if (module && module->area)
        module->has_patched_functions = module->area->has_functions;
}

static void forget_unloaded(void) {
    size_t count;
    TtLoadedModule *modules = tt_modules_list(&count);
    for (TtLoadedModule *module = modules; module < modules + count; module++) {
        const struct link_map *map = tt_link_map_at(module->bias);
        if (!module->dynamic || (map && (uintptr_t)map->l_ld == module->dynamic))
            continue;
        tt_modules_remove(module);
        tt_counting_forget_module(module->id);
        tt_plans_release(module->area);
    }
}

void tt_loaded_update(void) {
    if (!TT_READ(tt_gate.open) || !tt_link_maps_are_settled())
        return;
    forget_unloaded();
    TT_EACH_LINK_NAMESPACE (space)
        for (const struct link_map *map = space->r_map; map; map = map->l_next)
            introduce((TtPlacedModule){map->l_addr, (uintptr_t)map->l_ld});
}

// Until the loader has a list of its own, the program is the only module on this one.
void tt_loaded_prepare(void) {
    static struct link_map program;
    static ElfW(Dyn) no_entries;
    const TtPlacement *placement = &ticktree_placement;
    bool is_static = !placement->loader.address;
    program.l_addr = placement->program.bias;
    program.l_ld = is_static ? &no_entries : (void *)placement->program.address;
    _r_debug.r_map = &program;
    _r_debug.r_state = is_static ? RT_CONSISTENT : RT_ADD;
}

void tt_loaded_begin(void) {
    const TtPlacement *placement = &ticktree_placement;
    bool is_static = !placement->loader.address;
    tt_modules_clear();
    introduce(is_static ? placement->program : placement->loader);
    if (!is_static)
        tt_loaded_update();
}
