#include "collector/runtime/base/modules.h"

enum { MAX_MODULES = 4096 };

// Hooks read these without a lock, so `end` is set last and cleared first.
static TtLoadedModule modules[MAX_MODULES];
static size_t module_count;
static void (*finder)(void);
static bool libunwind_in_use;
uint32_t tt_modules_removals;

const TtLoadedModule *tt_modules_at(uintptr_t address) {
    for (const TtLoadedModule *module = modules; module < modules + TT_READ(module_count); module++)
        if (address < __atomic_load_n(&module->end, __ATOMIC_ACQUIRE) && address >= module->start)
            return module;
    return NULL;
}

bool tt_modules_hold(uintptr_t address) {
    return tt_modules_at(address);
}

bool tt_modules_is_patched(uintptr_t address) {
    const TtLoadedModule *module = tt_modules_at(address);
    return module && module->area;
}

TtPlace tt_modules_place(uintptr_t address) {
    const TtLoadedModule *module = tt_modules_at(address);
    return module ? tt_place(module->id, address - module->bias)
                  : tt_place(TT_MODULE_UNKNOWN, address);
}

bool tt_modules_has_patched_functions(TtPlace place) {
    for (const TtLoadedModule *module = modules; module < modules + TT_READ(module_count); module++)
        if (module->id == tt_place_module(place) && TT_READ(module->end))
            return module->has_patched_functions;
    return false;
}

TtPlace tt_modules_function_place(uintptr_t address, bool may_update) {
    void (*update)(void) = TT_READ(finder);
    if (may_update && update && !tt_runtime.calibrating && !tt_modules_at(address))
        update();
    return tt_modules_place(address);
}

bool tt_modules_throw_through_libunwind(void) {
    return TT_READ(libunwind_in_use);
}

void tt_modules_note_libunwind(void) {
    TT_PUBLISH(libunwind_in_use, true);
}

void tt_modules_clear(void) {
    module_count = 0;
    libunwind_in_use = false;
}

void tt_modules_set_finder(void (*update)(void)) {
    TT_PUBLISH(finder, update);
}

TtLoadedModule *tt_modules_list(size_t *count) {
    *count = TT_READ(module_count);
    return modules;
}

TtLoadedModule *tt_modules_add(const TtLoadedModule *module) {
    TtLoadedModule *entry = modules, unpublished = *module;
    while (entry < modules + module_count && entry->dynamic)
        entry++;
    if (entry == modules + MAX_MODULES)
        return NULL;
    unpublished.end = 0;
    *entry = unpublished;
    TT_PUBLISH(entry->end, module->end);
    if (entry == modules + module_count)
        TT_PUBLISH(module_count, module_count + 1);
    return entry;
}

void tt_modules_remove(TtLoadedModule *module) {
    TT_PUBLISH(module->end, 0);
    module->dynamic = 0;
    TT_PUBLISH(tt_modules_removals, tt_modules_removals + 1);
}
