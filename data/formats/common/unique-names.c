#include "data/formats/common/unique-names.h"

#include "data/util/hash.h"

#include <glib/gi18n.h>
#include <string.h>

static gboolean is_fit(const char *text, const char *reserved) {
    return *text && *text != ' ' && !strpbrk(text, reserved) && !g_str_has_suffix(text, " ");
}

static const char *make_fit(TtUniqueNames *labels, const char *text, const char *reserved) {
    char *label = g_string_chunk_insert(labels->strings, *text ? text : "_");
    g_strdelimit(label, reserved, '_');
    for (char *at = label; *at == ' '; at++)
        *at = '_';
    for (char *at = label + strlen(label) - 1; *at == ' '; at--)
        *at = '_';
    return label;
}

static char *qualify(const TtSession *session, TtId id, const char *label) {
    const TtFunction *function = tt_session_function(session, id);
    const char *path = function->compile_unit ? function->compile_unit : function->file;
    if (function->module != TT_NO_ID && !(path && function->flags & TT_FUNCTION_LOCAL))
        path = tt_session_module_path(session, function);
    if (!path)
        return g_strdup(label);
    g_autofree char *place = g_filename_display_basename(path);
    return g_strconcat(label, "@", place, NULL);
}

// `uses` counts, for each label in use, the functions that have asked for it.
static guint use(GHashTable *uses, const char *label) {
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(uses, label)) + 1;
    g_hash_table_insert(uses, (gpointer)label, GUINT_TO_POINTER(count));
    return count;
}

static guint separate_namesakes(TtUniqueNames *labels, const TtSession *session,
                                const char *reserved) {
    g_autoptr(GHashTable) uses = g_hash_table_new(tt_hash_text, g_str_equal);
    g_autoptr(GArray) namesakes = g_array_new(FALSE, FALSE, sizeof(TtId));
    for (TtId id = 0; id < session->functions->len; id++)
        use(uses, labels->of[id]);
    if (g_hash_table_size(uses) == session->functions->len)
        return 0;
    for (TtId id = 0; id < session->functions->len; id++)
        if (GPOINTER_TO_UINT(g_hash_table_lookup(uses, labels->of[id])) > 1)
            g_array_append_val(namesakes, id);
    for (guint i = 0; i < namesakes->len; i++)
        g_hash_table_remove(uses, labels->of[g_array_index(namesakes, TtId, i)]);
    for (guint i = 0; i < namesakes->len; i++) {
        TtId id = g_array_index(namesakes, TtId, i);
        g_autofree char *qualified = qualify(session, id, labels->of[id]);
        labels->of[id] = make_fit(labels, qualified, reserved);
        for (guint number; (number = use(uses, labels->of[id])) > 1;) {
            g_autofree char *numbered = g_strdup_printf("%s#%u", labels->of[id], number);
            labels->of[id] = g_string_chunk_insert(labels->strings, numbered);
        }
    }
    return namesakes->len;
}

TtUniqueNames *tt_unique_names_new(const TtSession *session, TtLabelSource source,
                                   const char *reserved, const TtWriteOptions *options) {
    TtUniqueNames *labels = g_new(TtUniqueNames, 1);
    labels->of = g_new(const char *, session->functions->len + 1);
    labels->strings = g_string_chunk_new(1 << 12);
    guint changed = 0;
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        labels->of[id] = source == TT_LABEL_SYMBOLS ? function->symbol : function->name;
        if (function->flags & TT_FUNCTION_INLINED) {
            g_autofree char *marked = g_strconcat(labels->of[id], TT_INLINED_SUFFIX, NULL);
            labels->of[id] = g_string_chunk_insert(labels->strings, marked);
        }
        if (!is_fit(labels->of[id], reserved)) {
            labels->of[id] = make_fit(labels, labels->of[id], reserved);
            changed++;
        }
    }
    if (changed > 0)
        tt_write_note(options,
                      ngettext("In %u name, “_” replaces characters that the format cannot hold.",
                               "In %u names, “_” replaces characters that the format cannot hold.",
                               changed),
                      changed);
    if (separate_namesakes(labels, session, reserved) > 0)
        tt_write_note(options, _("Functions that share a name are told apart by “@” and their file "
                                 "or module, or by “#” and a number."));
    return labels;
}

void tt_unique_names_free(TtUniqueNames *labels) {
    g_string_chunk_free(labels->strings);
    g_free((gpointer)labels->of);
    g_free(labels);
}

char *tt_label_thread(const TtSession *session, TtId thread) {
    const TtThread *row = &g_array_index(session->threads, TtThread, thread);
    return g_strdup_printf("%s (%d)", row->name ? row->name : "thread", row->tid);
}
