#include "collector/runtime/base/modules.h"

#include "collector/runtime/base/interpose.h"
#include "collector/runtime/base/text.h"
#include "collector/runtime/ipc/rpc-client.h"
#include "collector/runtime/patch/plans.h"
#include "collector/runtime/timing/context-tree.h"

#include <dlfcn.h>
#include <link.h>

enum { MAX_MODULES = 4096 };

// Hooks read these without a lock. `end` is 0 in a free entry, and is set last.
typedef struct {
    uintptr_t start, end, bias;
    uint64_t name_hash;
    uint32_t id;
    bool present;
    bool asked; // Whether it throws.
    TtArea *area;
} Module;

static Module modules[MAX_MODULES];
static size_t module_count;
static enum { NO_UNWINDER, OTHER_UNWINDER, LIBUNWIND, LIBUNWIND_IN_USE } unwinder;

static const Module *module_at(uintptr_t address) {
    for (const Module *module = modules; module < modules + TT_READ(module_count); module++)
        if (address < __atomic_load_n(&module->end, __ATOMIC_ACQUIRE) && address >= module->start)
            return module;
    return NULL;
}

bool tt_modules_hold(uintptr_t address) {
    return module_at(address);
}

TtPlace tt_modules_place(uintptr_t address) {
    const Module *module = module_at(address);
    return module && module->id ? tt_place(module->id, address - module->bias)
                                : tt_place(TT_MODULE_UNKNOWN, address);
}

TtPlace tt_modules_function_place(uintptr_t address, bool may_update) {
    TtPlace place = tt_modules_place(address);
    if (tt_place_module(place) != TT_MODULE_UNKNOWN || !may_update || tt_runtime.calibrating)
        return place;
    tt_modules_update();
    return tt_modules_place(address);
}

static Module describe(const struct dl_phdr_info *info) {
    Module module = {.start = UINTPTR_MAX, .bias = info->dlpi_addr, .present = true};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = module.bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD) {
            module.start = start < module.start ? start : module.start;
            module.end = end > module.end ? end : module.end;
        }
    }
    module.name_hash = tt_hash_text(info->dlpi_name);
    return module;
}

static Module *find(const Module *wanted) {
    for (Module *module = modules; module < modules + module_count; module++)
        if (module->end == wanted->end && module->start == wanted->start &&
            module->name_hash == wanted->name_hash)
            return module;
    return NULL;
}

static int mark_present(struct dl_phdr_info *info, size_t size, void *unused) {
    Module loaded = describe(info), *known = find(&loaded);
    if (known)
        known->present = true;
    return 0;
}

// Modules come in the order in which the loader searches them, so the first unwinder is the one.
static void note_unwinder(const char *path) {
    for (const char *name = path; *name && unwinder == NO_UNWINDER; name++)
        if (tt_after(name, "/libunwind.so.8"))
            unwinder = LIBUNWIND;
        else if (tt_after(name, "/libgcc_s.so.") || tt_after(name, "/libunwind.so.1"))
            unwinder = OTHER_UNWINDER;
}

static void note_thrower(Module *module) {
    if (unwinder != LIBUNWIND || !module->end || module->asked)
        return;
    module->asked = true;
    TtQuestion question = {.kind = TT_REQUEST_THROWS, .address = tt_place(module->id, 0)};
    if (tt_rpc_ask(&question) && question.answer)
        TT_PUBLISH(unwinder, LIBUNWIND_IN_USE);
}

bool tt_modules_throw_through_libunwind(void) {
    return TT_READ(unwinder) == LIBUNWIND_IN_USE;
}

static int introduce(struct dl_phdr_info *info, size_t size, void *unused) {
    Module loaded = describe(info), *entry = modules;
    if (!loaded.end || find(&loaded))
        return 0;
    note_unwinder(info->dlpi_name);
    while (entry < modules + module_count && entry->end)
        entry++;
    TtQuestion question = {
        .kind = TT_REQUEST_MODULE, .address = loaded.start, .text = info->dlpi_name};
    if (entry == modules + MAX_MODULES || !tt_rpc_ask(&question))
        return 1;
    *entry = (Module){
        .start = loaded.start,
        .bias = loaded.bias,
        .name_hash = loaded.name_hash,
        .id = (uint32_t)question.answer,
        .present = true,
    };
    TT_PUBLISH(entry->end, loaded.end);
    if (entry == modules + module_count)
        TT_PUBLISH(module_count, module_count + 1);
    if (question.value >= 0)
        entry->area = tt_plans_apply(question.value, entry->id, entry->bias);
    return 0;
}

// Runs inside dl_iterate_phdr, whose recursive lock serves for the table too. A lock of the
// runtime's own could deadlock with a hook that runs under that one.
static int update_locked(struct dl_phdr_info *info, size_t size, void *unused) {
    for (size_t i = 0; i < module_count; i++)
        modules[i].present = false;
    TT_NEXT(dl_iterate_phdr, DL_ITERATE_PHDR)(mark_present, NULL);
    for (Module *module = modules; module < modules + module_count; module++)
        if (module->end && !module->present) {
            TT_PUBLISH(module->end, 0);
            tt_tree_forget_module(module->id);
            tt_plans_release(module->area);
        }
    TT_NEXT(dl_iterate_phdr, DL_ITERATE_PHDR)(introduce, NULL);
    for (size_t i = 0; i < module_count; i++)
        note_thrower(&modules[i]);
    return 1;
}

void tt_modules_update(void) {
    if (!tt_runtime_is_recording())
        return;
    int64_t start = tt_thread_begin_aside();
    TtMute mute = tt_thread_mute();
    TT_NEXT(dl_iterate_phdr, DL_ITERATE_PHDR)(update_locked, NULL);
    tt_thread_unmute(mute);
    tt_thread_end_aside(start);
}

void tt_modules_start(void) {
    module_count = 0;
    unwinder = NO_UNWINDER;
    tt_modules_update();
    tt_plans_watch_loader(tt_modules_update);
}

// Unlike dlopen, it does not care who calls it.
TT_EXPORT int dlclose(void *handle) {
    int result = TT_NEXT(dlclose, DLCLOSE)(handle);
    tt_modules_update();
    return result;
}
