// Every filter is one pass over the call paths; functions and edges are then derived from them.
#include "data/analysis/filter/apply.h"

#include "data/analysis/filter/apply-private.h"
#include "data/model/command-line.h"
#include "data/model/copy.h"
#include "data/model/events.h"

#include <glib/gi18n.h>

static const TtNode *old_node(const TtFilterPass *pass, TtId id) {
    return &g_array_index(pass->contexts->nodes, TtNode, id);
}

static TtNode *new_node(const TtFilterPass *pass, TtId id) {
    return &g_array_index(tt_builder_session(pass->builder)->nodes, TtNode, id);
}

static TtId add_group(TtFilterPass *pass, const char *name, const TtFunction *member) {
    gpointer known;
    if (g_hash_table_lookup_extended(pass->groups, name, NULL, &known))
        return GPOINTER_TO_UINT(known);
    const TtSession *session = pass->session;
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
    TtId id = tt_copy_function(pass->builder, &group);
    g_hash_table_insert(pass->groups, (gpointer)name, GUINT_TO_POINTER(id));
    return id;
}

// A group has the module, the file and the library mark that all its members have.
static TtId join_group(TtFilterPass *pass, const char *name, const TtFunction *member) {
    TtId id = add_group(pass, name, member);
    TtFunction *group = tt_builder_edit_function(pass->builder, id);
    if (group->module != member->module)
        group->module = TT_NO_ID;
    if (g_strcmp0(group->file, member->file) != 0)
        group->file = NULL;
    group->flags &= member->flags | ~(guint32)TT_FUNCTION_LIBRARY;
    group->flags |= member->flags & (TT_FUNCTION_ESTIMATED | TT_FUNCTION_SUSPECT);
    return id;
}

TtId tt_filter_pass_map_function(TtFilterPass *pass, TtId id) {
    if (pass->functions[id] != TT_NO_ID)
        return pass->functions[id];
    TtFunction function = *tt_session_function(pass->session, id);
    function.calls = function.tree = function.func = 0;
    function.waiting_tree = function.waiting_func = 0;
    if (pass->selection->groups)
        pass->functions[id] = join_group(pass, pass->selection->groups[id], &function);
    else
        pass->functions[id] = tt_copy_function(pass->builder, &function);
    return pass->functions[id];
}

static guint32 count_focuses(const TtFilterPass *pass, const TtNode *node, guint32 above) {
    const GPtrArray *focuses = pass->selection->focuses;
    if (!tt_filter_pass_keeps_thread(pass, node->thread))
        return TT_NO_ID;
    while (above < focuses->len && ((const guint8 *)focuses->pdata[above])[node->function])
        above++;
    return above;
}

static gboolean is_inside(const TtFilterPass *pass, const TtNodeOutcome *outcome) {
    return outcome->focuses == pass->selection->focuses->len;
}

// Calls within a group stay in the group's node, as its recursion.
static TtId keep_node(TtFilterPass *pass, const TtNode *node, TtId parent) {
    TtId function = tt_filter_pass_map_function(pass, node->function);
    if (pass->selection->groups && parent != TT_NO_ID &&
        new_node(pass, parent)->function == function) {
        TtNode *group = new_node(pass, parent);
        group->calls = tt_figure_add(group->calls, node->calls);
        return parent;
    }
    return tt_builder_add_node(pass->builder, parent, function,
                               tt_filter_pass_thread(pass, node->thread), node->calls, 0);
}

static void decide(TtFilterPass *pass, TtId id) {
    const TtSelection *selection = pass->selection;
    const TtNode *node = old_node(pass, id);
    gboolean root = node->parent == TT_NO_ID;
    TtNodeOutcome above = root ? (TtNodeOutcome){.anchor = TT_NO_ID} : pass->outcomes[node->parent];
    TtNodeOutcome *outcome = &pass->outcomes[id];
    *outcome =
        (TtNodeOutcome){above.anchor, count_focuses(pass, node, above.focuses), FALSE, FALSE};
    if (is_inside(pass, outcome)) {
        // A function without a caller has nothing to fold into, and stays.
        gboolean folded = selection->folded && selection->folded[node->function] && !root &&
                          is_inside(pass, &above);
        outcome->kept = !folded && (!selection->visible || selection->visible[node->function]);
        outcome->timed = folded ? above.timed : outcome->kept;
    }
    if (outcome->kept)
        outcome->anchor = keep_node(pass, node, above.anchor);
    else
        pass->partial[node->function] = TRUE;
    if (outcome->timed) {
        TtNode *anchor = new_node(pass, outcome->anchor);
        anchor->func = tt_figure_add(anchor->func, node->func);
        tt_builder_add_waiting(pass->builder, outcome->anchor, node->waiting_func);
    }
}

static void add_link(TtFilterPass *pass, TtId caller, TtId callee, gint64 calls) {
    if (caller != TT_NO_ID && caller != new_node(pass, callee)->parent)
        tt_builder_add_link(pass->builder, caller, callee, calls);
}

static void carry_link(TtFilterPass *pass, const TtLink *link) {
    const TtNodeOutcome *caller = &pass->outcomes[link->caller],
                        *callee = &pass->outcomes[link->callee];
    if (!callee->kept) {
        // Recursion that begins and ends within one hidden stretch changes nothing.
        pass->cut |= caller->anchor != callee->anchor;
    } else if (is_inside(pass, caller)) {
        add_link(pass, caller->anchor, callee->anchor, link->calls);
    } else {
        pass->cut = TRUE;
        TtNode *node = new_node(pass, callee->anchor);
        if (node->parent != TT_NO_ID && link->calls != TT_UNKNOWN) {
            node->calls = tt_figure_add(node->calls, -link->calls);
            pass->partial[old_node(pass, link->callee)->function] = TRUE;
        }
    }
}

static void carry_links(TtFilterPass *pass) {
    const GArray *links = pass->contexts->links;
    guint count = pass->contexts->nodes->len;
    g_autofree gint64 *linked = g_new0(gint64, pass->selection->groups ? count + 1 : 1);
    for (guint i = 0; i < links->len; i++) {
        const TtLink *link = &g_array_index(links, TtLink, i);
        carry_link(pass, link);
        if (pass->selection->groups && link->calls != TT_UNKNOWN)
            linked[link->callee] = tt_figure_add(linked[link->callee], link->calls);
    }
    for (TtId id = 0; pass->selection->groups && id < count; id++) {
        const TtNode *node = old_node(pass, id);
        TtId anchor = pass->outcomes[id].anchor;
        gint64 direct = tt_figure_add(node->calls, -linked[id]);
        if (pass->outcomes[id].kept && node->parent != TT_NO_ID && direct != 0 &&
            pass->outcomes[node->parent].anchor == anchor)
            add_link(pass, anchor, anchor, direct);
    }
}

static gboolean only_folds(const TtSelection *selection) {
    return !selection->threads && selection->focuses->len == 0 && !selection->visible;
}

// Puts back what the paths cannot give, and withdraws what no longer holds.
static void settle_function(TtFilterPass *pass, TtId id, gboolean estimated) {
    const TtFunction *old = tt_session_function(pass->session, id);
    TtFunction *function = tt_builder_edit_function(pass->builder, pass->functions[id]);
    // Folding changes no tree time, and the source's own beats an estimate.
    if (estimated && only_folds(pass->selection) && !pass->partial[id] && old->tree != TT_UNKNOWN)
        function->tree = MAX(old->tree, MIN(function->func, function->tree));
    // No sample shows a region, so its tree time is the timers' and cannot be divided.
    if (old->flags & TT_FUNCTION_REGION && pass->session->counts->len > 0) {
        function->flags |= pass->partial[id] ? TT_FUNCTION_UNTIMED : 0;
        function->tree = pass->partial[id] ? 0 : old->tree;
        function->waiting_tree = pass->partial[id] ? 0 : old->waiting_tree;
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

static void explain(TtFilterPass *pass, gboolean estimated) {
    const TtSelection *selection = pass->selection;
    TtBuilder *builder = pass->builder;
    if (estimated && (selection->folded || selection->focuses->len > 0))
        tt_builder_warn(builder, "%s",
                        _("The source has no call paths, so the calls and times of this filtered "
                          "profile are estimated."));
    else if (estimated)
        tt_builder_warn(builder, "%s",
                        _("The source has no call paths, so the tree times of this filtered "
                          "profile are estimated. Calls and func times are exact."));
    if (estimated && has_negative_time(pass->session))
        tt_builder_warn(builder, "%s", _("Negative func times count as 0 in a filtered profile."));
    if (selection->visible)
        tt_builder_warn(builder, "%s",
                        _("Time in other modules is left out, of tree times too. Calls that pass "
                          "through them appear as direct calls."));
    if (pass->cut)
        tt_builder_warn(builder, "%s",
                        _("Recursion runs through a part that is not shown. The calls and time "
                          "below such a call stay with the function’s outermost call."));
    if (pass->session->spreads->len > 0)
        tt_builder_warn(
            builder, "%s",
            _("Where a filter has changed a figure, its spread between runs is estimated."));
}

static void append_rule(GString *title, const TtFilterRule *rule) {
    g_autofree char *phrase = tt_filter_rule_describe(rule);
    g_string_append_printf(title, "%s%s", title->len ? " · " : "", phrase);
}

// A report or a saved file must not pass for the whole profile.
static void extend_title(TtBuilder *builder, const TtFilter *filter) {
    TtInfo *info = &tt_builder_session(builder)->info;
    g_autofree char *start = tt_process_public_title(info);
    g_autoptr(GString) title = g_string_new(info->title), public_title = g_string_new(start);
    for (guint i = 0; i < filter->rules->len; i++) {
        TtFilterRule rule = g_array_index(filter->rules, TtFilterRule, i);
        append_rule(title, &rule);
        g_autofree char *program = tt_process_first_word(rule.label);
        if (rule.kind == TT_FILTER_BY_PROCESS)
            rule.label = program;
        append_rule(public_title, &rule);
    }
    GString *titles[] = {title, public_title};
    for (gsize i = 0; filter->only_own && i < G_N_ELEMENTS(titles); i++)
        g_string_append_printf(titles[i], "%s%s", titles[i]->len ? " · " : "", _("Only my code"));
    if (title->len == 0)
        return;
    info->title = tt_builder_intern(builder, title->str);
    info->public_title = tt_builder_intern(builder, public_title->str);
}

static TtSession *finish(TtFilterPass *pass) {
    const TtSession *session = pass->session;
    gboolean estimated = pass->contexts->nodes != session->nodes;
    carry_links(pass);
    tt_filter_apply_heap(pass);
    tt_filter_apply_counts(pass);
    tt_builder_derive_from_nodes(pass->builder);
    tt_builder_keep_paths(pass->builder);
    for (TtId id = 0; id < session->functions->len; id++) {
        // Unfolding leaves out what lies beyond the focus, so no node tells of it.
        pass->partial[id] |= estimated && pass->selection->focuses->len > 0;
        if (pass->functions[id] != TT_NO_ID && !pass->selection->groups)
            settle_function(pass, id, estimated);
    }
    TtInfo *info = &tt_builder_session(pass->builder)->info;
    info->paths_estimated |= estimated;
    if (!only_folds(pass->selection))
        info->overhead = TT_UNKNOWN;
    info->sampling.partial |= pass->selection->focuses->len > 0 || pass->selection->visible;
    explain(pass, estimated);
    tt_filter_apply_spreads(pass);
    tt_filter_apply_details(pass);
    tt_filter_apply_lines(pass);
    tt_filter_apply_waits(pass);
    tt_filter_apply_timeline(pass);
    return tt_builder_finish(g_steal_pointer(&pass->builder));
}

static TtSession *apply_rules(const TtSession *session, const TtFilter *filter,
                              GCancellable *cancellable, GError **error) {
    if (!tt_filter_has_rules(filter))
        return tt_session_ref(session);
    TtEventId event = session->info.event;
    session = tt_session_origin(session);
    g_autoptr(TtSelection) selection = tt_selection_new(session, filter, cancellable, error);
    if (!selection)
        return NULL;
    const guint8 *focus = selection->focuses->len > 0 ? selection->focuses->pdata[0] : NULL;
    g_autoptr(TtContexts) contexts = tt_contexts_new(session, focus, cancellable, error);
    if (!contexts)
        return NULL;

    TtBuilder *builder = tt_copy_begin(session);
    g_autofree TtNodeOutcome *outcomes = g_new0(TtNodeOutcome, (gsize)contexts->nodes->len + 1);
    g_autofree TtId *threads = tt_copy_threads(builder, session, selection->threads);
    g_autofree TtId *functions = tt_ids_new_absent(session->functions->len);
    g_autofree guint8 *partial = g_new0(guint8, (gsize)session->functions->len + 1);
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    g_autofree TtId *frames = tt_ids_new_absent(session->frames->len);
    TtFilterPass pass = {session,   selection, contexts, builder,       outcomes, threads,
                         functions, partial,   groups,   contexts->cut, frames};
    for (TtId id = 0; id < contexts->nodes->len && !g_cancellable_is_cancelled(cancellable); id++)
        decide(&pass, id);
    if (g_cancellable_set_error_if_cancelled(cancellable, error)) {
        tt_builder_free(builder);
        return NULL;
    }
    extend_title(builder, filter);
    g_autoptr(TtSession) filtered = finish(&pass);
    return tt_event_select(filtered, event);
}

TtSession *tt_filter_apply(const TtSession *session, const TtFilter *filter,
                           GCancellable *cancellable, GError **error) {
    if (!tt_filter_has_range(filter))
        return apply_rules(session, filter, cancellable, error);
    g_autoptr(TtSession) part =
        tt_time_range_cut(session, filter->range, filter->lenient ? NULL : error);
    if (!part && !filter->lenient)
        return NULL;
    return apply_rules(part ? part : session, filter, cancellable, error);
}
