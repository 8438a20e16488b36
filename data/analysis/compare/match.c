#include "data/analysis/compare/match.h"

#include "data/util/hash.h"

#include <string.h>

typedef enum {
    KEY_MODULE = 1 << 0,
    KEY_FILE = 1 << 1,
    KEY_FOLDERS = 1 << 2, // Of the module and the file.
    KEY_ORIGIN = 1 << 3,  // The name without what the compiler added, instead of the symbol.
    KEY_UNIT = 1 << 4,
} KeyParts;

// The first pass settles nearly all; the others tell namesakes apart, then loosen again.
static const KeyParts passes[] = {
    0,
    KEY_MODULE | KEY_FILE | KEY_FOLDERS,
    KEY_MODULE | KEY_FILE | KEY_UNIT,
    KEY_MODULE | KEY_FILE,
    KEY_FILE | KEY_UNIT,
    KEY_FILE,
    KEY_MODULE,
    0,
    KEY_ORIGIN | KEY_FILE,
    KEY_ORIGIN,
};

typedef struct {
    const TtSession *sessions[2];
    TtId *partners[2];
    GHashTable *builds[2]; // The build ids of each side's modules.
} Matcher;

// The functions with one key: how many on each side, and the last of them.
typedef struct {
    guint counts[2];
    TtId ids[2];
} Candidates;

static const char *without_folders(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void append_place(GString *key, const char *path, KeyParts parts) {
    g_string_append_c(key, '\n');
    if (path)
        g_string_append(key, parts & KEY_FOLDERS ? path : without_folders(path));
}

static void append_origin(GString *key, const char *name) {
    static const char *const suffixes[] = {" [clone ", ".constprop.", ".isra.",   ".part.",
                                           ".llvm.",   ".lto_priv.",  ".__uniq.", ".specialized."};
    gsize length = strlen(name);
    for (gsize i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        const char *suffix = strstr(name, suffixes[i]);
        if (suffix)
            length = MIN(length, (gsize)(suffix - name));
    }
    g_string_append_len(key, name, (gssize)length);
}

static char *make_key(const TtSession *session, TtId id, KeyParts parts) {
    const TtFunction *function = tt_session_function(session, id);
    GString *key = g_string_new(parts & KEY_ORIGIN ? NULL : function->symbol);
    if (parts & KEY_ORIGIN)
        append_origin(key, function->name);
    if (parts & KEY_MODULE)
        append_place(key, tt_session_module_path(session, function), parts);
    if (parts & KEY_FILE)
        append_place(key, function->file, parts);
    if (parts & KEY_UNIT)
        append_place(key, function->compile_unit, parts);
    return g_string_free(key, FALSE);
}

// "module+0x1a40" is another function in another build.
static gboolean is_moved_address(const Matcher *matcher, int side, TtId id) {
    const TtFunction *function = tt_session_function(matcher->sessions[side], id);
    const TtModule *module = tt_session_module_of(matcher->sessions[side], function);
    return module && module->build_id && strstr(function->symbol, "+0x") &&
           !g_hash_table_contains(matcher->builds[!side], module->build_id);
}

static void run_pass(Matcher *matcher, KeyParts parts) {
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(tt_hash_text, g_str_equal, parts ? g_free : NULL, NULL);
    g_autoptr(GArray) all = g_array_new(FALSE, TRUE, sizeof(Candidates));
    for (int side = 0; side < 2; side++) {
        const TtSession *session = matcher->sessions[side];
        for (TtId id = 0; id < session->functions->len; id++) {
            if (matcher->partners[side][id] != TT_NO_ID || is_moved_address(matcher, side, id))
                continue;
            g_autofree char *made = parts ? make_key(session, id, parts) : NULL;
            const char *key = made ? made : tt_session_function(session, id)->symbol;
            guint number = GPOINTER_TO_UINT(g_hash_table_lookup(known, key));
            if (!number) {
                number = g_array_set_size(all, all->len + 1)->len;
                g_hash_table_insert(known, (gpointer)key, GUINT_TO_POINTER(number));
                made = NULL;
            }
            g_array_index(all, Candidates, number - 1).counts[side]++;
            g_array_index(all, Candidates, number - 1).ids[side] = id;
        }
    }
    for (guint i = 0; i < all->len; i++) {
        const Candidates *pair = &g_array_index(all, Candidates, i);
        if (pair->counts[0] == 1 && pair->counts[1] == 1) {
            matcher->partners[0][pair->ids[0]] = pair->ids[1];
            matcher->partners[1][pair->ids[1]] = pair->ids[0];
        }
    }
}

TtId *tt_compare_match(const TtSession *before, const TtSession *after, guint *unnamed) {
    Matcher matcher = {.sessions = {before, after}};
    for (int side = 0; side < 2; side++) {
        const TtSession *session = matcher.sessions[side];
        matcher.partners[side] = tt_ids_new_absent(session->functions->len);
        matcher.builds[side] = g_hash_table_new(tt_hash_text, g_str_equal);
        for (TtId id = 0; id < session->modules->len; id++) {
            const char *build = tt_session_module(session, id)->build_id;
            if (build)
                g_hash_table_add(matcher.builds[side], (gpointer)build);
        }
    }
    for (gsize i = 0; i < G_N_ELEMENTS(passes); i++)
        run_pass(&matcher, passes[i]);
    *unnamed = 0;
    for (TtId id = 0; id < after->functions->len; id++)
        *unnamed += (guint)is_moved_address(&matcher, 1, id);
    g_hash_table_unref(matcher.builds[0]);
    g_hash_table_unref(matcher.builds[1]);
    g_free(matcher.partners[1]);
    return matcher.partners[0];
}
