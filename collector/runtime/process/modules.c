// The loader has two locks. fork() gives the child a fresh main lock, which dlopen() holds, but
// leaves the lock of dl_iterate_phdr() as it is: a child born while that is held can never load a
// library. So where the loader is watched, all this runs under the main lock. Elsewhere it takes
// the other only to read the lists, never to wait for the host.
#include "collector/runtime/process/modules.h"

#include "collector/runtime/base/interpose.h"
#include "collector/runtime/base/link-maps.h"
#include "collector/runtime/base/modules.h"
#include "collector/runtime/base/text.h"
#include "collector/runtime/counters/blocks.h"
#include "collector/runtime/counters/call-counters.h"
#include "collector/runtime/counters/slot-pages.h"
#include "collector/runtime/ipc/rpc-client.h"
#include "collector/runtime/patch/disable.h"
#include "collector/runtime/patch/loader.h"
#include "collector/runtime/patch/plans.h"
#include "collector/runtime/timing/context-tree.h"
#include "collector/runtime/timing/pacing.h"

#include <dlfcn.h>

enum { NAME_SIZE = 1024 };

// A module on its way into the table.
typedef struct {
    TtLoadedModule module;
    TtLoadedModule *entry;
    bool is_isolated; // In a namespace of dlmopen.
    bool continues;   // As in TtModuleLoading.
    char name[NAME_SIZE];
} Newcomer;

typedef bool Step(Newcomer *newcomer);

typedef struct {
    Step *step;
    Newcomer *newcomer;
    bool result;
} LockedStep;

static bool watching;
static enum { NO_UNWINDER, OTHER_UNWINDER, LIBUNWIND } unwinder;

// The table is mostly in the loader's order, so a search begins where the last one ended.
static TtLoadedModule *find(uintptr_t dynamic) {
    static size_t last;
    size_t count;
    TtLoadedModule *modules = tt_modules_list(&count);
    for (size_t i = 0; i < count; i++, last++)
        if (modules[last %= count].dynamic == dynamic)
            return &modules[last];
    return NULL;
}

static bool forget_unloaded(Newcomer *unused) {
    size_t count;
    TtLoadedModule *modules = tt_modules_list(&count);
    for (size_t i = 0; i < count; i++)
        modules[i].present = false;
    TT_EACH_LINK_NAMESPACE (space)
        for (const struct link_map *map = space->r_map; map; map = map->l_next) {
            TtLoadedModule *known = find((uintptr_t)map->l_ld);
            // The loader is listed in each namespace, under different names.
            if (known && known->bias == map->l_addr)
                known->present |= known->name_hash == tt_hash_text(map->l_name);
        }
    for (TtLoadedModule *module = modules; module < modules + count; module++)
        if (module->dynamic && !module->present) {
            tt_modules_remove(module);
            tt_tree_forget_module(module->id);
            tt_counters_forget_module(module->id);
            tt_plans_release(module->area);
        }
    return true;
}

// A plan depends on the modules that came with this one, so a watcher waits until all are there.
static bool find_newcomer(Newcomer *newcomer) {
    TT_EACH_LINK_NAMESPACE (space) {
        if (watching && space->r_state != RT_CONSISTENT)
            continue;
        for (const struct link_map *map = space->r_map; map; map = map->l_next) {
            if (!map->l_ld || find((uintptr_t)map->l_ld))
                continue;
            newcomer->module = (TtLoadedModule){
                .bias = map->l_addr,
                .dynamic = (uintptr_t)map->l_ld,
                .name_hash = tt_hash_text(map->l_name),
            };
            newcomer->is_isolated = space != tt_link_namespace_first();
            tt_append(newcomer->name, newcomer->name + NAME_SIZE, map->l_name);
            return true;
        }
    }
    return false;
}

// Another thread may have been quicker. False if the table is full.
static bool admit(Newcomer *newcomer) {
    bool known = find(newcomer->module.dynamic);
    newcomer->entry = known ? NULL : tt_modules_add(&newcomer->module);
    return known || newcomer->entry;
}

static int take_locked_step(struct dl_phdr_info *info, size_t size, void *data) {
    LockedStep *locked = data;
    locked->result = locked->step(locked->newcomer);
    return 1;
}

// The loader's lock serves for the table too. One of the runtime's own could deadlock with a hook
// that runs under the loader's.
static bool take_step(Step *step, Newcomer *newcomer) {
    if (watching)
        return step(newcomer);
    LockedStep locked = {.step = step, .newcomer = newcomer};
    TT_NEXT(dl_iterate_phdr, DL_ITERATE_PHDR)(take_locked_step, &locked);
    return locked.result;
}

// Modules come in the order in which the loader searches them, so the first unwinder is the one.
static void note_unwinder(const char *path) {
    for (const char *name = path; *name && unwinder == NO_UNWINDER; name++)
        if (tt_after(name, "/libunwind.so.8"))
            unwinder = LIBUNWIND;
        else if (tt_after(name, "/libgcc_s.so.") || tt_after(name, "/libunwind.so.1"))
            unwinder = OTHER_UNWINDER;
}

static void note_throwers(void) {
    size_t count;
    TtLoadedModule *modules = tt_modules_list(&count);
    for (TtLoadedModule *module = modules; module < modules + count; module++) {
        if (!module->end || module->asked || tt_modules_throw_through_libunwind())
            continue;
        module->asked = true;
        TtRpcRequest question = {.kind = TT_REQUEST_THROWS, .address = tt_place(module->id, 0)};
        if (tt_rpc_ask(&question) && question.answer)
            tt_modules_note_libunwind();
    }
}

static bool introduce(Newcomer *newcomer) {
    TtLoadedModule *module = &newcomer->module;
    char plan_file[TT_PLAN_FILE_NAME_SIZE];
    TtRpcRequest question = {
        .kind = TT_REQUEST_MODULE,
        .address = module->dynamic,
        .module.loading = {module->bias, tt_blocks_slot_count(), newcomer->is_isolated,
                           .continues = newcomer->continues},
        .text = newcomer->name,
        .reply = plan_file,
        .reply_size = sizeof plan_file,
    };
    if (!tt_rpc_ask(&question))
        return false;
    module->id = (uint32_t)question.answer;
    if (module->id) {
        module->start = module->bias + question.module.start;
        module->end = module->bias + question.module.end;
        if (question.module.unwind_index)
            module->unwind_index = module->bias + question.module.unwind_index;
    }
    if (!take_step(admit, newcomer))
        return false;
    note_unwinder(newcomer->name);
    if (question.module.uses_gs)
        tt_plans_give_up_gs();
    if (question.module.is_repeat && tt_pacing_has_gaps()) {
        tt_runtime.skips_timers = true;
        tt_slot_pages_begin();
    }
    TtLoadedModule *entry = newcomer->entry;
    if (entry && question.value >= 0) {
        entry->area =
            tt_plans_apply(question.value, (TtPlanFile){plan_file, question.module.maps_code},
                           module->id, module->bias);
        entry->has_patched_functions = entry->area && entry->area->has_functions;
    }
    if (entry && question.module.d_hook && !tt_runtime.attached)
        tt_disable_function(module->bias + question.module.d_hook);
    return true;
}

// It uses the C library, so it is never called from a patched function's entry.
static void update(void) {
    if (!tt_runtime_is_recording())
        return;
    int64_t start = tt_thread_begin_aside();
    TtMute mute = tt_thread_mute();
    Newcomer newcomer;
    newcomer.continues = false;
    take_step(forget_unloaded, NULL);
    while (take_step(find_newcomer, &newcomer) && introduce(&newcomer))
        newcomer.continues = watching;
    if (unwinder == LIBUNWIND)
        note_throwers();
    tt_thread_unmute(mute);
    tt_thread_end_aside(start);
}

static void begin(void) {
    tt_modules_clear();
    unwinder = NO_UNWINDER;
    watching = tt_loader_watch(update);
    tt_modules_set_finder(watching ? NULL : update);
    update();
}

void tt_modules_start(void) {
    tt_loader_run_locked(begin);
}

void tt_modules_finish(void) {
    if (!watching && tt_gate.open && tt_link_namespace_next(tt_link_namespace_first()))
        tt_rpc_ask(&(TtRpcRequest){.kind = TT_REQUEST_OMISSION, .value = TT_OMISSION_NAMESPACE});
}

// Unlike dlopen, it does not care who calls it.
TT_EXPORT int dlclose(void *handle) {
    int result = TT_NEXT(dlclose, DLCLOSE)(handle);
    if (!watching)
        update();
    return result;
}
