// The modules and region names of a recording, by the ids that the runtime knows them by.
#pragma once

#include "collector/host/ipc/shared-plans.h"
#include "collector/host/options.h"
#include "collector/host/patch/planner.h"
#include "collector/protocol/layout.h"
#include "data/model/builder.h"

typedef struct TtModuleRegistry TtModuleRegistry;

// `options` must outlive it. Plans are shared with `user`. A registry serves one thread at a time.
TtModuleRegistry *tt_module_registry_new(const TtRecordOptions *options, uid_t user);
void tt_module_registry_free(TtModuleRegistry *registry);

typedef struct {
    guint32 id; // TT_MODULE_UNKNOWN if its file cannot be read.
    const TtPlan *plan;
    gint64 plan_segment; // A copy of the plan for the runtime; -1 if there is none.
    int plan_file;       // If not -1, a descriptor to map it from, and the segment may be empty.
    gboolean maps_code;  // As in TtModuleFacts.
    gboolean uses_gs;
    guint64 counted_size; // Bytes of code, if its functions are counted.
} TtModuleRegistration;

// What was last seen of a process, which serves for all the modules that it has loaded at once.
typedef struct {
    GArray *mappings;
    GPtrArray *files; // The TtElf of each module, the program's first.
} TtLoadedModules;

void tt_loaded_modules_clear(TtLoadedModules *loaded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TtLoadedModules, tt_loaded_modules_clear)

// Opens and plans the module that is mapped at `address` in a process. The loader calls it `name`.
// `seen` may be NULL.
TtModuleRegistration tt_module_registry_register(TtModuleRegistry *registry, GPid pid,
                                                 guint64 address, const char *name,
                                                 TtModuleLoading loading, TtLoadedModules *seen);

TtSharedPlans *tt_module_registry_plans(const TtModuleRegistry *registry);

void tt_module_registry_plan_failed(TtModuleRegistry *registry, guint64 id, TtPlanResult result);

guint32 tt_module_registry_name_region(TtModuleRegistry *registry, const char *name);

// The module of a place, or NULL.
TtElf *tt_module_registry_elf(const TtModuleRegistry *registry, TtPlace place);

// The latest module with that path, or TT_MODULE_UNKNOWN.
guint32 tt_module_registry_find(const TtModuleRegistry *registry, const char *path);

// The entry of the patched function that the code at a place belongs to, or 0.
TtPlace tt_module_registry_patched_function(const TtModuleRegistry *registry, TtPlace place);

// Sets the addresses between which the function or fragment around a place lies, if there is one.
gboolean tt_module_registry_find_extent(const TtModuleRegistry *registry, TtPlace place,
                                        guint64 *start, guint64 *end);

// Sets the file and line of the call that ends at `end`, or of the inlined call around that.
void tt_module_registry_find_line(const TtModuleRegistry *registry, TtPlace end, gboolean inlined,
                                  TtSite *site);

// What the user's patterns say of a function.
gboolean tt_module_registry_is_excluded(const TtModuleRegistry *registry, TtPlace function);
gboolean tt_module_registry_is_always_timed(const TtModuleRegistry *registry, TtPlace function);

TtId tt_module_registry_add_function(TtModuleRegistry *registry, TtBuilder *builder,
                                     TtPlace function);

// Adds every module with how it was covered, the skipped functions, and the warnings about them.
void tt_module_registry_describe(const TtModuleRegistry *registry, TtBuilder *builder);

// Whether some module's own functions are covered by patches rather than by hooks.
gboolean tt_module_registry_has_patched_functions(const TtModuleRegistry *registry);

// Whether some module's are covered by hooks.
gboolean tt_module_registry_met_hooks(const TtModuleRegistry *registry);

// Whether some module was left alone because its process may not be looked into.
gboolean tt_module_registry_met_private(const TtModuleRegistry *registry);

// Adds the site's calls in `thread` to those of the instruction that ends at `end`.
void tt_module_registry_count_location(const TtModuleRegistry *registry, TtBuilder *builder,
                                       TtPlace end, TtId thread, const TtSite *site);

// Whether `callee` is a ".part" piece of `caller`, so that going there is no call.
gboolean tt_module_registry_continues(const TtModuleRegistry *registry, TtPlace caller,
                                      TtPlace callee);
