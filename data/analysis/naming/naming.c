#include "data/analysis/naming/naming.h"

#include "data/model/copy.h"
#include "data/model/events.h"
#include "data/model/located-sites.h"
#include "data/model/locations.h"
#include "data/model/sort.h"
#include "data/util/error.h"

#include <glib/gi18n.h>

#define NOTABLE_SHARE 0.01

static double module_time(TtId module, gconstpointer times) {
    return ((const double *)times)[module];
}

// Running time counts, or idle threads would make the C library the hottest module of any server.
GArray *tt_naming_wanted(const TtSession *session) {
    session = tt_session_origin(session);
    guint count = session->modules->len;
    g_autofree double *times = g_new0(double, (gsize)count + 1);
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        if (function->func > 0)
            times[MIN(function->module, count)] +=
                (double)function->func - (double)function->waiting_func;
    }
    g_autofree TtId *ids = tt_sort_new_ids(count);
    tt_sort_by_value(ids, count, module_time, times, TRUE);
    GArray *wanted = g_array_new(FALSE, FALSE, sizeof(TtId));
    double least = NOTABLE_SHARE * ((double)session->total - (double)session->waiting);
    for (guint i = 0; i < count && times[ids[i]] > least; i++) {
        const TtModule *module = tt_session_module(session, ids[i]);
        if (module->stripped && module->path && *module->path != '[')
            g_array_append_val(wanted, ids[i]);
    }
    return wanted;
}

static void describe_function(TtBuilder *builder, TtFunction *function, TtElf *debug) {
    const TtElfFunction *code = tt_elf_function_at(debug, function->address);
    if (!code || code->flags & TT_ELF_NAMELESS)
        return;
    // The function's row is made as a recording would make it, and then taken over.
    g_autoptr(TtBuilder) scratch = tt_builder_new(TT_UNIT_NS);
    const TtFunction *found =
        tt_builder_edit_function(scratch, tt_elf_add_function(debug, scratch, function->address));
    if (!tt_function_is_nameless(function) && !g_str_equal(function->symbol, found->symbol) &&
        code->address != function->address)
        return;
    if (tt_function_is_nameless(function)) {
        function->symbol = tt_builder_intern(builder, found->symbol);
        function->name = tt_builder_intern(builder, found->name);
        function->compile_unit = tt_builder_intern(builder, found->compile_unit);
        function->flags |= found->flags & TT_FUNCTION_LOCAL;
    }
    if (found->file) {
        function->file = tt_builder_intern(builder, found->file);
        function->line = found->line;
    }
}

// Returns the new id of each location. Those of other modules stay as they are.
static TtId *add_locations(TtBuilder *builder, const TtSession *session, const guint8 *named,
                           TtElf *debug, gboolean with_inlining) {
    g_autofree TtId *others = tt_ids_new_absent(session->functions->len);
    for (TtId id = 0; id < session->functions->len; id++)
        others[id] = named[id] ? TT_NO_ID : id;
    TtId *ids = tt_copy_locations(builder, session, others, NULL);
    for (TtId id = 0; id < session->locations->len; id++) {
        TtLocation old = *tt_session_location(session, id);
        old.inlined = TT_NO_ID;
        if (ids[id] == TT_NO_ID)
            ids[id] = old.address ? tt_elf_add_location(debug, builder, old.function, old.address,
                                                        with_inlining)
                                  : tt_builder_location(builder, &old);
    }
    return ids;
}

TtSession *tt_naming_apply(const TtSession *session, TtId module, TtElf *debug) {
    const TtSession *origin = tt_session_origin(session);
    TtBuilder *builder = tt_copy_begin(origin);
    TtSession *draft = tt_builder_session(builder);
    g_autofree guint8 *named = g_new0(guint8, (gsize)origin->functions->len + 1);
    for (TtId id = 0; id < origin->functions->len; id++) {
        TtFunction *function = tt_builder_edit_function(
            builder, tt_copy_function(builder, tt_session_function(origin, id)));
        named[id] = function->module == module;
        if (named[id] && function->address)
            describe_function(builder, function, debug);
    }
    TtModule *row = &g_array_index(draft->modules, TtModule, module);
    row->stripped = !tt_elf_has_debug_info(debug);
    g_autofree TtId *locations =
        add_locations(builder, origin, named, debug, g_strcmp0(row->method, "hooks") != 0);
    tt_copy_other_tables(builder, origin, (const GArray *[]){origin->sites, NULL});
    for (TtId id = 0; id < draft->frames->len; id++) {
        TtId *location = &g_array_index(draft->frames, TtFrame, id).location;
        *location = locations[*location];
    }
    for (guint i = 0; i < draft->location_counts->len; i++) {
        TtId *location = &g_array_index(draft->location_counts, TtLocationCount, i).location;
        *location = locations[*location];
    }
    for (TtId id = 0; id < draft->heap_frames->len; id++) {
        TtId *location = &g_array_index(draft->heap_frames, TtHeapFrame, id).location;
        *location = locations[*location];
    }
    tt_builder_locate_sites(builder, origin->sites, named);
    g_autoptr(TtSession) result = tt_builder_finish(builder);
    return tt_event_select(result, session->info.event);
}

// The module that the user's file is of, or TT_NO_ID with an error.
static TtId find_owner(const TtSession *session, const char *path, GError **error) {
    g_autoptr(TtElf) elf = tt_elf_open(path, error);
    for (TtId id = 0; elf && id < session->modules->len; id++)
        if (tt_module_files_match(tt_session_module(session, id), elf))
            return id;
    g_autofree char *name = g_filename_display_name(path);
    if (elf)
        g_set_error(error, TT_ERROR, TT_ERROR_USAGE,
                    _("“%s” is of none of the builds in this profile, so its names would be wrong. "
                      "Give the debug file or the unstripped copy of the very build that ran."),
                    name);
    return TT_NO_ID;
}

TtSession *tt_naming_complete(const TtSession *session, const TtModuleSearch *search,
                              GPtrArray *problems, GError **error) {
    g_autoptr(GArray) modules = tt_naming_wanted(session);
    TtId owner = search->symbols ? find_owner(session, search->symbols, error) : TT_NO_ID;
    if (search->symbols && owner == TT_NO_ID)
        return NULL;
    if (search->symbols)
        g_array_prepend_val(modules, owner);
    TtSession *named = tt_session_ref(session);
    for (guint i = 0; i < modules->len; i++) {
        TtId id = g_array_index(modules, TtId, i);
        g_autoptr(GError) problem = NULL;
        g_autoptr(TtElf) debug =
            id == owner && i > 0
                ? NULL
                : tt_module_files_open_debug(tt_session_module(session, id), search, &problem);
        if (problem && problems && !g_error_matches(problem, G_IO_ERROR, G_IO_ERROR_CANCELLED))
            g_ptr_array_add(problems, g_strdup(problem->message));
        if (debug) {
            g_autoptr(TtSession) before = named;
            named = tt_naming_apply(before, id, debug);
        }
    }
    return named;
}

TtSession *tt_naming_add_lines(const TtSession *session, TtId function,
                               const TtModuleSearch *search) {
    TtId module = tt_session_function(session, function)->module;
    gboolean has_addresses = FALSE;
    for (TtId id = 0; module != TT_NO_ID && id < session->locations->len; id++) {
        const TtLocation *location = tt_session_location(session, id);
        if (tt_session_function(session, location->function)->module == module && location->file)
            return tt_session_ref(session);
        has_addresses |= location->function == function && location->address;
    }
    g_autoptr(TtElf) debug =
        has_addresses ? tt_module_files_open_debug(tt_session_module(session, module), search, NULL)
                      : NULL;
    return debug ? tt_naming_apply(session, module, debug) : tt_session_ref(session);
}
