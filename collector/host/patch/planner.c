#include "collector/host/patch/planner.h"

#include "collector/host/dlang/symbols.h"
#include "collector/host/patch/allocators.h"
#include "collector/host/patch/code-map.h"
#include "collector/host/patch/coverage.h"
#include "collector/host/patch/facts.h"
#include "collector/host/patch/freestanding.h"
#include "collector/host/patch/go.h"
#include "collector/host/patch/special.h"
#include "collector/host/patterns.h"
#include "data/util/hash.h"

#include <elf.h>
#include <glib/gi18n.h>

// In bytes of code. To copy the stubs of that much, and to patch it, takes a process some 5 ms.
enum { LARGE_MODULE = 2 << 20 };

// And to plan for this much takes long enough to notice.
enum { SLOW_MODULE = 16 << 20 };

// Only the first so many sets of modules that a file is loaded with are remembered.
enum { MOST_LOADED_LISTS = 64 };

// What does not depend on the process that a file is loaded in.
typedef struct {
    TtElf *elf;
    const char *hooks; // The method, if the compiler instrumented it.
    TtFileFacts facts;
    GHashTable *plans; // TtModulePlan, by the text of the decisions that it follows from.
    // The same, by the bytes of the list of modules that it was loaded with.
    GHashTable *by_loaded;
} Module;

struct TtPlanner {
    const TtRecordOptions *options;
    gboolean freestanding;
    TtFunctionFilter filter;
    gpointer filter_data;
    GHashTable *modules; // By their TtElf.
};

static void free_module(gpointer data) {
    Module *module = data;
    g_hash_table_unref(module->by_loaded);
    g_hash_table_unref(module->plans);
    tt_elf_unref(module->elf);
    g_free(module);
}

TtPlanner *tt_planner_new(const TtRecordOptions *options, gboolean freestanding,
                          TtFunctionFilter filter, gpointer data) {
    TtPlanner *planner = g_new(TtPlanner, 1);
    *planner = (TtPlanner){options, freestanding, filter, data,
                           g_hash_table_new_full(NULL, NULL, NULL, free_module)};
    return planner;
}

void tt_planner_free(TtPlanner *planner) {
    g_hash_table_unref(planner->modules);
    g_free(planner);
}

static Module *module_of(TtPlanner *planner, TtElf *elf) {
    Module *module = g_hash_table_lookup(planner->modules, elf);
    if (module)
        return module;
    module = g_new0(Module, 1);
    module->elf = tt_elf_ref(elf);
    if (!planner->freestanding)
        module->hooks = tt_module_has_hooks(elf)      ? "hooks"
                        : tt_dlang_imports_hooks(elf) ? "d"
                                                      : NULL;
    module->facts = tt_file_facts(elf);
    module->plans = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free,
                                          (GDestroyNotify)tt_module_plan_free);
    module->by_loaded =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_hash_table_insert(planner->modules, elf, module);
    return module;
}

void tt_planner_ignore_hooks(TtPlanner *planner, TtElf *elf) {
    module_of(planner, elf)->hooks = NULL;
}

// Why none of its code may change, untranslated; or NULL.
static const char *obstacle_of(const TtPlanner *planner, const Module *module) {
    if (!planner->freestanding && tt_elf_info(module->elf)->go)
        return N_("It holds Go code, which is counted only in a Go program.");
    if (planner->freestanding && module->facts.uses_gs)
        return TT_GS_OBSTACLE;
    return module->facts.has_obstacle ? tt_patch_obstacle(module->elf) : NULL;
}

// Why the module's functions are not measured, untranslated, or NULL. Empty where nobody
// expects them to be.
static const char *exclusion(TtPlanner *planner, Module *module, Module *program) {
    TtCoverage coverage = tt_module_coverage(module->elf, program->elf, planner->options);
    if (coverage == TT_COVERAGE_NEVER)
        return "";
    if (coverage == TT_COVERAGE_EXCLUDED)
        return N_("It was excluded.");
    if (module->hooks)
        return NULL;
    if (coverage == TT_COVERAGE_SYSTEM)
        return N_("It is a system library. Name it with --include-module to see its functions.");
    if (planner->options->method == TT_METHOD_HOOKS)
        return N_("It was not built with -finstrument-functions.");
    return obstacle_of(planner, module);
}

static gboolean is_counted_elsewhere(GPtrArray *covered, const char *symbol) {
    for (guint i = 0; i < covered->len; i++)
        if (tt_elf_exports(((Module *)covered->pdata[i])->elf, symbol))
            return TRUE;
    return FALSE;
}

static GArray *list_imports(TtPlanner *planner, Module *module, GPtrArray *loaded) {
    g_autoptr(GPtrArray) covered = g_ptr_array_new();
    Module *program = module_of(planner, loaded->pdata[0]);
    g_ptr_array_add(covered, module);
    for (guint i = 0; i < loaded->len; i++) {
        Module *other = module_of(planner, loaded->pdata[i]);
        if (other != module && !exclusion(planner, other, program))
            g_ptr_array_add(covered, other);
    }
    // LeakSanitizer calls libraries from two tasks that share one thread's storage.
    gboolean library_calls = !planner->options->no_library_calls && !module->facts.checks_leaks;
    GArray *imports = g_array_new(FALSE, FALSE, sizeof(TtImport));
    guint count;
    const TtElfRelocation *rows = tt_elf_relocations(module->elf, &count);
    for (const TtElfRelocation *row = rows; row < rows + count; row++) {
        if (!row->symbol || (row->type != R_X86_64_JUMP_SLOT && row->type != R_X86_64_GLOB_DAT))
            continue;
        TtSpecial special = tt_special_function(row->symbol);
        gboolean ordinary = special != TT_SPECIAL_GLUE && special != TT_SPECIAL_MCOUNT;
        gboolean foreign = !is_counted_elsewhere(covered, row->symbol);
        TtImport import = {
            .slot = row->address,
            .definition = row->target,
            .keeps_timer = special == TT_SPECIAL_FORKS ||
                           tt_patterns_time_function(planner->options, row->symbol),
            .locks = special == TT_SPECIAL_LOCKS,
            .is_leaf = special == TT_SPECIAL_LEAF || special == TT_SPECIAL_INTRINSIC,
            .is_intrinsic = special == TT_SPECIAL_INTRINSIC,
            .sensitive = special == TT_SPECIAL_SENSITIVE,
            .is_mcount = special == TT_SPECIAL_MCOUNT && !tt_elf_exports(module->elf, row->symbol),
            .wanted = ordinary && foreign && library_calls &&
                      (!planner->filter || planner->filter(row->symbol, planner->filter_data)),
        };
        g_array_append_val(imports, import);
    }
    return imports;
}

static void report(const TtCodeMap *map, TtModulePlan *plan) {
    for (guint i = 0; i < map->ranges->len; i++) {
        const TtCodeRange *range = tt_code_range(map, i);
        const TtCodeRange *function = tt_patched_function(range);
        if (function)
            g_array_append_vals(plan->counted,
                                &(TtCountedCode){range->address, range->end, function->address}, 1);
        if (!(range->traits & TT_RANGE_WANTED))
            continue;
        const char *reason = range->reason;
        if (!reason && !map->freestanding && tt_marks(map, range->address) & TT_MARK_SENSITIVE)
            reason = N_("It uses its return address, so its calls are counted but not timed.");
        plan->functions_found++;
        plan->functions_covered += range->way != TT_WAY_NONE;
        if (reason)
            g_array_append_val(plan->skipped, ((TtPlanSkip){range->function->symbol, reason}));
    }
    plan->method = map->calls_mcount                             ? "pg"
                   : tt_elf_section_named(map->elf, TT_PAD_LIST) ? "pads"
                                                                 : "patch";
    if (!map->ranges->len)
        plan->note = N_("It has no symbols and no unwind table, so its functions cannot be found.");
}

static gboolean choose_none(const char *symbol, gpointer data) {
    return FALSE;
}

static void mark_kept_timers(const TtPlanner *planner, TtCodeMap *map) {
    for (guint i = 0; i < map->ranges->len; i++) {
        TtCodeRange *range = tt_code_range(map, i);
        if (range->way != TT_WAY_NONE &&
            tt_patterns_time_function(planner->options, range->function->symbol))
            range->traits |= TT_RANGE_KEEPS_TIMER;
    }
}

static void tell_progress(const TtPlanner *planner, const Module *module, double part) {
    const TtRecordOptions *options = planner->options;
    if (options->on_progress && module->facts.code_size >= SLOW_MODULE)
        options->on_progress(tt_elf_info(module->elf)->path, part, options->progress_data);
}

static void place_entries(TtCodeMap *map, gboolean with_allocators, TtModulePlan *plan) {
    if (with_allocators)
        tt_code_map_choose_allocators(map);
    tt_code_map_place(map);
    if (with_allocators)
        plan->missed_allocator = tt_code_map_settle_allocators(map);
}

static void plan_module(TtPlanner *planner, Module *module, GArray *imports, TtModulePlan *plan) {
    g_autoptr(TtCodeMap) map = tt_code_map_new(module->elf, g_array_ref(imports));
    if (!map) {
        plan->note = module->hooks ? NULL : N_("It has no table of sections with code in it.");
        return;
    }
    map->times_every_call = planner->options->time_every_call;
    map->attached = planner->options->attached;
    map->freestanding = planner->freestanding;
    tell_progress(planner, module, 0);
    tt_code_map_sweep(map);
    tell_progress(planner, module, 0.4);
    tt_code_map_follow_pointers(map);
    tt_code_map_sift_loads(map);
    tt_code_map_mark_go(map);
    gboolean clones = !map->freestanding && tt_code_map_find_clones(map);
    // A module with hooks needs patches only where it clones or allocates.
    if (clones || plan->has_allocator || !module->hooks) {
        tt_code_map_judge(map, module->hooks ? choose_none : planner->filter, planner->filter_data);
        place_entries(map, plan->has_allocator, plan);
    }
    tell_progress(planner, module, 0.6);
    if (map->times_every_call) {
        tt_code_map_place_returns(map);
    } else {
        mark_kept_timers(planner, map);
        tt_code_map_place_call_sites(map);
    }
    plan->missed_system_calls = tt_code_map_place_intercepts(map, NULL);
    if (map->freestanding) {
        tt_code_map_place_loader_calls(map);
        plan->is_refused = (plan->note = tt_freestanding_find_fault(map)) != NULL;
    }
    if (!module->hooks && !plan->is_refused)
        report(map, plan);
    tell_progress(planner, module, 0.75);
    plan->plan = plan->is_refused ? NULL : tt_code_map_emit(map, !module->hooks);
    tell_progress(planner, module, 1);
}

// A module that is not measured may still start a program, install a seccomp filter or allocate.
static void plan_intercepts(const TtPlanner *planner, Module *module, TtModulePlan *plan) {
    if (tt_elf_info(module->elf)->machine != EM_X86_64)
        return;
    g_autoptr(GArray) suspects =
        tt_module_find_intercept_suspects(module->elf, planner->freestanding);
    gboolean sweeps = planner->freestanding && tt_freestanding_needs_sweep(module->elf);
    g_autoptr(TtCodeMap) map =
        (sweeps || suspects->len > 0 || plan->has_allocator) && !obstacle_of(planner, module) &&
                !tt_elf_info(module->elf)->go
            ? tt_code_map_new(module->elf, g_array_sized_new(FALSE, FALSE, sizeof(TtImport), 1))
            : NULL;
    plan->missed_system_calls = suspects->len;
    if (!map)
        return;
    map->freestanding = planner->freestanding;
    if (sweeps || plan->has_allocator) {
        tt_code_map_sweep(map);
        tt_code_map_follow_pointers(map);
    }
    if (plan->has_allocator) {
        tt_code_map_judge(map, choose_none, NULL);
        place_entries(map, TRUE, plan);
    }
    if (sweeps)
        tt_code_map_place_loader_calls(map);
    plan->missed_system_calls =
        tt_code_map_place_intercepts(map, sweeps ? NULL : suspects) + map->missed_clones;
    plan->plan = tt_code_map_emit(map, FALSE);
}

static char *key_of(const char *excluded, GArray *imports) {
    GString *key = g_string_new(excluded);
    for (guint i = 0; imports && i < imports->len; i++)
        g_string_append_c(key, g_array_index(imports, TtImport, i).wanted ? '1' : '0');
    return g_string_free(key, FALSE);
}

// All that a plan follows from. NULL for one that is not worth keeping.
static char *cache_key_of(const TtPlanner *planner, const Module *module, const char *decisions,
                          gboolean has_allocator) {
    const TtRecordOptions *options = planner->options;
    if (tt_elf_info(module->elf)->size < TT_SMALLEST_CACHED_FILE)
        return NULL;
    g_autofree char *identity = tt_elf_identity(module->elf);
    GString *key = g_string_new(identity);
    g_string_append_printf(key, "\n%d %d %d %d %d %s", planner->freestanding,
                           options->time_every_call, options->attached, has_allocator,
                           module->hooks != NULL, decisions);
    const GStrv lists[] = {options->include, options->exclude, options->time};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        for (GStrv pattern = lists[i]; pattern && *pattern; pattern++)
            g_string_append_printf(key, "\n%zu %zu %s", i, strlen(*pattern), *pattern);
    return g_string_free(key, FALSE);
}

typedef struct {
    Module *module;
    GArray *imports; // NULL if the module is not measured.
    TtModulePlan *plan;
} Job;

static void run_job(gpointer data, gpointer planner) {
    g_autofree Job *job = data;
    g_autoptr(GArray) imports = job->imports;
    gboolean is_cached = tt_module_plan_load(job->plan);
    g_debug("%s: %s", tt_elf_info(job->module->elf)->path,
            is_cached ? "its plan is in the cache" : "planning");
    if (is_cached)
        return;
    if (imports)
        plan_module(planner, job->module, imports, job->plan);
    else
        plan_intercepts(planner, job->module, job->plan);
    if (!job->plan->is_large)
        tt_module_plan_store(job->plan, NULL);
}

// A new plan is whole only once its job, which this adds to `jobs`, has run.
static TtModulePlan *find_plan(TtPlanner *planner, Module *module, GPtrArray *loaded,
                               GPtrArray *jobs) {
    const char *excluded = exclusion(planner, module, module_of(planner, loaded->pdata[0]));
    g_autoptr(GArray) imports = excluded ? NULL : list_imports(planner, module, loaded);
    g_autofree char *key = key_of(excluded, imports);
    TtModulePlan *plan = g_hash_table_lookup(module->plans, key);
    if (plan)
        return plan;
    plan = tt_module_plan_new();
    plan->is_large =
        !excluded && module->facts.code_size >= LARGE_MODULE && !planner->options->attached;
    plan->code_size = module->facts.code_size;
    plan->uses_gs = module->facts.uses_gs;
    plan->has_allocator = planner->options->memory && !planner->freestanding &&
                          tt_module_has_allocator(module->elf, !excluded);
    plan->missed_allocator = plan->has_allocator ? "malloc" : NULL;
    plan->key = cache_key_of(planner, module, key, plan->has_allocator);
    plan->note = excluded && *excluded ? excluded : NULL;
    plan->method = excluded ? NULL : module->hooks;
    Job job = {module, !excluded && !obstacle_of(planner, module) ? g_array_ref(imports) : NULL,
               plan};
    if (!excluded || *excluded || (planner->freestanding && tt_module_is_loader(module->elf)))
        g_ptr_array_add(jobs, g_memdup2(&job, sizeof job));
    g_hash_table_insert(module->plans, g_steal_pointer(&key), plan);
    return plan;
}

static void run_jobs(TtPlanner *planner, GPtrArray *jobs) {
    guint threads = MIN(jobs->len, g_get_num_processors());
    GThreadPool *pool =
        threads > 1 ? g_thread_pool_new(run_job, planner, (gint)threads, TRUE, NULL) : NULL;
    for (guint i = 0; i < jobs->len; i++)
        if (pool)
            g_thread_pool_push(pool, jobs->pdata[i], NULL);
        else
            run_job(jobs->pdata[i], planner);
    if (pool)
        g_thread_pool_free(pool, FALSE, TRUE);
}

// The modules that came with this one will be asked for next, so all are planned side by side.
TtModulePlan *tt_planner_plan(TtPlanner *planner, TtElf *elf, GPtrArray *loaded) {
    g_return_val_if_fail(loaded->len > 0, NULL);
    Module *module = module_of(planner, elf);
    g_autoptr(GBytes) key = g_bytes_new(loaded->pdata, loaded->len * sizeof *loaded->pdata);
    TtModulePlan *plan = g_hash_table_lookup(module->by_loaded, key);
    if (plan)
        return plan;
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    plan = find_plan(planner, module, loaded, jobs);
    if (g_hash_table_size(module->by_loaded) < MOST_LOADED_LISTS)
        g_hash_table_insert(module->by_loaded, g_steal_pointer(&key), plan);
    // But the freestanding runtime asks for the loader before that has loaded the rest.
    gboolean is_early = planner->freestanding && tt_module_is_loader(elf);
    for (guint i = 0; i < loaded->len && jobs->len > 0 && !is_early; i++) {
        Module *other = module_of(planner, loaded->pdata[i]);
        if (g_hash_table_size(other->plans) == 0)
            find_plan(planner, other, loaded, jobs);
    }
    run_jobs(planner, jobs);
    return plan;
}

gboolean tt_planner_may_replace_code(TtPlanner *planner, GPtrArray *loaded) {
    for (guint i = 0; i < loaded->len; i++)
        if (module_of(planner, loaded->pdata[i])->facts.reads_maps)
            return FALSE;
    return TRUE;
}

const char *tt_plan_result_text(TtPlanResult result) {
    switch (result) {
    case TT_PLAN_SHADOW_STACK:
        return _("The process runs with a hardware shadow stack, which does not allow patching. "
                 "Run it with GLIBC_TUNABLES=glibc.cpu.hwcaps=-SHSTK, or sample it.");
    case TT_PLAN_NO_ROOM:
        return _("There was no free memory within reach of its code.");
    case TT_PLAN_DENIED:
        return _("The system does not let the process change its code. Build it with "
                 "-finstrument-functions, or sample it.");
    case TT_PLAN_MISMATCH:
        return _("Its code in memory differs from its file. A debugger or another tracer may have "
                 "changed it.");
    default:
        return _("Its patches could not be applied.");
    }
}
