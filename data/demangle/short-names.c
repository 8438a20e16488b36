#include "data/demangle/short-names.h"

#include <string.h>

#define ANONYMOUS "(anonymous namespace)"

// One pass over a name, which copies what is not inside brackets.
typedef struct {
    const char *at;
    GString *text;
    GArray *omissions;       // TtNameOmission; NULL if they are not wanted.
    gboolean mark_arguments; // Leave "<…>" where template arguments were.
    gsize word;              // Where the text after the last space begins.
    gsize scope;             // Where the last "::" is; 0 if there is none.
    gsize dot;               // The same for the last dot.
    guint qualifiers;        // Open "<Type as Trait>" brackets of Rust.
    gboolean in_operator, after_arguments, has_parameters;
} Scan;

static gboolean is_word(char c) {
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (guchar)c >= 0x80;
}

static gboolean skip(const char **at, const char *prefix) {
    gsize length = strlen(prefix);
    if (strncmp(*at, prefix, length) != 0)
        return FALSE;
    *at += length;
    return TRUE;
}

// The length of the symbols that name an operator; longer ones come first.
static gsize operator_length(const char *at) {
    static const char *const symbols[] = {"()", "[]", "<=>", "<<=", ">>=", "->*", "<<",
                                          ">>", "<=", ">=",  "->",  "<",   ">"};
    for (gsize i = 0; i < G_N_ELEMENTS(symbols); i++)
        if (strncmp(at, symbols[i], strlen(symbols[i])) == 0)
            return strlen(symbols[i]);
    return 0;
}

// Each of these takes the inside of a bracket and returns what follows its end, or NULL.
static const char *close_round(const char *at) {
    gboolean quoted = FALSE; // D prints the strings among template arguments.
    for (guint depth = 1; *at; at++) {
        if (*at == '"' && (quoted || at[-1] == '(' || at[-1] == ' ' || at[-1] == '['))
            quoted = !quoted;
        else if (at[0] == '\'' && at[1] && at[2] == '\'' && !quoted)
            at += 2;
        else if (*at == '(' && !quoted)
            depth++;
        else if (*at == ')' && !quoted && --depth == 0)
            return at + 1;
    }
    return NULL;
}

static const char *close_angle(const char *at) {
    for (guint depth = 1; at && *at;) {
        if (*at == 'o' && skip(&at, "operator"))
            at += operator_length(at);
        else if (*at == '(')
            at = close_round(at + 1);
        else if (*at == '-' && at[1] == '>')
            at += 2;
        else if (*at == '>' && --depth == 0)
            return at + 1;
        else
            depth += *at++ == '<';
    }
    return NULL;
}

static void copy_until(Scan *scan, const char *end) {
    g_string_append_len(scan->text, scan->at, end - scan->at);
    scan->at = end;
}

static char last_copied(const Scan *scan) {
    return scan->text->str[scan->text->len ? scan->text->len - 1 : 0];
}

// Notes that the name from `start` up to where the scan is now was left out.
static void omit(Scan *scan, TtNameOmissionKind kind, const char *start) {
    TtNameOmission omission = {kind, scan->text->len, start, (gsize)(scan->at - start)};
    if (scan->omissions)
        g_array_append_val(scan->omissions, omission);
}

static void skip_qualifiers(Scan *scan) {
    static const char *const words[] = {" const",     " volatile", " restrict", " shared",
                                        " immutable", " inout",    " &&",       " &"};
    for (gsize i = 0; i < G_N_ELEMENTS(words);)
        i = skip(&scan->at, words[i]) ? 0 : i + 1;
}

// Only a C++ template's instance has its return type before its name.
static void drop_return_type(Scan *scan) {
    if (!scan->word) {
        scan->dot = 0;
        return;
    }
    g_string_erase(scan->text, 0, (gssize)scan->word);
    scan->scope -= MIN(scan->scope, scan->word);
    guint kept = 0;
    for (guint i = 0; scan->omissions && i < scan->omissions->len; i++) {
        TtNameOmission omission = g_array_index(scan->omissions, TtNameOmission, i);
        if (omission.offset <= scan->word)
            continue;
        omission.offset -= scan->word;
        g_array_index(scan->omissions, TtNameOmission, kept++) = omission;
    }
    if (scan->omissions)
        g_array_set_size(scan->omissions, kept);
    scan->word = scan->dot = 0;
}

// D repeats a template's name for the function within it: "std.conv.to!(int).to".
static void skip_eponym(Scan *scan, gsize name_end) {
    gsize start = scan->dot ? scan->dot + 1 : 0, length = name_end - MIN(start, name_end);
    if (*scan->at == '.' && strncmp(scan->at + 1, scan->text->str + start, length) == 0 &&
        !is_word(scan->at[1 + length]))
        scan->at += 1 + length;
}

static gboolean scan_round(Scan *scan, gboolean after_arguments) {
    const char *start = scan->at, *end = close_round(start + 1);
    char before = last_copied(scan);
    if (!end)
        return FALSE;
    if (before == '!' && !scan->in_operator) {
        gsize name_end = scan->text->len - 1;
        g_string_append(g_string_truncate(scan->text, name_end),
                        scan->mark_arguments ? "!(…)" : "");
        scan->at = end;
        omit(scan, TT_OMITTED_ARGUMENTS, start - (start[-1] == '!'));
        skip_eponym(scan, name_end);
    } else if (!before || (before == ' ' && !after_arguments) || before == '.' ||
               g_str_has_prefix(scan->at, ANONYMOUS)) {
        copy_until(scan, end);
    } else {
        if (after_arguments)
            drop_return_type(scan);
        scan->at = end;
        scan->in_operator = FALSE;
        scan->has_parameters = TRUE;
        skip_qualifiers(scan);
        omit(scan, TT_OMITTED_PARAMETERS, start);
    }
    return TRUE;
}

static gboolean scan_angle(Scan *scan) {
    if (!scan->text->len) {
        scan->qualifiers++;
        scan->at++;
        return TRUE;
    }
    const char *start = scan->at, *end = close_angle(start + 1);
    if (!end)
        return FALSE;
    if (last_copied(scan) == ' ' && !scan->in_operator) {
        copy_until(scan, end);
        return TRUE;
    }
    // Rust writes "f::<T>", and "module::<impl Trait for T>::f".
    if (last_copied(scan) == ':' && scan->scope + 2 == scan->text->len) {
        g_string_truncate(scan->text, scan->scope);
        const char *scope =
            g_strrstr(scan->text->str + scan->text->len - MIN(scan->text->len, 256), "::");
        scan->scope = scope ? scope - scan->text->str : 0;
    }
    if (scan->mark_arguments)
        g_string_append(scan->text, "<…>");
    scan->at = end;
    omit(scan, TT_OMITTED_ARGUMENTS, start);
    scan->after_arguments = TRUE;
    return TRUE;
}

static void scan_character(Scan *scan) {
    gsize here = scan->text->len;
    if (!scan->in_operator) {
        if (*scan->at == ' ')
            scan->word = here + 1;
        if (scan->at[0] == ':' && scan->at[1] == ':')
            scan->scope = here;
        if (*scan->at == '.')
            scan->dot = here;
    }
    g_string_append_c(scan->text, *scan->at++);
}

// Returns FALSE where the brackets do not match, as in a name that is just text.
static gboolean scan_step(Scan *scan) {
    const char *at = scan->at;
    gboolean after_arguments = scan->after_arguments;
    scan->after_arguments = FALSE;
    if (*at == '(')
        return scan_round(scan, after_arguments);
    if (*at == '<')
        return scan_angle(scan);
    if (scan->qualifiers && (*at == '>' || skip(&at, " as "))) {
        scan->qualifiers--;
        gboolean has_trait = *scan->at != '>';
        scan->at = has_trait ? close_angle(at) : at + 1;
        if (has_trait && scan->at)
            omit(scan, TT_OMITTED_TRAIT, at - strlen("as "));
        return scan->at && (*scan->at == ':' || scan->qualifiers);
    }
    if (*at == '[' || (at[0] == ' ' && at[1] == '[')) {
        const char *end = strchr(at, ']');
        if (!end)
            return FALSE;
        if (g_str_has_prefix(at, "[abi:"))
            scan->at = end + 1;
        else
            copy_until(scan, end + 1);
    } else if (*at == 'o' && !is_word(last_copied(scan)) && last_copied(scan) != '.' &&
               skip(&at, "operator") && !is_word(*at) && *at != ':' && *at != '.') {
        copy_until(scan, at + operator_length(at));
        scan->in_operator = TRUE;
    } else {
        scan_character(scan);
    }
    return TRUE;
}

static gboolean scan_name(Scan *scan) {
    while (*scan->at)
        if (!scan_step(scan))
            return FALSE;
    return scan->text->len && !scan->qualifiers;
}

// Each name of a folded function is shortened by itself, and given once. NULL for any other name.
static char *shorten_folded(const char *name, gboolean mark_arguments) {
    if (!strstr(name, TT_FOLDED_NAMES) || g_str_has_prefix(name, TT_FOLDED_NAMES))
        return NULL;
    g_auto(GStrv) names = g_strsplit(name, TT_FOLDED_NAMES, 64);
    g_autoptr(GPtrArray) parts = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    for (char **one = names; *one; one++) {
        g_autoptr(GString) text = g_string_new(NULL);
        Scan scan = {.at = *one, .text = text, .mark_arguments = mark_arguments};
        const char *part = scan_name(&scan) ? text->str : *one;
        if (!g_ptr_array_find_with_equal_func(parts, part, g_str_equal, NULL))
            g_ptr_array_add(parts, g_strdup(part));
    }
    return g_strjoinv(TT_FOLDED_NAMES, (GStrv)parts->pdata);
}

char *tt_short_name(const char *name) {
    char *folded = shorten_folded(name, TRUE);
    if (folded)
        return folded;
    g_autoptr(GString) text = g_string_new(NULL);
    Scan scan = {.at = name, .text = text, .mark_arguments = TRUE};
    return g_strdup(scan_name(&scan) ? text->str : name);
}

char *tt_bare_name(const char *name, GArray *omissions) {
    char *folded = shorten_folded(name, FALSE);
    if (folded)
        return folded;
    g_autoptr(GString) text = g_string_new(NULL);
    Scan scan = {.at = name, .text = text, .omissions = omissions};
    if (scan_name(&scan))
        return g_string_free(g_steal_pointer(&text), FALSE);
    if (omissions)
        g_array_set_size(omissions, 0);
    return g_strdup(name);
}

// Whether the dots in a name are those of a C function's clone or of a module's file name.
static gboolean has_plain_dots(const char *name) {
    static const char *const clones[] = {"cold",       "part",     "isra", "constprop", "lto_priv",
                                         "localalias", "resolver", "llvm", "__uniq",    "__part"};
    const char *suffix = strchr(name, '.') + 1;
    gsize length = strcspn(suffix, ".");
    for (gsize i = 0; i < G_N_ELEMENTS(clones); i++)
        if (length == strlen(clones[i]) && strncmp(suffix, clones[i], length) == 0)
            return TRUE;
    return g_ascii_isdigit(*suffix) || strstr(name, "+0x");
}

char *tt_name_namespace(const char *name) {
    g_autoptr(GString) text = g_string_new(NULL);
    Scan scan = {.at = name, .text = text};
    if (!scan_name(&scan))
        return NULL;
    if (scan.scope) {
        const char *thunk = g_strstr_len(text->str, (gssize)scan.scope, "thunk to ");
        const char *start = thunk ? thunk + strlen("thunk to ") : text->str;
        return g_strndup(start, text->str + scan.scope - start);
    }
    if (!scan.dot || scan.word || (!scan.has_parameters && has_plain_dots(text->str)))
        return NULL;
    return g_strndup(text->str, scan.dot);
}
