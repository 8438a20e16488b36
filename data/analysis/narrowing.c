#include "data/analysis/narrowing.h"

#include "data/error.h"
#include "data/symbols/names.h"

#include <glib/gi18n.h>

static const char *const grouping_names[] = {
    [TT_GROUP_NONE] = "none",
    [TT_GROUP_MODULE] = "module",
    [TT_GROUP_FILE] = "file",
    [TT_GROUP_NAMESPACE] = "namespace",
};

static void clear_rule(gpointer data) {
    TtNarrowRule *rule = data;
    g_free(rule->pattern);
    g_free(rule->label);
    g_free(rule->module);
    g_free(rule->file);
    g_free(rule->compile_unit);
}

TtNarrowing *tt_narrowing_new(void) {
    TtNarrowing *narrowing = g_new0(TtNarrowing, 1);
    narrowing->rules = g_array_new(FALSE, FALSE, sizeof(TtNarrowRule));
    g_array_set_clear_func(narrowing->rules, clear_rule);
    return narrowing;
}

static TtNarrowRule *add_rule(TtNarrowing *narrowing, TtNarrowKind kind, const char *pattern,
                              const char *label, const char *module, const char *file) {
    TtNarrowRule rule = {
        kind, g_strdup(pattern), g_utf8_make_valid(label, -1), g_strdup(module), g_strdup(file),
        NULL};
    g_array_append_val(narrowing->rules, rule);
    return &g_array_index(narrowing->rules, TtNarrowRule, narrowing->rules->len - 1);
}

TtNarrowing *tt_narrowing_copy(const TtNarrowing *narrowing) {
    TtNarrowing *copy = tt_narrowing_new();
    copy->grouping = narrowing->grouping;
    copy->only_counted = narrowing->only_counted;
    copy->lenient = narrowing->lenient;
    for (guint i = 0; i < narrowing->rules->len; i++) {
        const TtNarrowRule *rule = &g_array_index(narrowing->rules, TtNarrowRule, i);
        add_rule(copy, rule->kind, rule->pattern, rule->label, rule->module, rule->file)
            ->compile_unit = g_strdup(rule->compile_unit);
    }
    return copy;
}

void tt_narrowing_free(TtNarrowing *narrowing) {
    g_array_unref(narrowing->rules);
    g_free(narrowing);
}

void tt_narrowing_add(TtNarrowing *narrowing, TtNarrowKind kind, const char *pattern) {
    add_rule(narrowing, kind, pattern, pattern, NULL, NULL);
}

// A row that sums several threads or processes has no number, and goes by its name.
static void add_task(TtNarrowing *narrowing, TtNarrowKind kind, gint32 number, const char *name) {
    g_autofree char *digits = g_strdup_printf("%d", number);
    g_autofree char *both = name && number > 0 ? g_strdup_printf("%s (%d)", name, number) : NULL;
    const char *pattern = number > 0 || !name ? digits : name;
    add_rule(narrowing, kind, pattern, both ? both : pattern, NULL, NULL);
}

static void add_function(TtNarrowing *narrowing, TtNarrowKind kind, const TtSession *session,
                         const TtFunction *function) {
    g_autofree char *label = tt_short_name(function->name);
    add_rule(narrowing, kind, function->symbol, label, tt_session_module_path(session, function),
             function->flags & TT_FUNCTION_LOCAL ? function->file : NULL)
        ->compile_unit = g_strdup(function->compile_unit);
}

void tt_narrowing_add_id(TtNarrowing *narrowing, TtNarrowKind kind, const TtSession *session,
                         TtId id) {
    if (kind == TT_NARROW_THREAD) {
        const TtThread *thread = &g_array_index(session->threads, TtThread, id);
        add_task(narrowing, kind, thread->tid, thread->name);
    } else if (kind == TT_NARROW_PROCESS) {
        const TtProcess *process = &g_array_index(session->processes, TtProcess, id);
        add_task(narrowing, kind, process->pid, process->command);
    } else if (kind == TT_NARROW_FOCUS || kind == TT_NARROW_FOLD) {
        add_function(narrowing, kind, session, tt_session_function(session, id));
    } else if (tt_session_module(session, id)->path) {
        add_rule(narrowing, kind, tt_session_module(session, id)->path,
                 tt_session_module_name(session, id), NULL, NULL);
    }
}

gboolean tt_narrowing_is_empty(const TtNarrowing *narrowing) {
    return narrowing->rules->len == 0 && !narrowing->only_counted &&
           narrowing->grouping == TT_GROUP_NONE;
}

char *tt_narrow_rule_describe(const TtNarrowRule *rule) {
    switch (rule->kind) {
    case TT_NARROW_THREAD:
        return g_strdup_printf(_("Thread %s"), rule->label);
    case TT_NARROW_PROCESS:
        return g_strdup_printf(_("Process %s"), rule->label);
    case TT_NARROW_FOCUS:
        return g_strdup_printf(_("Focused on %s"), rule->label);
    case TT_NARROW_MODULE:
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
