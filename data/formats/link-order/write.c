// Writes a link order as trace.def, and for lld, gold and GNU ld.
#include "data/analysis/link-order/link-order.h"
#include "data/formats/common/codecs.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>
#include <string.h>

typedef struct {
    const char *symbol;
    gboolean local;
    gboolean from_source; // The profile names source functions, which a build may turn into clones.
} Entry;

typedef gboolean (*Writable)(const char *symbol);

// What compilers put before a function's name to make its section's, under -ffunction-sections.
static const char *const prefixes[] = {".text.", ".text.hot.", ".text.startup.", ".text.exit."};
#define UNLIKELY ".text.unlikely."

// lld takes no patterns, so for it gcc's usual clones are spelled out. Others than the first are
// made of static functions.
static const char *const clone_suffixes[] = {".part.0", ".constprop.0", ".isra.0",
                                             ".constprop.0.isra.0"};

static gboolean fits_on_a_line(const char *symbol) {
    return !strchr(symbol, '\n');
}

// Anything else could be a comment, a pattern or a command to a linker.
static gboolean is_plain_symbol(const char *symbol) {
    for (const char *at = symbol; *at; at++)
        if (!g_ascii_isalnum(*at) && !strchr("_.$", *at) && (guchar)*at < 0x80)
            return FALSE;
    return *symbol != '\0';
}

static gboolean is_from_source(const TtSession *session, const TtFunction *function) {
    const TtModule *module = tt_session_module_of(session, function);
    const char *method = module && module->method ? module->method : session->info.method;
    return g_strcmp0(method, "hooks") == 0 || function->flags & TT_FUNCTION_SPLIT;
}

static void note_omissions(const TtWriteOptions *options, guint codeless, guint unwritable) {
    if (codeless > 0)
        tt_write_note(options,
                      ngettext("%u library call, region or group is left out: the program has no "
                               "code of its own for it.",
                               "%u library calls, regions or groups are left out: the program has "
                               "no code of its own for them.",
                               codeless),
                      codeless);
    if (unwritable > 0)
        tt_write_note(options,
                      ngettext("%u function is left out because its name is no linker symbol. "
                               "Profile a build with symbols, and keep names mangled.",
                               "%u functions are left out because their names are no linker "
                               "symbols. Profile a build with symbols, and keep names mangled.",
                               unwritable),
                      unwritable);
}

// Each symbol once, in order. Linkers cannot tell apart static functions of one name.
static GArray *list_entries(const TtSession *session, const char *format, Writable writable,
                            const TtWriteOptions *options, GError **error) {
    const char *algorithm = options->order ? options->order : tt_link_order_default(format);
    g_autoptr(GArray) order = tt_link_order(session, algorithm, options->cancellable, error);
    if (!order)
        return NULL;
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_autoptr(GHashTable) seen = g_hash_table_new(tt_hash_text, g_str_equal);
    guint unwritable = 0;
    for (guint i = 0; i < order->len; i++) {
        const TtFunction *function = tt_session_function(session, g_array_index(order, TtId, i));
        Entry entry = {function->symbol, (function->flags & TT_FUNCTION_LOCAL) != 0,
                       is_from_source(session, function)};
        if (!writable(entry.symbol))
            unwritable++;
        else if (g_hash_table_add(seen, (gpointer)entry.symbol))
            g_array_append_val(entries, entry);
    }
    note_omissions(options, session->functions->len - order->len, unwritable);
    return entries;
}

gboolean tt_trace_def_write(const TtSession *session, FILE *out, const TtWriteOptions *options,
                            GError **error) {
    g_autoptr(GArray) entries = list_entries(session, "trace-def", fits_on_a_line, options, error);
    if (!entries)
        return FALSE;
    fputs("\nFUNCTIONS\n", out);
    for (guint i = 0; i < entries->len; i++)
        fprintf(out, "\t%s\n", g_array_index(entries, Entry, i).symbol);
    return TRUE;
}

// Names for a linker, in order and each once.
typedef struct {
    GPtrArray *names;
    GHashTable *seen;
} Names;

static Names new_names(void) {
    return (Names){g_ptr_array_new_with_free_func(g_free),
                   g_hash_table_new(tt_hash_text, g_str_equal)};
}

static GPtrArray *take_names(Names *names) {
    g_hash_table_unref(names->seen);
    return names->names;
}

static void add_name(Names *names, const char *prefix, const char *stem, const char *suffix) {
    g_autofree char *name = g_strconcat(prefix, stem, suffix, NULL);
    if (g_hash_table_contains(names->seen, name))
        return;
    g_hash_table_add(names->seen, name);
    g_ptr_array_add(names->names, g_steal_pointer(&name));
}

static GPtrArray *name_symbols(const GArray *entries) {
    Names names = new_names();
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        add_name(&names, "", entry->symbol, "");
        gsize clones = entry->local ? G_N_ELEMENTS(clone_suffixes) : 1;
        for (gsize k = 0; k < clones && entry->from_source; k++)
            add_name(&names, "", entry->symbol, clone_suffixes[k]);
    }
    return take_names(&names);
}

// A C++ constructor or destructor for a complete object is mostly an alias of the one for a base,
// which names the section. NULL for any other symbol.
static char *base_variant(const char *symbol) {
    static const char *const marks[] = {"C1E", "C1I", "C1B", "D1Ev"};
    for (gsize i = 0; i < G_N_ELEMENTS(marks) && g_str_has_prefix(symbol, "_ZN"); i++) {
        const char *mark = strstr(symbol, marks[i]);
        if (mark) {
            char *variant = g_strdup(symbol);
            variant[mark - symbol + 1] = '2';
            return variant;
        }
    }
    return NULL;
}

// A pattern for the clones of a function called "hot" would match all of .text.hot.
static gboolean names_a_prefix(const char *symbol) {
    static const char *const words[] = {"hot", "startup", "exit", "unlikely", "split", NULL};
    return g_strv_contains(words, symbol);
}

static void add_sections(Names *names, const char *symbol, gboolean with_clones) {
    if (g_str_has_suffix(symbol, ".cold")) {
        g_autofree char *owner = g_strndup(symbol, strlen(symbol) - strlen(".cold"));
        add_name(names, UNLIKELY, owner, "");
        return;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        add_name(names, prefixes[i], symbol, "");
        if (with_clones && i < 2 && !names_a_prefix(symbol))
            add_name(names, prefixes[i], symbol, ".*");
    }
}

static GPtrArray *name_sections(const GArray *entries) {
    Names names = new_names();
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        g_autofree char *variant = base_variant(entry->symbol);
        add_sections(&names, entry->symbol, entry->from_source);
        if (variant)
            add_sections(&names, variant, entry->from_source);
    }
    // One name serves a function marked cold and the cold part of a hot one. Coming last, the
    // first stays near and the second stays out from between the hot functions.
    for (guint i = 0; i < entries->len; i++)
        if (!g_str_has_suffix(g_array_index(entries, Entry, i).symbol, ".cold"))
            add_name(&names, UNLIKELY, g_array_index(entries, Entry, i).symbol, "");
    return take_names(&names);
}

typedef struct {
    const char *format;
    GPtrArray *(*name)(const GArray *entries);
    const char *head, *before, *after, *foot;
} Syntax;

static gboolean write_names(const Syntax *syntax, const TtSession *session, FILE *out,
                            const TtWriteOptions *options, GError **error) {
    g_autoptr(GArray) entries =
        list_entries(session, syntax->format, is_plain_symbol, options, error);
    if (!entries)
        return FALSE;
    g_autoptr(GPtrArray) names = syntax->name(entries);
    fputs(syntax->head, out);
    for (guint i = 0; i < names->len; i++)
        fprintf(out, "%s%s%s\n", syntax->before, (const char *)names->pdata[i], syntax->after);
    fputs(syntax->foot, out);
    return TRUE;
}

gboolean tt_symbol_order_write(const TtSession *session, FILE *out, const TtWriteOptions *options,
                               GError **error) {
    static const Syntax syntax = {"symbol-order", name_symbols, "", "", "", ""};
    return write_names(&syntax, session, out, options, error);
}

gboolean tt_section_order_write(const TtSession *session, FILE *out, const TtWriteOptions *options,
                                GError **error) {
    static const Syntax syntax = {"section-order", name_sections, "", "", "", ""};
    return write_names(&syntax, session, out, options, error);
}

gboolean tt_linker_script_write(const TtSession *session, FILE *out, const TtWriteOptions *options,
                                GError **error) {
    static const Syntax syntax = {
        .format = "linker-script",
        .name = name_sections,
        .head = "SECTIONS\n{\n  .text.ordered :\n  {\n",
        .before = "    *(\"",
        .after = "\")",
        .foot = "  }\n}\nINSERT BEFORE .text;\n",
    };
    return write_names(&syntax, session, out, options, error);
}
