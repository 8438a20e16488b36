#include "data/analysis/filter/selection.h"

#include "data/analysis/filter/system-code.h"
#include "data/demangle/short-names.h"
#include "data/model/command-line.h"
#include "data/util/error.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>
#include <string.h>

typedef struct {
    const TtSession *session;
    const TtSelection *selection;
    const TtFilterRule *rule;
    GPatternSpec *glob; // NULL while the pattern is tried as a whole name.
} Matcher;

typedef gboolean (*Matches)(const Matcher *matcher, TtId id);

static gboolean fits(const Matcher *matcher, const char *text) {
    if (!text)
        return FALSE;
    if (!matcher->glob)
        return g_str_equal(matcher->rule->pattern, text);
    // GLib steps through the text as UTF-8, and could pass its end otherwise.
    return g_utf8_validate(text, -1, NULL) && g_pattern_spec_match_string(matcher->glob, text);
}

static gboolean fits_path(const Matcher *matcher, const char *path) {
    const char *slash = path ? strrchr(path, '/') : NULL;
    return fits(matcher, path) || (slash && fits(matcher, slash + 1));
}

static gboolean fits_number(const Matcher *matcher, gint32 number) {
    char digits[16];
    g_snprintf(digits, sizeof digits, "%d", number);
    return fits(matcher, digits);
}

static gboolean thread_matches(const Matcher *matcher, TtId id) {
    const TtThread *thread = &g_array_index(matcher->session->threads, TtThread, id);
    return fits_number(matcher, thread->tid) || fits(matcher, thread->name);
}

static gboolean process_matches(const Matcher *matcher, TtId thread) {
    TtId id = g_array_index(matcher->session->threads, TtThread, thread).process;
    if (id == TT_NO_ID)
        return FALSE;
    const TtProcess *process = &g_array_index(matcher->session->processes, TtProcess, id);
    g_autofree char *program = tt_process_program(process->command);
    return fits_number(matcher, process->pid) || fits(matcher, process->command) ||
           fits_path(matcher, program);
}

// "libc" and "libc.so" also name libc.so.6.
static gboolean fits_module(const Matcher *matcher, const char *path) {
    const char *pattern = matcher->rule->pattern;
    if (!path || fits_path(matcher, path))
        return path != NULL;
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    return strstr(name, ".so") && g_str_has_prefix(name, pattern) && name[strlen(pattern)] == '.';
}

static gboolean module_matches(const Matcher *matcher, TtId id) {
    const TtFunction *function = tt_session_function(matcher->session, id);
    return fits_module(matcher, tt_session_module_path(matcher->session, function));
}

static gboolean module_row_matches(const Matcher *matcher, TtId id) {
    return fits_module(matcher, tt_session_module(matcher->session, id)->path);
}

static gboolean fits_bare_name(const Matcher *matcher, const char *name) {
    // Shortening is slow, and a name that could fit holds the pattern's last word.
    const char *pattern = matcher->rule->pattern, *word = pattern + strlen(pattern);
    while (word > pattern && (g_ascii_isalnum(word[-1]) || word[-1] == '_'))
        word--;
    if (!strpbrk(name, "(<! ") || !strstr(name, word))
        return FALSE;
    g_autofree char *bare = tt_short_name(name);
    return fits(matcher, bare);
}

static gboolean fits_folded_name(const Matcher *matcher, const char *name) {
    g_auto(GStrv) names =
        strstr(name, TT_FOLDED_NAMES) ? g_strsplit(name, TT_FOLDED_NAMES, -1) : NULL;
    for (char **one = names; one && *one; one++)
        if (fits(matcher, *one) || fits_bare_name(matcher, *one))
            return TRUE;
    return FALSE;
}

static gboolean function_matches(const Matcher *matcher, TtId id) {
    const TtFunction *function = tt_session_function(matcher->session, id);
    const TtFilterRule *rule = matcher->rule;
    if ((rule->module &&
         g_strcmp0(rule->module, tt_session_module_path(matcher->session, function)) != 0) ||
        (rule->file && g_strcmp0(rule->file, function->file) != 0) ||
        (rule->compile_unit && g_strcmp0(rule->compile_unit, function->compile_unit) != 0))
        return FALSE;
    return fits(matcher, function->symbol) || fits(matcher, function->name) ||
           (matcher->selection->groups && fits_path(matcher, matcher->selection->groups[id])) ||
           fits_bare_name(matcher, function->name) || fits_folded_name(matcher, function->name);
}

static gboolean mark(const Matcher *matcher, Matches matches, guint count, guint8 *mask) {
    gboolean any = FALSE;
    for (TtId id = 0; id < count; id++)
        if (matches(matcher, id))
            any = mask[id] = TRUE;
    return any;
}

// Adds what the rule matches to `*mask`, which is made if it is NULL.
static gboolean apply(Matcher *matcher, Matches matches, const GArray *rows, guint8 **mask) {
    if (!*mask)
        *mask = g_new0(guint8, (gsize)rows->len + 1);
    if (mark(matcher, matches, rows->len, *mask))
        return TRUE;
    const char *pattern = matcher->rule->pattern;
    if (!strpbrk(pattern, "*?") || !g_utf8_validate(pattern, -1, NULL))
        return FALSE;
    g_autoptr(GPatternSpec) glob = g_pattern_spec_new(pattern);
    Matcher loose = *matcher;
    loose.glob = glob;
    return mark(&loose, matches, rows->len, *mask);
}

// Whether any sample hits a library is chance, so folding one that has no function is no error.
static gboolean fold_module(TtSelection *selection, Matcher *matcher) {
    g_autofree guint8 *modules = NULL;
    return apply(matcher, module_matches, matcher->session->functions, &selection->folded) ||
           apply(matcher, module_row_matches, matcher->session->modules, &modules);
}

// Also takes a name as a report has shortened it, where "…" stands for what is left out.
static gboolean apply_function(Matcher *matcher, guint8 **mask) {
    const GArray *functions = matcher->session->functions;
    if (apply(matcher, function_matches, functions, mask))
        return TRUE;
    TtFilterRule loose = *matcher->rule;
    if (!strpbrk(loose.pattern, "<(") && !strstr(loose.pattern, "…"))
        return FALSE;
    g_autoptr(GString) pattern = g_string_new(loose.pattern);
    g_string_replace(pattern, "…", "*", 0);
    // The parameters may follow, and a return type may come first.
    for (int i = 0; i < 2; i++) {
        g_autofree char *glob = loose.pattern = g_strconcat(i ? "* " : "", pattern->str, "*", NULL);
        if (apply(&(Matcher){matcher->session, matcher->selection, &loose, NULL}, function_matches,
                  functions, mask))
            return TRUE;
    }
    return FALSE;
}

static gboolean apply_rule(TtSelection *selection, Matcher *matcher, guint8 **in_processes) {
    const TtSession *session = matcher->session;
    switch (matcher->rule->kind) {
    case TT_FILTER_BY_THREAD:
        return apply(matcher, thread_matches, session->threads, &selection->threads);
    case TT_FILTER_BY_PROCESS:
        return apply(matcher, process_matches, session->threads, in_processes);
    case TT_FILTER_BY_FOLD:
        return apply_function(matcher, &selection->folded);
    case TT_FILTER_BY_FOLD_MODULE:
        return fold_module(selection, matcher);
    case TT_FILTER_BY_MODULE:
        return apply(matcher, module_matches, session->functions, &selection->visible);
    default: {
        guint8 *focus = NULL;
        gboolean any = apply_function(matcher, &focus);
        g_ptr_array_add(selection->focuses, focus);
        return any;
    }
    }
}

enum { LISTED_CHOICES = 12, LISTED_FUNCTIONS = 5 };

static char *name_choice(const TtSession *session, TtFilterKind kind, TtId id) {
    g_autoptr(TtFilter) one = tt_filter_new();
    tt_filter_add_id(one, kind, session, id);
    return g_strdup(one->rules->len ? g_array_index(one->rules, TtFilterRule, 0).label : "?");
}

static char *list_choices(const TtSession *session, TtFilterKind kind, guint count) {
    GString *list = g_string_new(NULL);
    for (TtId id = 0; id < MIN(count, LISTED_CHOICES); id++) {
        g_autofree char *choice = name_choice(session, kind, id);
        g_string_append_printf(list, "%s%s", id ? ", " : "", choice);
    }
    return g_string_free(g_string_append(list, count > LISTED_CHOICES ? ", …" : ""), FALSE);
}

static char *explain_missing_function(const TtSession *session, const TtFilterRule *rule) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    for (TtId id = 0; id < session->functions->len && names->len < LISTED_FUNCTIONS; id++) {
        const char *whole = tt_session_function(session, id)->name;
        g_autofree char *name = strstr(whole, rule->pattern) ? tt_short_name(whole) : NULL;
        if (name && strstr(name, rule->pattern) &&
            !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    if (names->len == 0)
        return g_strdup_printf(_("No function of this profile is called “%s”. Give a whole name, "
                                 "or a pattern with * for the parts left out."),
                               rule->label);
    g_autofree char *list = g_strjoinv(", ", (GStrv)names->pdata);
    return g_strdup_printf(_("No function of this profile is called “%s”. Names that hold it "
                             "include: %s"),
                           rule->label, list);
}

static char *explain_miss(const TtSession *session, const TtFilterRule *rule) {
    if (rule->kind == TT_FILTER_BY_FOCUS || rule->kind == TT_FILTER_BY_FOLD)
        return explain_missing_function(session, rule);
    const GArray *rows = rule->kind == TT_FILTER_BY_THREAD    ? session->threads
                         : rule->kind == TT_FILTER_BY_PROCESS ? session->processes
                                                              : session->modules;
    if (rows->len == 0)
        return g_strdup(rows == session->modules
                            ? _("This profile does not say which module a function is in.")
                            : _("This profile does not tell threads or processes apart."));
    g_autofree char *choices = list_choices(session, rule->kind, rows->len);
    if (rule->kind == TT_FILTER_BY_THREAD)
        return g_strdup_printf(_("No thread matches “%s”. The profile has: %s"), rule->label,
                               choices);
    if (rule->kind == TT_FILTER_BY_PROCESS)
        return g_strdup_printf(_("No process matches “%s”. The profile has: %s"), rule->label,
                               choices);
    g_autofree guint8 *named = NULL;
    if (apply(&(Matcher){.session = session, .rule = rule}, module_row_matches, rows, &named))
        return g_strdup_printf(_("“%s” was loaded, but no call or sample of it was recorded."),
                               rule->label);
    return g_strdup_printf(_("No module matches “%s”. The profile has: %s"), rule->label, choices);
}

static const char *name_group(TtSelection *selection, GHashTable *known, const TtSession *session,
                              TtGrouping grouping, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    g_autofree char *space =
        grouping == TT_GROUP_NAMESPACE ? tt_name_namespace(function->name) : NULL;
    // These stand as symbols in machine-readable output, so they are not translated.
    const char *name = space ? space : "(no namespace)";
    const char *module = tt_session_module_path(session, function);
    if (grouping == TT_GROUP_MODULE)
        name = module ? module : "(unknown module)";
    else if (grouping == TT_GROUP_FILE)
        name = function->file ? function->file : "(unknown file)";
    return tt_hash_intern(known, selection->names, name);
}

static void name_groups(TtSelection *selection, const TtSession *session, TtGrouping grouping,
                        GCancellable *cancellable) {
    g_autoptr(GHashTable) known = g_hash_table_new(tt_hash_text, g_str_equal);
    selection->groups = g_new0(const char *, (gsize)session->functions->len + 1);
    for (TtId id = 0; id < session->functions->len && !g_cancellable_is_cancelled(cancellable);
         id++)
        selection->groups[id] = name_group(selection, known, session, grouping, id);
}

static void fold_kinds(TtSelection *selection, const TtSession *session, const TtFilter *filter) {
    if (!filter->only_counted && !filter->only_compiled && !filter->only_own)
        return;
    g_autofree guint8 *system = filter->only_own ? tt_system_code_mask(session) : NULL;
    if (!selection->folded)
        selection->folded = g_new0(guint8, (gsize)session->functions->len + 1);
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        selection->folded[id] |= (filter->only_counted && function->calls == TT_UNKNOWN) ||
                                 (filter->only_compiled && function->flags & TT_FUNCTION_INLINED) ||
                                 (system && system[id]);
    }
}

TtSelection *tt_selection_new(const TtSession *session, const TtFilter *filter,
                              GCancellable *cancellable, GError **error) {
    g_autoptr(TtSelection) selection = g_new0(TtSelection, 1);
    selection->focuses = g_ptr_array_new_with_free_func(g_free);
    selection->names = g_string_chunk_new(4096);
    if (filter->grouping != TT_GROUP_NONE)
        name_groups(selection, session, filter->grouping, cancellable);
    g_autofree guint8 *in_processes = NULL;
    for (guint i = 0; i < filter->rules->len && !g_cancellable_is_cancelled(cancellable); i++) {
        const TtFilterRule *rule = &g_array_index(filter->rules, TtFilterRule, i);
        if (!apply_rule(selection, &(Matcher){session, selection, rule, NULL}, &in_processes) &&
            !filter->lenient) {
            g_autofree char *message = explain_miss(session, rule);
            g_set_error_literal(error, TT_ERROR, TT_ERROR_USAGE, message);
            return NULL;
        }
    }
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return NULL;
    fold_kinds(selection, session, filter);
    if (!selection->threads)
        selection->threads = g_steal_pointer(&in_processes);
    for (TtId id = 0; in_processes && id < session->threads->len; id++)
        selection->threads[id] &= in_processes[id];
    return g_steal_pointer(&selection);
}

void tt_selection_free(TtSelection *selection) {
    g_free(selection->threads);
    g_ptr_array_unref(selection->focuses);
    g_free(selection->folded);
    g_free(selection->visible);
    g_free((gpointer)selection->groups);
    g_string_chunk_free(selection->names);
    g_free(selection);
}

GArray *tt_selection_find_functions(const TtSession *session, const char *pattern, GError **error) {
    g_autoptr(TtFilter) filter = tt_filter_new();
    if (pattern)
        tt_filter_add(filter, TT_FILTER_BY_FOCUS, pattern);
    g_autoptr(TtSelection) selection = tt_selection_new(session, filter, NULL, error);
    if (!selection)
        return NULL;
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(TtId));
    for (TtId id = 0; pattern && id < session->functions->len; id++)
        if (((const guint8 *)selection->focuses->pdata[0])[id])
            g_array_append_val(ids, id);
    return ids;
}
