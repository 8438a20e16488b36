#include "collector/host/ipc/module-registry.h"

#include "collector/host/dlang/symbols.h"
#include "collector/host/patch/coverage.h"
#include "collector/host/patterns.h"
#include "collector/host/process/descriptor-limit.h"
#include "collector/host/process/mappings.h"
#include "collector/host/process/task.h"
#include "data/model/locations.h"
#include "data/symbols/elf-contents.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>

typedef struct {
    TtElf *elf;
    guint32 id;
    const TtModulePlan *plan; // The latest; NULL if it was only seen beside others.
    TtPlanResult failure;
    guint32 isolated;     // The id of its twin for dlmopen namespaces, or 0.
    GPtrArray *scope;     // The TtElf of each module in the first process that loaded it, or NULL.
    GHashTable *definers; // The Module that defines each of its imports.
} Module;

struct TtModuleRegistry {
    const TtRecordOptions *options;
    TtPlanner *planner, *freestanding_planner;
    GPtrArray *modules;  // By id less one.
    GHashTable *by_file; // The latest Module for "inode path"; NULL for a file that is not ELF.
    TtSharedPlans *plans;
    GPtrArray *regions; // Names by id less one.
    GHashTable *region_ids;
    gboolean met_hooks;
    gboolean met_limit;   // Some module could not be looked at for want of descriptors.
    gboolean met_private; // Some process loaded a module while its mappings could not be read.
};

static void free_module(gpointer data) {
    Module *module = data;
    tt_elf_unref(module->elf);
    g_clear_pointer(&module->scope, g_ptr_array_unref);
    g_hash_table_unref(module->definers);
    g_free(module);
}

static gboolean is_wanted(const char *symbol, gpointer options) {
    return !tt_patterns_exclude_function(options, symbol);
}

TtModuleRegistry *tt_module_registry_new(const TtRecordOptions *options, uid_t user) {
    TtModuleRegistry *registry = g_new(TtModuleRegistry, 1);
    *registry = (TtModuleRegistry){
        .options = options,
        .planner = tt_planner_new(options, FALSE, is_wanted, (gpointer)options),
        .freestanding_planner = tt_planner_new(options, TRUE, is_wanted, (gpointer)options),
        .modules = g_ptr_array_new_with_free_func(free_module),
        .by_file = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL),
        .plans = tt_shared_plans_new(user),
        .regions = g_ptr_array_new_with_free_func(g_free),
        .region_ids = g_hash_table_new(tt_hash_text, g_str_equal),
    };
    return registry;
}

void tt_module_registry_free(TtModuleRegistry *registry) {
    tt_planner_free(registry->planner);
    tt_planner_free(registry->freestanding_planner);
    g_ptr_array_unref(registry->modules);
    g_hash_table_unref(registry->by_file);
    tt_shared_plans_free(registry->plans);
    g_ptr_array_unref(registry->regions);
    g_hash_table_unref(registry->region_ids);
    g_free(registry);
}

static Module *module_of(const TtModuleRegistry *registry, guint64 id) {
    return id - 1 < registry->modules->len ? registry->modules->pdata[id - 1] : NULL;
}

static guint32 add_module(TtModuleRegistry *registry, TtElf *elf) {
    if (registry->modules->len + 1 >= TT_MODULE_NAMED)
        return TT_MODULE_UNKNOWN;
    Module module = {.elf = tt_elf_ref(elf),
                     .id = registry->modules->len + 1,
                     .definers = g_hash_table_new(tt_hash_text, g_str_equal)};
    g_ptr_array_add(registry->modules, g_memdup2(&module, sizeof module));
    return module.id;
}

// `source` leads to the file even where `path` does not, as from another mount namespace.
static Module *open_module(TtModuleRegistry *registry, const char *source, const char *path,
                           guint64 inode) {
    g_autofree char *key = g_strdup_printf("%" G_GUINT64_FORMAT " %s", inode, path);
    gpointer known;
    if (g_hash_table_lookup_extended(registry->by_file, key, NULL, &known) &&
        (!known || !tt_mapping_has_changed(((Module *)known)->elf, source)))
        return known;
    if (!g_file_test(source, G_FILE_TEST_IS_REGULAR))
        return NULL;
    g_autoptr(TtElf) elf = tt_elf_open_shared(source, path);
    Module *module = elf ? module_of(registry, add_module(registry, elf)) : NULL;
    g_hash_table_insert(registry->by_file, g_steal_pointer(&key), module);
    return module;
}

static Module *open_mapping(TtModuleRegistry *registry, GPid pid, const TtMapping *mapping,
                            const char *name) {
    if (mapping->path[0] != '/')
        return NULL;
    g_autofree char *source = tt_mapping_find_file(pid, mapping, name);
    // A file that is gone for good may have been opened before.
    return open_module(registry, source ? source : "", mapping->path, mapping->inode);
}

// A relative name, or one below /proc/self, would mean another file to the host than to the
// process.
static Module *open_name(TtModuleRegistry *registry, const char *name) {
    gboolean is_common = name[0] == '/' && !g_str_has_prefix(name, "/proc/self/");
    return is_common ? open_module(registry, name, name, 0) : NULL;
}

static GPtrArray *list_loaded(TtModuleRegistry *registry, GPid pid, const GArray *mappings) {
    GPtrArray *loaded = g_ptr_array_new();
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *program = g_file_read_link(link, NULL);
    for (guint i = 0; i < mappings->len; i++) {
        const TtMapping *mapping = &g_array_index(mappings, TtMapping, i);
        Module *module = mapping->executable ? open_mapping(registry, pid, mapping, NULL) : NULL;
        if (module && !g_ptr_array_find(loaded, module->elf, NULL))
            g_ptr_array_insert(loaded, program && g_str_has_prefix(program, mapping->path) ? 0 : -1,
                               module->elf);
    }
    return loaded;
}

// In a namespace of its own a module's hooks are bound to the empty ones of that namespace's C
// library. The same file may be in the program's namespace too, so it is opened once more.
static Module *isolate(TtModuleRegistry *registry, Module *module, GPid pid,
                       const TtMapping *mapping, const char *name) {
    if (!tt_module_has_hooks(module->elf) && !tt_dlang_imports_hooks(module->elf))
        return module;
    if (!module->isolated) {
        g_autofree char *source = tt_mapping_find_file(pid, mapping, name);
        g_autoptr(TtElf) twin = source ? tt_elf_open_as(source, mapping->path, NULL) : NULL;
        if (twin && (module->isolated = add_module(registry, twin)))
            tt_planner_ignore_hooks(registry->planner, twin);
    }
    return module->isolated ? module_of(registry, module->isolated) : module;
}

static gboolean counts_by_hooks(const TtModulePlan *plan) {
    return g_strcmp0(plan->method, "hooks") == 0 || g_strcmp0(plan->method, "d") == 0;
}

static void log_plan(const Module *module, const TtModulePlan *plan) {
    const char *path = tt_elf_info(module->elf)->path, *note = plan->note ? plan->note : "";
    if (!plan->method)
        g_debug("Module %s is not counted. %s", path,
                *note ? note : "It belongs to the loader, a sanitizer or Ticktree.");
    else if (plan->functions_found == 0)
        g_debug("Module %s is counted by the method “%s”. %s", path, plan->method, note);
    else
        g_debug("Module %s is patched in %u of %u functions. %s", path, plan->functions_covered,
                plan->functions_found, note);
}

void tt_loaded_modules_clear(TtLoadedModules *loaded) {
    g_clear_pointer(&loaded->mappings, g_array_unref);
    g_clear_pointer(&loaded->files, g_ptr_array_unref);
}

TtModuleRegistration tt_module_registry_register(TtModuleRegistry *registry, GPid pid,
                                                 guint64 address, const char *name,
                                                 TtModuleLoading loading, TtLoadedModules *seen) {
    TtModuleRegistration introduction = {.plan_segment = -1, .plan_file = -1};
    g_auto(TtLoadedModules) once = {0};
    seen = seen ? seen : &once;
    if (!loading.continues || !seen->mappings) {
        tt_loaded_modules_clear(seen);
        seen->mappings = pid > 0 ? tt_mappings_read(pid) : tt_mappings_new();
    }
    const TtMapping *mapping = tt_mappings_find(seen->mappings, address);
    registry->met_private |= !mapping && pid > 0 && tt_task_is_private(pid);
    Module *module =
        mapping ? open_mapping(registry, pid, mapping, name) : open_name(registry, name);
    registry->met_limit |= (!mapping || !module) && tt_descriptor_limit_is_reached();
    if (!module)
        return introduction;
    if (mapping && loading.is_isolated)
        module = isolate(registry, module, pid, mapping, name);
    introduction.id = module->id;
    // Without the mappings, nothing shows that the file is the one that was loaded.
    if (!mapping)
        return introduction;
    if (!seen->files)
        seen->files = list_loaded(registry, pid, seen->mappings);
    g_autoptr(GPtrArray) loaded = g_ptr_array_copy(seen->files, NULL, NULL);
    if (!g_ptr_array_find(loaded, module->elf, NULL))
        g_ptr_array_add(loaded, module->elf);
    if (!module->scope)
        module->scope = g_ptr_array_ref(loaded);
    TtPlanner *planner =
        loading.is_freestanding ? registry->freestanding_planner : registry->planner;
    TtModulePlan *plan = tt_planner_plan(planner, module->elf, loaded);
    TtPrelinkSetting setting = {pid, loading.bias, loading.slots};
    if (plan->is_large && plan->key)
        tt_prelink(plan, module->elf, &setting);
    if (module->plan != plan)
        log_plan(module, plan);
    module->plan = plan;
    registry->met_hooks |= counts_by_hooks(plan);
    introduction.plan = plan->plan;
    introduction.uses_gs = plan->uses_gs;
    introduction.counted_size = plan->method ? plan->code_size : 0;
    if (!introduction.plan)
        return introduction;
    introduction.plan_segment = tt_shared_plans_add(registry->plans, plan->plan, module->id);
    if (!registry->options->attached)
        introduction.plan_file = tt_shared_plans_find_prelinked(registry->plans, plan, &setting);
    introduction.maps_code =
        tt_planner_may_replace_code(planner, loaded) && tt_prelink_may_map_code(plan, &setting);
    if (introduction.plan_file < 0)
        tt_shared_plans_fill(registry->plans, introduction.plan_segment);
    return introduction;
}

TtSharedPlans *tt_module_registry_plans(const TtModuleRegistry *registry) {
    return registry->plans;
}

void tt_module_registry_plan_failed(TtModuleRegistry *registry, guint64 id, TtPlanResult result) {
    Module *module = module_of(registry, id);
    if (!module)
        return;
    module->failure = result;
    g_debug("Module %s could not be patched after all. %s", tt_elf_info(module->elf)->path,
            tt_plan_result_text(result));
}

guint32 tt_module_registry_name_region(TtModuleRegistry *registry, const char *name) {
    guint32 id = GPOINTER_TO_UINT(g_hash_table_lookup(registry->region_ids, name));
    if (id)
        return id;
    char *copy = g_strdup(name);
    g_ptr_array_add(registry->regions, copy);
    g_hash_table_insert(registry->region_ids, copy, GUINT_TO_POINTER(registry->regions->len));
    return registry->regions->len;
}

TtElf *tt_module_registry_elf(const TtModuleRegistry *registry, TtPlace place) {
    const Module *module = module_of(registry, tt_place_module(place));
    return module ? module->elf : NULL;
}

static const char *region_at(const TtModuleRegistry *registry, TtPlace place) {
    guint64 index = tt_place_address(place) - 1;
    gboolean known = tt_place_module(place) == TT_MODULE_NAMED && index < registry->regions->len;
    return known ? registry->regions->pdata[index] : NULL;
}

// Empty if the function has no name.
static const char *symbol_at(const TtModuleRegistry *registry, TtPlace place) {
    TtElf *elf = tt_module_registry_elf(registry, place);
    if (!elf)
        return region_at(registry, place) ? region_at(registry, place) : "";
    guint64 address = tt_place_address(place);
    const char *symbol = tt_elf_import_at(elf, address);
    if (symbol || (symbol = tt_dlang_symbol_at(elf, address)))
        return symbol;
    const TtElfFunction *function = tt_elf_function_at(elf, address);
    return function ? function->symbol : "";
}

static const TtCountedCode *counted_at(const TtModuleRegistry *registry, TtPlace place) {
    const Module *module = module_of(registry, tt_place_module(place));
    return module && module->plan && !module->failure
               ? tt_module_plan_code_at(module->plan, tt_place_address(place))
               : NULL;
}

TtPlace tt_module_registry_patched_function(const TtModuleRegistry *registry, TtPlace place) {
    const TtCountedCode *code = counted_at(registry, place);
    return code ? tt_place(tt_place_module(place), code->function) : 0;
}

// The program is waiting, so a large symbol table is the last resort.
gboolean tt_module_registry_find_extent(const TtModuleRegistry *registry, TtPlace place,
                                        guint64 *start, guint64 *end) {
    const Module *module = module_of(registry, tt_place_module(place));
    const TtCountedCode *code = counted_at(registry, place);
    const TtElfFrame *frame = module && module->plan && !module->plan->method
                                  ? tt_elf_frame_at(module->elf, tt_place_address(place))
                                  : NULL;
    const TtElfFunction *function =
        module && !code && !frame ? tt_elf_function_at(module->elf, tt_place_address(place)) : NULL;
    if (!code && !frame && !function)
        return FALSE;
    *start = code ? code->address : frame ? frame->address : function->address;
    *end = code ? code->end : *start + (frame ? frame->size : function->size);
    return TRUE;
}

guint32 tt_module_registry_find(const TtModuleRegistry *registry, const char *path) {
    for (guint32 id = registry->modules->len; id > 0; id--)
        if (g_strcmp0(tt_elf_info(module_of(registry, id)->elf)->path, path) == 0)
            return id;
    return TT_MODULE_UNKNOWN;
}

void tt_module_registry_find_line(const TtModuleRegistry *registry, TtPlace end, gboolean inlined,
                                  TtSite *site) {
    TtElf *elf = tt_module_registry_elf(registry, end);
    guint64 address = tt_place_address(end) - 1;
    gboolean found =
        elf && g_strcmp0(tt_elf_info(elf)->soname, TT_RUNTIME_NAME) != 0 &&
        (inlined ? tt_elf_inlined_from : tt_elf_line_at)(elf, address, &site->file, &site->line);
    if (!found) {
        site->file = NULL;
        site->line = 0;
    }
}

void tt_module_registry_count_location(const TtModuleRegistry *registry, TtBuilder *builder,
                                       TtPlace end, TtId thread, const TtSite *site) {
    TtElf *elf = tt_module_registry_elf(registry, end);
    const TtFunction *caller = tt_builder_edit_function(builder, site->caller);
    const char *path = tt_session_module_path(tt_builder_session(builder), caller);
    if (!elf || site->calls <= 0 || g_strcmp0(path, tt_elf_info(elf)->path) != 0)
        return;
    gboolean hooked = tt_module_has_hooks(elf) || tt_dlang_imports_hooks(elf);
    TtId location =
        tt_elf_add_location(elf, builder, site->caller, tt_place_address(end) - 1, !hooked);
    tt_builder_add_location_count(builder,
                                  &(TtLocationCount){thread, location, site->callee, site->calls});
}

gboolean tt_module_registry_continues(const TtModuleRegistry *registry, TtPlace caller,
                                      TtPlace callee) {
    TtElf *elf = tt_module_registry_elf(registry, callee);
    const TtElfFunction *part = elf ? tt_elf_function_at(elf, tt_place_address(callee)) : NULL;
    return part && part->flags & TT_ELF_PART && part->owner &&
           caller == tt_place(tt_place_module(callee), part->owner);
}

gboolean tt_module_registry_is_always_timed(const TtModuleRegistry *registry, TtPlace function) {
    return tt_patterns_time_function(registry->options, symbol_at(registry, function));
}

gboolean tt_module_registry_is_excluded(const TtModuleRegistry *registry, TtPlace function) {
    TtElf *elf = tt_module_registry_elf(registry, function);
    if (elf && tt_patterns_match_module(registry->options->exclude_modules, tt_elf_info(elf)->path))
        return TRUE;
    return tt_patterns_exclude_function(registry->options, symbol_at(registry, function));
}

// The loader searches the program and then the libraries, which it maps downwards. A library that
// repeats a function of the C library, such as malloc, is there to replace it.
static guint search_rank(const GPtrArray *scope, guint index) {
    const char *soname = tt_elf_info(scope->pdata[index])->soname;
    return index == 0 ? G_MAXUINT : soname && g_str_has_prefix(soname, "libc.so") ? 1 : index + 1;
}

static const Module *definer_of(TtModuleRegistry *registry, Module *importer, const char *symbol) {
    gpointer known;
    if (g_hash_table_lookup_extended(importer->definers, symbol, NULL, &known))
        return known;
    Module *definer = NULL;
    guint best = 0, index;
    for (guint i = 0; i < registry->modules->len; i++) {
        Module *module = registry->modules->pdata[i];
        // A module that was loaded later comes last, and the runtime only stands in for libc.
        guint rank = importer->scope && g_ptr_array_find(importer->scope, module->elf, &index)
                         ? search_rank(importer->scope, index)
                         : 0;
        if ((!definer || rank > best) &&
            g_strcmp0(tt_elf_info(module->elf)->soname, TT_RUNTIME_NAME) != 0 &&
            tt_elf_exports(module->elf, symbol)) {
            definer = module;
            best = rank;
        }
    }
    if (definer)
        g_hash_table_insert(importer->definers, (gpointer)symbol, definer);
    return definer;
}

static TtId add_flagged(TtBuilder *builder, const char *symbol, TtId module, guint32 flags) {
    TtId id = tt_builder_function(builder, symbol, module, NULL);
    tt_builder_edit_function(builder, id)->flags |= flags;
    return id;
}

TtId tt_module_registry_add_function(TtModuleRegistry *registry, TtBuilder *builder,
                                     TtPlace function) {
    TtElf *elf = tt_module_registry_elf(registry, function);
    guint64 address = tt_place_address(function);
    const char *region = region_at(registry, function);
    if (region)
        return add_flagged(builder, region, TT_NO_ID, TT_FUNCTION_REGION | TT_FUNCTION_SYNTHETIC);
    if (!elf) {
        g_autofree char *name = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", address);
        return add_flagged(builder, name, TT_NO_ID, TT_FUNCTION_SYNTHETIC);
    }
    const char *d_symbol = tt_dlang_symbol_at(elf, address);
    if (d_symbol)
        return tt_dlang_add_function(elf, builder, d_symbol);
    const char *import = tt_elf_import_at(elf, address);
    if (!import)
        return tt_elf_add_function(elf, builder, address);
    const Module *definer =
        definer_of(registry, module_of(registry, tt_place_module(function)), import);
    TtId module = definer ? tt_elf_add_module(definer->elf, builder) : TT_NO_ID;
    // A hook names a function by its PLT entry if a fixed-address program takes its address.
    gboolean covered = definer && definer->plan && definer->plan->method;
    guint64 definition;
    if (covered && tt_elf_defines(definer->elf, import, &definition))
        return tt_elf_add_function(definer->elf, builder, definition);
    return add_flagged(builder, import, module, TT_FUNCTION_LIBRARY);
}

// `described` is the set of the rows so far. Several files may have had one path in turn.
static void describe_module(const Module *module, TtBuilder *builder, GHashTable *described) {
    TtSession *draft = tt_builder_session(builder);
    TtId id = tt_elf_add_module(module->elf, builder);
    TtModule *row = &g_array_index(draft->modules, TtModule, id);
    const TtModulePlan *plan = module->plan;
    g_autofree char *name = g_filename_display_name(row->path);
    gboolean seen_before = !g_hash_table_add(described, GUINT_TO_POINTER(id));
    // Hooks count a module's functions even where its library calls could not be patched.
    gboolean uncovered = module->failure && plan->functions_found;
    row->method = uncovered ? NULL : tt_builder_intern(builder, plan->method);
    gboolean failed = module->failure && plan->method;
    const char *note = plan->note ? _(plan->note) : NULL;
    row->note = tt_builder_intern(builder, failed ? tt_plan_result_text(module->failure) : note);
    row->functions_found = plan->functions_found;
    row->functions_covered = uncovered ? 0 : plan->functions_covered;
    if (failed || plan->is_refused)
        tt_builder_warn(builder, _("“%s” could not be patched. %s"), name, row->note);
    if (plan->missed_system_calls)
        tt_builder_warn(builder,
                        _("“%s” makes system calls that Ticktree cannot intercept. If one starts a "
                          "program, that program’s calls are not counted."),
                        name);
    if (plan->has_allocator && (plan->missed_allocator || module->failure))
        tt_builder_warn(builder,
                        _("Calls of %s in “%s” cannot be seen, so the figures of the heap are "
                          "incomplete. Run the program with the C library’s allocator."),
                        plan->missed_allocator ? plan->missed_allocator : "malloc", name);
    if (plan->method)
        tt_mapping_warn_if_changed(module->elf, row->path, builder);
    for (guint i = 0; plan->skipped && i < plan->skipped->len && !seen_before; i++) {
        const TtPlanSkip *skip = &g_array_index(plan->skipped, TtPlanSkip, i);
        TtSkipped skipped = {id, tt_builder_intern(builder, skip->symbol),
                             tt_builder_intern(builder, _(skip->reason))};
        g_array_append_val(draft->skipped, skipped);
    }
}

static void warn_of_idle_patterns(const TtModuleRegistry *registry, TtBuilder *builder,
                                  GStrv patterns) {
    for (; patterns && *patterns && registry->modules->len; patterns++) {
        const char *const one[] = {*patterns, NULL};
        gboolean matched = FALSE;
        for (guint id = 1; id <= registry->modules->len && !matched; id++)
            matched = tt_module_matches(one, tt_elf_info(module_of(registry, id)->elf));
        if (!matched)
            tt_builder_warn(builder, _("The pattern “%s” matches no module that was loaded."),
                            *patterns);
    }
}

void tt_module_registry_describe(const TtModuleRegistry *registry, TtBuilder *builder) {
    if (registry->met_private)
        tt_builder_warn(builder, _("Ticktree may not look into a process that has asked not to be "
                                   "traced, or whose file it cannot read. "
                                   "What that process loaded from then on was not patched, and may "
                                   "have no names. Record it as root."));
    if (registry->met_limit)
        tt_builder_warn(builder, _("Ticktree could open no more files, so the calls of some "
                                   "processes were not counted. Raise “ulimit -n”."));
    warn_of_idle_patterns(registry, builder, registry->options->include_modules);
    warn_of_idle_patterns(registry, builder, registry->options->exclude_modules);
    g_autoptr(GHashTable) described = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < registry->modules->len; i++) {
        const Module *module = registry->modules->pdata[i];
        if (module->plan && g_strcmp0(tt_elf_info(module->elf)->soname, TT_RUNTIME_NAME) != 0)
            describe_module(module, builder, described);
    }
}

gboolean tt_module_registry_has_patched_functions(const TtModuleRegistry *registry) {
    for (guint i = 0; i < registry->modules->len; i++) {
        const TtModulePlan *plan = ((const Module *)registry->modules->pdata[i])->plan;
        if (plan && plan->method && !counts_by_hooks(plan))
            return TRUE;
    }
    return FALSE;
}

gboolean tt_module_registry_met_hooks(const TtModuleRegistry *registry) {
    return registry->met_hooks;
}

gboolean tt_module_registry_met_private(const TtModuleRegistry *registry) {
    return registry->met_private;
}
