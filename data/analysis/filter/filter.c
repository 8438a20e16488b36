#include "data/analysis/filter/filter.h"

#include "data/demangle/short-names.h"
#include "data/model/timeline.h"
#include "data/util/error.h"

#include <glib/gi18n.h>

static const char *const grouping_names[] = {
    [TT_GROUP_NONE] = "none",
    [TT_GROUP_MODULE] = "module",
    [TT_GROUP_FILE] = "file",
    [TT_GROUP_NAMESPACE] = "namespace",
};

static void clear_rule(gpointer data) {
    TtFilterRule *rule = data;
    g_free(rule->pattern);
    g_free(rule->label);
    g_free(rule->module);
    g_free(rule->file);
    g_free(rule->compile_unit);
}

TtFilter *tt_filter_new(void) {
    TtFilter *filter = g_new0(TtFilter, 1);
    filter->range = TT_WHOLE_RUN;
    filter->rules = g_array_new(FALSE, FALSE, sizeof(TtFilterRule));
    g_array_set_clear_func(filter->rules, clear_rule);
    return filter;
}

static TtFilterRule *add_rule(TtFilter *filter, TtFilterKind kind, const char *pattern,
                              const char *label, const char *module, const char *file) {
    TtFilterRule rule = {
        kind, g_strdup(pattern), g_utf8_make_valid(label, -1), g_strdup(module), g_strdup(file),
        NULL};
    g_array_append_val(filter->rules, rule);
    return &g_array_index(filter->rules, TtFilterRule, filter->rules->len - 1);
}

TtFilter *tt_filter_copy(const TtFilter *filter) {
    TtFilter *copy = tt_filter_new();
    copy->range = filter->range;
    copy->grouping = filter->grouping;
    copy->only_counted = filter->only_counted;
    copy->only_compiled = filter->only_compiled;
    copy->only_own = filter->only_own;
    copy->lenient = filter->lenient;
    for (guint i = 0; i < filter->rules->len; i++) {
        const TtFilterRule *rule = &g_array_index(filter->rules, TtFilterRule, i);
        add_rule(copy, rule->kind, rule->pattern, rule->label, rule->module, rule->file)
            ->compile_unit = g_strdup(rule->compile_unit);
    }
    return copy;
}

void tt_filter_free(TtFilter *filter) {
    g_array_unref(filter->rules);
    g_free(filter);
}

void tt_filter_add(TtFilter *filter, TtFilterKind kind, const char *pattern) {
    add_rule(filter, kind, pattern, pattern, NULL, NULL);
}

// A row that sums several threads or processes has no number, and goes by its name.
static void add_task(TtFilter *filter, TtFilterKind kind, gint32 number, const char *name) {
    g_autofree char *digits = g_strdup_printf("%d", number);
    g_autofree char *both = name && number > 0 ? g_strdup_printf("%s (%d)", name, number) : NULL;
    const char *pattern = number > 0 || !name ? digits : name;
    add_rule(filter, kind, pattern, both ? both : pattern, NULL, NULL);
}

static void add_function(TtFilter *filter, TtFilterKind kind, const TtSession *session,
                         const TtFunction *function) {
    g_autofree char *label = tt_short_name(function->name);
    add_rule(filter, kind, function->symbol, label, tt_session_module_path(session, function),
             function->flags & TT_FUNCTION_LOCAL ? function->file : NULL)
        ->compile_unit = g_strdup(function->compile_unit);
}

void tt_filter_add_id(TtFilter *filter, TtFilterKind kind, const TtSession *session, TtId id) {
    if (kind == TT_FILTER_BY_THREAD) {
        const TtThread *thread = &g_array_index(session->threads, TtThread, id);
        add_task(filter, kind, thread->tid, thread->name);
    } else if (kind == TT_FILTER_BY_PROCESS) {
        const TtProcess *process = &g_array_index(session->processes, TtProcess, id);
        add_task(filter, kind, process->pid, process->command);
    } else if (kind == TT_FILTER_BY_FOCUS || kind == TT_FILTER_BY_FOLD) {
        add_function(filter, kind, session, tt_session_function(session, id));
    } else if (tt_session_module(session, id)->path) {
        add_rule(filter, kind, tt_session_module(session, id)->path,
                 tt_session_module_name(session, id), NULL, NULL);
    }
}

gboolean tt_filter_has_range(const TtFilter *filter) {
    return !tt_interval_equal(filter->range, TT_WHOLE_RUN);
}

gboolean tt_filter_is_empty(const TtFilter *filter) {
    return !tt_filter_has_rules(filter) && !tt_filter_has_range(filter);
}

gboolean tt_filter_has_rules(const TtFilter *filter) {
    return filter->rules->len > 0 || filter->only_counted || filter->only_compiled ||
           filter->only_own || filter->grouping != TT_GROUP_NONE;
}

static gboolean is_of_scope(const TtFilter *filter, guint index) {
    TtFilterKind kind = g_array_index(filter->rules, TtFilterRule, index).kind;
    return kind == TT_FILTER_BY_THREAD || kind == TT_FILTER_BY_PROCESS;
}

void tt_filter_copy_scope(TtFilter *filter, const TtFilter *from) {
    filter->range = from->range;
    for (guint i = filter->rules->len; i-- > 0;)
        if (is_of_scope(filter, i))
            g_array_remove_index(filter->rules, i);
    for (guint i = 0; i < from->rules->len; i++) {
        const TtFilterRule *rule = &g_array_index(from->rules, TtFilterRule, i);
        if (is_of_scope(from, i))
            add_rule(filter, rule->kind, rule->pattern, rule->label, NULL, NULL);
    }
}

gboolean tt_filter_has_same_scope(const TtFilter *a, const TtFilter *b) {
    for (guint i = 0, k = 0;; i++, k++) {
        while (i < a->rules->len && !is_of_scope(a, i))
            i++;
        while (k < b->rules->len && !is_of_scope(b, k))
            k++;
        if (i == a->rules->len || k == b->rules->len)
            return i == a->rules->len && k == b->rules->len &&
                   tt_interval_equal(a->range, b->range);
        const TtFilterRule *left = &g_array_index(a->rules, TtFilterRule, i);
        const TtFilterRule *right = &g_array_index(b->rules, TtFilterRule, k);
        if (left->kind != right->kind || !g_str_equal(left->pattern, right->pattern))
            return FALSE;
    }
}

char *tt_filter_rule_describe(const TtFilterRule *rule) {
    switch (rule->kind) {
    case TT_FILTER_BY_THREAD:
        return g_strdup_printf(_("Thread %s"), rule->label);
    case TT_FILTER_BY_PROCESS:
        return g_strdup_printf(_("Process %s"), rule->label);
    case TT_FILTER_BY_FOCUS:
        return g_strdup_printf(_("Focused on %s"), rule->label);
    case TT_FILTER_BY_MODULE:
        return g_strdup_printf(_("Module %s"), rule->label);
    default:
        return g_strdup_printf(_("%s folded into its callers"), rule->label);
    }
}

gboolean tt_grouping_parse(const char *name, TtGrouping *grouping, GError **error) {
    for (gsize i = 0; i < G_N_ELEMENTS(grouping_names); i++) {
        if (g_str_equal(name, grouping_names[i])) {
            *grouping = (TtGrouping)i;
            return TRUE;
        }
    }
    g_autofree char *shown = g_utf8_make_valid(name, -1);
    g_set_error(error, TT_ERROR, TT_ERROR_USAGE,
                _("Functions cannot be grouped by “%s”. Choose module, file or namespace."), shown);
    return FALSE;
}
