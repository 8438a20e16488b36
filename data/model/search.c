#include "data/model/search.h"

#include <string.h>

// Folds case into `buffer`. Nearly all names are ASCII, which needs no allocation.
static const char *fold_case(GString *buffer, const char *text) {
    gsize length = strlen(text);
    g_string_set_size(buffer, length);
    char *out = buffer->str;
    guchar seen = 0;
    for (gsize i = 0; i < length; i++) {
        guchar byte = (guchar)text[i];
        seen |= byte;
        out[i] = (char)(byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte);
    }
    if (seen >= 0x80 && g_utf8_validate_len(text, length, NULL)) {
        g_autofree char *folded = g_utf8_casefold(text, (gssize)length);
        g_autofree char *composed = g_utf8_normalize(folded, -1, G_NORMALIZE_NFC);
        g_string_assign(buffer, composed);
    }
    return buffer->str;
}

static gboolean holds_all(const char *text, char **words) {
    for (; *words; words++)
        if (!strstr(text, *words))
            return FALSE;
    return TRUE;
}

static char **split_words(GString *buffer, const char *text) {
    return g_strsplit_set(fold_case(buffer, text), " \t", -1);
}

static gboolean is_match(const TtFunction *function, char **words, GString *buffer) {
    return holds_all(fold_case(buffer, function->name), words) ||
           (function->symbol != function->name &&
            holds_all(fold_case(buffer, function->symbol), words));
}

gboolean tt_search_matches(const TtSession *session, TtId function, const char *text) {
    g_autoptr(GString) buffer = g_string_new(NULL);
    g_auto(GStrv) words = split_words(buffer, text);
    return is_match(tt_session_function(session, function), words, buffer);
}

gboolean tt_search_text_matches(const char *name, const char *text) {
    g_autoptr(GString) buffer = g_string_new(NULL);
    g_auto(GStrv) words = split_words(buffer, text);
    return holds_all(fold_case(buffer, name), words);
}

guint8 *tt_search_functions(const TtSession *session, const char *text, GCancellable *cancellable,
                            GError **error) {
    g_autoptr(GString) buffer = g_string_new(NULL);
    g_auto(GStrv) words = split_words(buffer, text);
    g_autofree guint8 *matches = g_new0(guint8, (gsize)session->functions->len + 1);
    for (TtId id = 0; id < session->functions->len; id++) {
        if (id % 1024 == 0 && g_cancellable_set_error_if_cancelled(cancellable, error))
            return NULL;
        matches[id] = (guint8)is_match(tt_session_function(session, id), words, buffer);
    }
    return g_steal_pointer(&matches);
}

gboolean tt_search_is_same(const TtSession *session, TtId function, const TtSession *other,
                           TtId other_function) {
    const TtFunction *a = tt_session_function(session, function);
    const TtFunction *b = tt_session_function(other, other_function);
    return strcmp(a->symbol, b->symbol) == 0 && !((a->flags ^ b->flags) & TT_FUNCTION_INLINED) &&
           g_strcmp0(a->compile_unit, b->compile_unit) == 0 &&
           g_strcmp0(tt_session_module_path(session, a), tt_session_module_path(other, b)) == 0 &&
           (!((a->flags | b->flags) & TT_FUNCTION_LOCAL) || g_strcmp0(a->file, b->file) == 0);
}

TtId tt_search_counterpart(const TtSession *session, const TtSession *other, TtId function) {
    if (function == TT_NO_ID)
        return TT_NO_ID;
    if (function < session->functions->len && tt_search_is_same(session, function, other, function))
        return function;
    const char *symbol = tt_session_function(other, function)->symbol;
    TtId namesake = TT_NO_ID;
    guint namesakes = 0;
    for (TtId id = 0; id < session->functions->len; id++) {
        if (strcmp(tt_session_function(session, id)->symbol, symbol) != 0)
            continue;
        if (tt_search_is_same(session, id, other, function))
            return id;
        namesake = id;
        namesakes++;
    }
    return namesakes == 1 ? namesake : TT_NO_ID;
}
