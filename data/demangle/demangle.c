#include "data/demangle/demangle.h"

#include "data/demangle/isolated.h"

#include <string.h>

static char *decode(const char *symbol, TtMangling mangling) {
    return tt_libiberty_is_harmless(symbol, mangling) ? tt_libiberty_demangle(symbol, mangling)
                                                      : tt_isolated_demangle(symbol, mangling);
}

// Win32's object format could not hold long names, so DMD replaced repeats with back references.
// Returns NULL if one of them is impossible, unless the name may have been cut short.
static char *expand_win32(const char *symbol, gboolean keep_start) {
    GString *name = g_string_new(NULL);
    const guint8 *at = (const guint8 *)symbol;
    for (; *at; at++) {
        gsize count = (at[0] & 7) + 1, back = (at[0] >> 3 & 7) + 1;
        if (*at < 0x80) {
            g_string_append_c(name, (char)*at);
            continue;
        }
        if (*at < 0xC0) {
            if (!at[1] || !at[2])
                break;
            count = (at[1] & 0x7F) | (at[0] & 0x38) << 4;
            back = (at[2] & 0x7F) | (at[0] & 7) << 7;
        }
        if (!back || back > name->len || name->len > G_MAXUINT16)
            break;
        at += *at < 0xC0 ? 2 : 0;
        while (count--)
            g_string_append_c(name, name->str[name->len - back]);
    }
    return g_string_free(name, *at && !keep_start);
}

// libiberty knows "scope return" parameters, but not the later "return scope".
static char *decode_d(const char *symbol) {
    char *name = decode(symbol, TT_MANGLING_D);
    if (name || !strstr(symbol, "NkM"))
        return name;
    g_autofree char *reordered = g_strdup(symbol);
    for (char *at = reordered; (at = strstr(at, "NkM")); at += 3) {
        at[0] = 'M';
        at[1] = 'N';
        at[2] = 'k';
    }
    return decode(reordered, TT_MANGLING_D);
}

// Reads a length and that many bytes, or fewer if the symbol ends first. Returns the length, or 0.
static gsize read_identifier(const char **at, const char **identifier) {
    if (!g_ascii_isdigit(**at))
        return 0;
    guint64 length = g_ascii_strtoull(*at, NULL, 10);
    *identifier = *at + strspn(*at, "0123456789");
    *at = *identifier + strnlen(*identifier, MIN(length, G_MAXINT));
    return length;
}

// "_D3std5stdio__T7writelnTiZ…" gives "std.stdio.writeln!(…)".
static char *leading_d_name(const char *symbol) {
    GString *name = g_string_new(NULL);
    const char *at = symbol + 2, *identifier = NULL;
    for (gboolean template = FALSE; !template;) {
        // Until 2017 a template's instance had a length of its own before it.
        const char *instance = at + strspn(at, "0123456789");
        template = g_str_has_prefix(instance, "__T") || g_str_has_prefix(instance, "__U");
        if (template)
            at = instance + 3;
        gsize length = read_identifier(&at, &identifier);
        if (!length || length != (gsize)(at - identifier) ||
            !g_utf8_validate(identifier, (gssize)length, NULL))
            break;
        if (name->len)
            g_string_append_c(name, '.');
        g_string_append_len(name, identifier, (gssize)length);
        if (template)
            g_string_append(name, "!(…)");
    }
    return g_string_free(name, name->len == 0);
}

static char *demangle_d(const char *symbol) {
    gboolean text = g_utf8_validate(symbol, -1, NULL);
    char *name = text ? decode_d(symbol) : NULL;
    if (name)
        return name;
    if (!g_str_is_ascii(symbol)) {
        g_autofree char *expanded = expand_win32(symbol, !text);
        if (expanded && (name = decode_d(expanded)))
            return name;
        if (expanded && !text)
            return leading_d_name(expanded);
    }
    // The compiler's back end marks its copies of a function as it does in C.
    const char *clone = strchr(symbol, '.');
    if (clone) {
        g_autofree char *original = g_strndup(symbol, clone - symbol);
        g_autofree char *decoded = decode_d(original);
        if (decoded)
            return g_strdup_printf("%s [clone %s]", decoded, clone);
    }
    return leading_d_name(symbol);
}

// A method that is called through an interface is entered by a thunk, which adjusts `this`. Its
// symbol has the offset, and then the method's own, which only GDC begins with "_D" again.
static char *demangle_d_thunk(const char *symbol) {
    const char *offset = symbol + strlen(symbol[3] == 'i' ? "_DTi" : "_DThn");
    const char *rest = offset + strspn(offset, "0123456789");
    if (rest == offset || *rest != '_')
        return NULL;
    g_autofree char *method = g_strconcat("_D", rest + (rest[1] == 'D' ? 2 : 1), NULL);
    g_autofree char *name = demangle_d(method);
    return name ? g_strconcat("non-virtual thunk to ", name, NULL) : NULL;
}

static char *demangle_cxx(const char *symbol) {
    // Rust's first mangling is valid C++ with a hash as its last component.
    char *name = strstr(symbol, "17h") ? decode(symbol, TT_MANGLING_RUST) : NULL;
    if (!name)
        name = decode(symbol, TT_MANGLING_CXX);
    if (name)
        return name;
    g_autofree char *bare = decode(symbol, TT_MANGLING_CXX_NO_PARAMETERS);
    return bare ? g_strconcat(bare, "(…)", NULL) : NULL;
}

static char *demangle_any(const char *symbol) {
    // Win32 and macOS put one more underscore before every symbol.
    if (g_str_has_prefix(symbol, "__"))
        symbol++;
    if (g_str_has_prefix(symbol, "_DThn") || g_str_has_prefix(symbol, "_DTi"))
        return demangle_d_thunk(symbol);
    if (g_str_has_prefix(symbol, "_D"))
        return demangle_d(symbol);
    if (g_str_has_prefix(symbol, "_Z"))
        return demangle_cxx(symbol);
    if (g_str_has_prefix(symbol, "_R"))
        return decode(symbol, TT_MANGLING_RUST);
    return NULL;
}

// "@plt" and "@@VERSION" are no part of the mangling.
static char *demangle_with_suffix(const char *symbol) {
    const char *suffix = strchr(symbol, '@');
    if (!suffix || !g_str_is_ascii(symbol))
        return demangle_any(symbol);
    g_autofree char *stem = g_strndup(symbol, suffix - symbol);
    g_autofree char *name = demangle_any(stem);
    return name ? g_strconcat(name, suffix, NULL) : NULL;
}

char *tt_demangle(const char *symbol) {
    g_autofree char *name = *symbol == '_' ? demangle_with_suffix(symbol) : NULL;
    if (name && !*name)
        g_clear_pointer(&name, g_free);
    if (g_utf8_validate(name ? name : symbol, -1, NULL))
        return g_steal_pointer(&name);
    return g_utf8_make_valid(name ? name : symbol, -1);
}

gboolean tt_symbol_is_rusts(const char *symbol) {
    enum { HASH_DIGITS = 16 };
    if (g_str_has_prefix(symbol, "_R"))
        return strstr(symbol, "Cs") != NULL; // The mark of a crate.
    const char *hash = g_str_has_prefix(symbol, "_ZN") ? g_strrstr(symbol, "17h") : NULL;
    return hash && strspn(hash + 3, "0123456789abcdef") == HASH_DIGITS &&
           hash[3 + HASH_DIGITS] == 'E';
}
