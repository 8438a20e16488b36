// Every narrowing is one pass over the call paths; functions and edges are then derived from them.
#include "data/analysis/narrow.h"

#include "data/analysis/copy.h"
#include "data/analysis/narrow-private.h"
#include "data/events.h"
#include "data/process.h"

#include <glib/gi18n.h>

static const TtNode *old_node(const TtNarrower *narrower, TtId id) {
    return &g_array_index(narrower->contexts->nodes, TtNode, id);
}

static TtNode *new_node(const TtNarrower *narrower, TtId id) {
    return &g_array_index(tt_builder_draft(narrower->builder)->nodes, TtNode, id);
}

static TtId add_group(TtNarrower *narrower, const char *name, const TtFunction *member) {
    gpointer known;
    if (g_hash_table_lookup_extended(narrower->groups, name, NULL, &known))
        return GPOINTER_TO_UINT(known);
    const TtSession *session = narrower->session;
    gboolean is_module = g_strcmp0(name, tt_session_module_path(session, member)) == 0;
    g_autofree char *shown =
        g_utf8_make_valid(is_module ? tt_session_module_name(session, member->module) : name, -1);
    TtFunction group = {.symbol = name,
                        .name = shown,
                        .file = member->file,
                        .module = member->module,
                        .flags = TT_FUNCTION_SYNTHETIC | TT_FUNCTION_LIBRARY,
                        .raw_tree = TT_UNKNOWN,
                        .raw_func = TT_UNKNOWN};
    TtId id = tt_copy_function(narrower->builder, &group);
    g_hash_table_insert(narrower->groups, (gpointer)name, GUINT_TO_POINTER(id));
    return id;
}

// A group has the module, the file and the library mark that all its members have.
static TtId join_group(TtNarrower *narrower, const char *name, const TtFunction *member) {
    TtId id = add_group(narrower, name, member);
    TtFunction *group = tt_builder_edit_function(narrower->builder, id);
    if (group->module != member->module)
        group->module = TT_NO_ID;
    if (g_strcmp0(group->file, member->file) != 0)
        group->file = NULL;
    group->flags &= member->flags | ~(guint32)TT_FUNCTION_LIBRARY;
    group->flags |= member->flags & (TT_FUNCTION_ESTIMATED | TT_FUNCTION_SUSPECT);
    return id;
}

TtId tt_narrower_map_function(TtNarrower *narrower, TtId id) {
    if (narrower->functions[id] != TT_NO_ID)
        return narrower->functions[id];
    TtFunction function = *tt_session_function(narrower->session, id);
    function.calls = function.tree = function.func = 0;
    function.waiting_tree = function.waiting_func = 0;
    if (narrower->selection->groups)
        narrower->functions[id] = join_group(narrower, narrower->selection->groups[id], &function);
    else
        narrower->functions[id] = tt_copy_function(narrower->builder, &function);
    return narrower->functions[id];
}

static guint32 count_focuses(const TtNarrower *narrower, const TtNode *node, guint32 above) {
    const GPtrArray *focuses = narrower->selection->focuses;
    if (!tt_narrower_keeps_thread(narrower, node->thread))
        return TT_NO_ID;
    while (above < focuses->len && ((const guint8 *)focuses->pdata[above])[node->function])
        above++;
    return above;
}

static gboolean is_inside(const TtNarrower *narrower, const TtFate *fate) {
    return fate->focuses == narrower->selection->focuses->len;
}

// Calls within a group stay in the group's node, as its recursion.
static TtId keep_node(TtNarrower *narrower, const TtNode *node, TtId parent) {
    TtId function = tt_narrower_map_function(narrower, node->function);
    if (narrower->selection->groups && parent != TT_NO_ID &&
        new_node(narrower, parent)->function == function) {
        TtNode *group = new_node(narrower, parent);
        group->calls = tt_figure_add(group->calls, node->calls);
        return parent;
    }
    return tt_builder_add_node(narrower->builder, parent, function,
                               tt_narrower_thread(narrower, node->thread), node->calls, 0);
}

static void decide(TtNarrower *narrower, TtId id) {
    const TtSelection *selection = narrower->selection;
    const TtNode *node = old_node(narrower, id);
    gboolean root = node->parent == TT_NO_ID;
    TtFate above = root ? (TtFate){.anchor = TT_NO_ID} : narrower->fates[node->parent];
    TtFate *fate = &narrower->fates[id];
    *fate = (TtFate){above.anchor, count_focuses(narrower, node, above.focuses), FALSE, FALSE};
    if (is_inside(narrower, fate)) {
        // A function without a caller has nothing to fold into, and stays.
        gboolean folded = selection->folded && selection->folded[node->function] && !root &&
                          is_inside(narrower, &above);
        fate->kept = !folded && (!selection->visible || selection->visible[node->function]);
        fate->timed = folded ? above.timed : fate->kept;
    }
    if (fate->kept)
        fate->anchor = keep_node(narrower, node, above.anchor);
    else
        narrower->partial[node->function] = TRUE;
    if (fate->timed) {
        TtNode *anchor = new_node(narrower, fate->anchor);
        anchor->func = tt_figure_add(anchor->func, node->func);
        tt_builder_add_waiting(narrower->builder, fate->anchor, node->waiting_func);
    }
}

static void add_link(TtNarrower *narrower, TtId caller, TtId callee, gint64 calls) {
    if (caller != TT_NO_ID && caller != new_node(narrower, callee)->parent)
        tt_builder_add_link(narrower->builder, caller, callee, calls);
}

static void carry_link(TtNarrower *narrower, const TtLink *link) {
    const TtFate *caller = &narrower->fates[link->caller], *callee = &narrower->fates[link->callee];
    if (!callee->kept) {
        // Recursion that begins and ends within one hidden stretch changes nothing.
        narrower->cut |= caller->anchor != callee->anchor;
    } else if (is_inside(narrower, caller)) {
        add_link(narrower, caller->anchor, callee->anchor, link->calls);
    } else {
        narrower->cut = TRUE;
        TtNode *node = new_node(narrower, callee->anchor);
        if (node->parent != TT_NO_ID && link->calls != TT_UNKNOWN) {
            node->calls = tt_figure_add(node->calls, -link->calls);
            narrower->partial[old_node(narrower, link->callee)->function] = TRUE;
        }
    }
}

static void carry_links(TtNarrower *narrower) {
    const GArray *links = narrower->contexts->links;
    guint count = narrower->contexts->nodes->len;
    g_autofree gint64 *linked = g_new0(gint64, narrower->selection->groups ? count + 1 : 1);
    for (guint i = 0; i < links->len; i++) {
        const TtLink *link = &g_array_index(links, TtLink, i);
        carry_link(narrower, link);
        if (narrower->selection->groups && link->calls != TT_UNKNOWN)
            linked[link->callee] = tt_figure_add(linked[link->callee], link->calls);
    }
    for (TtId id = 0; narrower->selection->groups && id < count; id++) {
        const TtNode *node = old_node(narrower, id);
        TtId anchor = narrower->fates[id].anchor;
        gint64 direct = tt_figure_add(node->calls, -linked[id]);
        if (narrower->fates[id].kept && node->parent != TT_NO_ID && direct != 0 &&
            narrower->fates[node->parent].anchor == anchor)
            add_link(narrower, anchor, anchor, direct);
    }
}

static gboolean only_folds(const TtSelection *selection) {
    return !selection->threads && selection->focuses->len == 0 && !selection->visible;
}

// Puts back what the paths cannot give, and withdraws what no longer holds.
static void settle_function(TtNarrower *narrower, TtId id, gboolean estimated) {
    const TtFunction *old = tt_session_function(narrower->session, id);
    TtFunction *function = tt_builder_edit_function(narrower->builder, narrower->functions[id]);
    // Folding changes no tree time, and the source's own beats an estimate.
    if (estimated && only_folds(narrower->selection) && !narrower->partial[id] &&
        old->tree != TT_UNKNOWN)
        function->tree = MAX(old->tree, MIN(function->func, function->tree));
    // No sample shows a region, so its tree time is the timers' and cannot be divided.
    if (old->flags & TT_FUNCTION_REGION && narrower->session->counts->len > 0) {
        function->flags |= narrower->partial[id] ? TT_FUNCTION_UNTIMED : 0;
        function->tree = narrower->partial[id] ? 0 : old->tree;
        function->waiting_tree = narrower->partial[id] ? 0 : old->waiting_tree;
    }
    if (function->tree != old->tree)
        function->raw_tree = TT_UNKNOWN;
    if (function->func != old->func)
        function->raw_func = TT_UNKNOWN;
    if (function->calls != old->calls)
        function->flags &= ~(guint32)TT_FUNCTION_ROOT;
}

static gboolean has_negative_time(const TtSession *session) {
    for (TtId id = 0; id < session->functions->len; id++) {
        gint64 func = tt_session_function(session, id)->func;
        if (func < 0 && func != TT_UNKNOWN)
            return TRUE;
    }
    return FALSE;
}

static void explain(TtNarrower *narrower, gboolean estimated) {
    const TtSelection *selection = narrower->selection;
    TtBuilder *builder = narrower->builder;
    if (estimated && (selection->folded || selection->focuses->len > 0))
        tt_builder_warn(builder, "%s",
                        _("The source has no call paths, so the calls and times of this narrowed "
                          "profile are estimated."));
    else if (estimated)
        tt_builder_warn(builder, "%s",
                        _("The source has no call paths, so the tree times of this narrowed "
                          "profile are estimated. Calls and func times are exact."));
    if (estimated && has_negative_time(narrower->session))
        tt_builder_warn(builder, "%s", _("Negative func times count as 0 in a narrowed profile."));
    if (selection->visible)
        tt_builder_warn(builder, "%s",
                        _("Time in other modules is left out, of tree times too. Calls that pass "
                          "through them appear as direct calls."));
    if (narrower->cut)
        tt_builder_warn(builder, "%s",
                        _("Recursion runs through a part that is not shown. The calls and time "
                          "below such a call stay with the function’s outermost call."));
    if (narrower->session->spreads->len > 0)
        tt_builder_warn(
            builder, "%s",
            _("Where narrowing has changed a figure, its spread between runs is estimated."));
}

static void append_rule(GString *title, const TtNarrowRule *rule) {
    g_autofree char *phrase = tt_narrow_rule_describe(rule);
    g_string_append_printf(title, "%s%s", title->len ? " · " : "", phrase);
}

// A report or a saved file must not pass for the whole profile.
static void extend_title(TtBuilder *builder, const TtNarrowing *narrowing) {
    TtInfo *info = &tt_builder_draft(builder)->info;
    g_autofree char *start = tt_process_public_title(info);
    g_autoptr(GString) title = g_string_new(info->title), public_title = g_string_new(start);
    for (guint i = 0; i < narrowing->rules->len; i++) {
        TtNarrowRule rule = g_array_index(narrowing->rules, TtNarrowRule, i);
        append_rule(title, &rule);
        g_autofree char *program = tt_process_first_word(rule.label);
        if (rule.kind == TT_NARROW_PROCESS)
            rule.label = program;
        append_rule(public_title, &rule);
    }
    if (title->len == 0)
        return;
    info->title = tt_builder_intern(builder, title->str);
    info->public_title = tt_builder_intern(builder, public_title->str);
}

static TtSession *finish(TtNarrower *narrower) {
    const TtSession *session = narrower->session;
    gboolean estimated = narrower->contexts->nodes != session->nodes;
    carry_links(narrower);
    tt_narrow_counts(narrower);
    tt_builder_derive_from_nodes(narrower->builder);
    tt_builder_keep_paths(narrower->builder);
    for (TtId id = 0; id < session->functions->len; id++) {
        // Unfolding leaves out what lies beyond the focus, so no node tells of it.
        narrower->partial[id] |= estimated && narrower->selection->focuses->len > 0;
        if (narrower->functions[id] != TT_NO_ID && !narrower->selection->groups)
            settle_function(narrower, id, estimated);
    }
    TtInfo *info = &tt_builder_draft(narrower->builder)->info;
    info->paths_estimated |= estimated;
    if (!only_folds(narrower->selection))
        info->overhead = TT_UNKNOWN;
    info->sampling.partial |= narrower->selection->focuses->len > 0 || narrower->selection->visible;
    explain(narrower, estimated);
    tt_narrow_spreads(narrower);
    tt_narrow_details(narrower);
    return tt_builder_finish(g_steal_pointer(&narrower->builder));
}

TtSession *tt_narrow(const TtSession *session, const TtNarrowing *narrowing,
                     GCancellable *cancellable, GError **error) {
    if (tt_narrowing_is_empty(narrowing))
        return tt_session_ref(session);
    TtEventId event = session->info.event;
    session = tt_session_origin(session);
    g_autoptr(TtSelection) selection = tt_selection_new(session, narrowing, cancellable, error);
    if (!selection)
        return NULL;
    const guint8 *focus = selection->focuses->len > 0 ? selection->focuses->pdata[0] : NULL;
    g_autoptr(TtContexts) contexts = tt_contexts_new(session, focus, cancellable, error);
    if (!contexts)
        return NULL;

    TtBuilder *builder = tt_copy_begin(session);
    g_autofree TtFate *fates = g_new0(TtFate, (gsize)contexts->nodes->len + 1);
    g_autofree TtId *threads = tt_copy_threads(builder, session, selection->threads);
    g_autofree TtId *functions = tt_ids_new_absent(session->functions->len);
    g_autofree guint8 *partial = g_new0(guint8, (gsize)session->functions->len + 1);
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    TtNarrower narrower = {session, selection, contexts, builder, fates,
                           threads, functions, partial,  groups,  contexts->cut};
    for (TtId id = 0; id < contexts->nodes->len && !g_cancellable_is_cancelled(cancellable); id++)
        decide(&narrower, id);
    if (g_cancellable_set_error_if_cancelled(cancellable, error)) {
        tt_builder_free(builder);
        return NULL;
    }
    extend_title(builder, narrowing);
    g_autoptr(TtSession) narrowed = finish(&narrower);
    return tt_event_select(narrowed, event);
}
