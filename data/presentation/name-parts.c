#include "data/presentation/name-parts.h"

#include <string.h>

// Names that differ only beyond this many words are told apart by a number.
enum { MAX_WORDS = 1024 };

static char *spell_invalid_bytes(const char *name) {
    GString *text = g_string_new(NULL);
    for (const char *end; !g_utf8_validate(name, -1, &end); name = end + 1)
        g_string_append_printf(g_string_append_len(text, name, end - name), "\\x%02x",
                               (guchar)*end);
    return g_string_free(g_string_append(text, name), FALSE);
}

static gboolean is_letter(char c) {
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (guchar)c >= 0x80;
}

static gsize separator_length(const char *at) {
    if (at[0] == ':' && at[1] == ':')
        return 2;
    return (*at == '.' || *at == '/') && (is_letter(at[1]) || at[1] == '(');
}

// Closures, a compiler's copies of a function and a file's extension say nothing by themselves.
static gboolean is_nameless(const char *part) {
    static const char *const prefixes[] = {"{",      "operator()", "__lambda",    "__foreachbody",
                                           "$_",     "'lambda",    "__dgliteral", "__ctor",
                                           "__dtor", "so+0x"};
    static const char *const words[] = {"part", "isra",     "constprop", "cold",
                                        "llvm", "lto_priv", "func",      "localalias",
                                        "this", "so",       "c",         "d"};
    for (gsize i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (strncmp(part, prefixes[i], strlen(prefixes[i])) == 0)
            return TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++) {
        gsize length = strlen(words[i]);
        if (strncmp(part, words[i], length) == 0 &&
            !is_letter(part[length + strspn(part + length, "0123456789")]))
            return TRUE;
    }
    return g_ascii_isdigit(*part);
}

// The start of the part after the one at `part`, or NULL. `end` gets the end of this one.
static const char *next_part(const char *part, const char **end) {
    guint depth = 0;
    for (const char *at = part; *at; at++) {
        if (strchr("([{<", *at))
            depth++;
        else if (strchr(")]}>", *at))
            depth -= depth > 0;
        else if (*at == ' ' && !depth && g_str_has_prefix(part, "operator"))
            return NULL;
        gsize length = depth || at == part ? 0 : separator_length(at);
        if (length && at[length]) {
            *end = at;
            return at + length;
        }
    }
    return NULL;
}

static const char *find_own(const char *bare) {
    const char *own = bare, *end;
    // Such a name is a phrase, as that of a region.
    if (strchr(bare, ' ') && !strstr(bare, "::"))
        return bare;
    for (const char *part = bare; (part = next_part(part, &end));)
        if (!is_nameless(part))
            own = part;
    return own;
}

char *tt_name_own(const char *name) {
    const char *at = name;
    while (g_ascii_isalnum(*at) || *at == '_')
        at++;
    if (!*at)
        return g_strdup(name);
    g_autofree char *whole = spell_invalid_bytes(name), *bare = tt_bare_name(whole, NULL);
    return g_strdup(find_own(bare));
}

static void add_scopes(TtNameParts *parts) {
    for (const char *part = parts->bare, *end = NULL, *next; part != parts->own; part = next) {
        next = next_part(part, &end);
        TtWord word = {part, (guint32)(end - part), .kind = TT_WORD_SCOPE};
        g_array_append_val(parts->words, word);
    }
    parts->scopes = parts->words->len;
    TtWord *words = (TtWord *)parts->words->data;
    for (guint i = 0; i < parts->scopes / 2; i++) {
        TtWord outer = words[i];
        words[i] = words[parts->scopes - 1 - i];
        words[parts->scopes - 1 - i] = outer;
    }
}

static void add_omitted(TtNameParts *parts, guint index) {
    const TtNameOmission *omission = &g_array_index(parts->omissions, TtNameOmission, index);
    const char *end = omission->text + omission->length;
    for (const char *at = omission->text; at < end && parts->words->len < MAX_WORDS;) {
        TtWord word = {at, .kind = TT_WORD_OMITTED, .owner = index};
        for (gsize length; at < end && is_letter(*at);) {
            at++;
            if ((length = separator_length(at)) && at + length < end && is_letter(at[length])) {
                at += length;
                word.qualifier = (guint32)(at - word.text);
            }
        }
        at += at == word.text;
        word.length = (guint32)(at - word.text);
        if (*word.text != ' ')
            g_array_append_val(parts->words, word);
    }
}

void tt_name_parts_init(TtNameParts *parts, const char *name) {
    parts->whole = spell_invalid_bytes(name);
    parts->omissions = g_array_new(FALSE, FALSE, sizeof(TtNameOmission));
    parts->words = g_array_new(FALSE, FALSE, sizeof(TtWord));
    parts->bare = tt_bare_name(parts->whole, parts->omissions);
    parts->own = find_own(parts->bare);
    add_scopes(parts);
    for (guint i = 0; i < parts->omissions->len; i++)
        add_omitted(parts, i);
}

void tt_name_parts_clear(TtNameParts *parts) {
    g_clear_pointer(&parts->whole, g_free);
    g_clear_pointer(&parts->bare, g_free);
    g_clear_pointer(&parts->omissions, g_array_unref);
    g_clear_pointer(&parts->words, g_array_unref);
}

void tt_name_parts_add_place(TtNameParts *parts, const char *text) {
    text = text && g_utf8_validate(text, -1, NULL) ? text : "";
    const char *slash = strrchr(text, '/');
    TtWord word = {text, (guint32)strlen(text), slash ? (guint32)(slash + 1 - text) : 0,
                   .kind = TT_WORD_PLACE};
    g_array_append_val(parts->words, word);
}

static const TtWord *word_at(const TtNameParts *parts, guint index) {
    return &g_array_index(parts->words, TtWord, index);
}

static void append_gap(GString *text) {
    if (text->len < strlen("…") || !g_str_equal(text->str + text->len - strlen("…"), "…"))
        g_string_append(text, "…");
}

static void append_word(GString *text, const TtWord *word, gsize limit) {
    gsize length = word->length - word->qualifier;
    if (word->needed > length + 1) {
        g_string_append_len(text, word->text, word->length);
        return;
    }
    const char *start = word->text + word->qualifier;
    gsize kept = limit ? MAX(limit, word->needed) : length;
    while (kept < length && (start[kept] & 0xC0) == 0x80)
        kept++;
    g_string_append_len(text, start, (gssize)(kept + 1 < length ? kept : length));
    if (kept + 1 < length)
        append_gap(text);
}

// The state of putting a name together.
typedef struct {
    const TtNameParts *parts;
    const TtNameDetail *detail;
    GString *text;
    guint omission, word; // The next omission, and its first word.
} Joiner;

// A sign says little alone, so the name that it leads to or ends is shown with it.
static gboolean is_shown(const TtNameParts *parts, guint index, guint first, guint end) {
    const TtWord *word = word_at(parts, index);
    if (word->needed || !is_letter(*word->text))
        return word->needed > 0;
    return (index > first && word[-1].needed && strchr(",<(", *word[-1].text)) ||
           (index + 1 < end && word[1].needed && strchr(">)*&[", *word[1].text));
}

// Only the needed words, within the brackets.
static void append_telling(Joiner *joiner, const TtNameOmission *omission, guint first, guint end) {
    gboolean round = omission->kind == TT_OMITTED_PARAMETERS || *omission->text == '!';
    const char *last = g_strrstr_len(omission->text, (gssize)omission->length, round ? ")" : ">");
    guint inside = first + (omission->kind != TT_OMITTED_TRAIT) + (*omission->text == '!');
    g_string_append(joiner->text, *omission->text == '!' ? "!(" : round ? "(" : "<");
    for (guint i = inside; i < end; i++) {
        const TtWord *word = word_at(joiner->parts, i);
        if (word->text == last) {
            g_string_append_c(joiner->text, *last);
        } else if (is_shown(joiner->parts, i, first, end)) {
            if (i > inside && word->text[-1] == ' ' && joiner->text->str[joiner->text->len - 1] > 0)
                g_string_append_c(joiner->text, ' ');
            append_word(joiner->text, word, joiner->detail->word_limit);
        } else if (word->text < last) {
            append_gap(joiner->text);
        }
    }
}

// Appends the omissions that belong at or before `offset` of the bare name, or only passes them.
static void append_omissions(Joiner *joiner, gsize offset, gboolean shown) {
    const TtNameParts *parts = joiner->parts;
    const TtNameDetail *detail = joiner->detail;
    for (; joiner->omission < parts->omissions->len; joiner->omission++) {
        const TtNameOmission *omission =
            &g_array_index(parts->omissions, TtNameOmission, joiner->omission);
        if (omission->offset > offset)
            return;
        guint first = joiner->word;
        gboolean tells = FALSE;
        for (; joiner->word < parts->words->len; joiner->word++) {
            const TtWord *word = word_at(parts, joiner->word);
            if (word->kind != TT_WORD_OMITTED || word->owner != joiner->omission)
                break;
            tells |= word->needed > 0;
        }
        gboolean arguments = omission->kind == TT_OMITTED_ARGUMENTS;
        gsize longest = arguments ? detail->arguments : detail->parameters;
        if (omission->length <= MAX(shown ? longest : 0, tells ? detail->telling : 0)) {
            g_string_append(joiner->text, omission->kind == TT_OMITTED_TRAIT ? "<" : "");
            g_string_append_len(joiner->text, omission->text, (gssize)omission->length);
        } else if (tells) {
            append_telling(joiner, omission, first, joiner->word);
        } else if (shown && arguments && detail->marks) {
            g_string_append(joiner->text, *omission->text == '!' ? "!(…)" : "<…>");
        }
    }
}

static void append_bare(Joiner *joiner, const char *start, const char *end) {
    for (const char *at = start; at < end; at++) {
        g_string_append_c(joiner->text, *at);
        append_omissions(joiner, (gsize)(at + 1 - joiner->parts->bare), TRUE);
    }
}

// Whether a needed word is among the omissions to come, up to `offset`.
static gboolean holds_needed(const Joiner *joiner, gsize offset) {
    const TtNameParts *parts = joiner->parts;
    for (guint i = joiner->word; i < parts->words->len; i++) {
        const TtWord *word = word_at(parts, i);
        if (word->kind != TT_WORD_OMITTED ||
            g_array_index(parts->omissions, TtNameOmission, word->owner).offset > offset)
            break;
        if (word->needed)
            return TRUE;
    }
    return FALSE;
}

static void append_scopes(Joiner *joiner) {
    const TtNameParts *parts = joiner->parts;
    for (guint i = parts->scopes; i-- > 0;) {
        const TtWord *scope = word_at(parts, i);
        const char *end = scope->text + scope->length;
        gsize offset = (gsize)(end - parts->bare);
        if (i >= joiner->detail->scopes && !scope->needed && !holds_needed(joiner, offset)) {
            append_omissions(joiner, offset, FALSE);
            append_gap(joiner->text);
            continue;
        }
        if (joiner->detail->word_limit) {
            append_word(joiner->text, scope, joiner->detail->word_limit);
            append_omissions(joiner, offset, TRUE);
        } else {
            append_bare(joiner, scope->text, end);
        }
        g_string_append_len(joiner->text, end, (gssize)separator_length(end));
    }
}

GString *tt_name_parts_join(const TtNameParts *parts, const TtNameDetail *detail) {
    Joiner joiner = {parts, detail, g_string_new(detail->whole ? parts->whole : NULL), 0,
                     parts->scopes};
    if (!detail->whole) {
        append_scopes(&joiner);
        if (detail->own)
            g_string_append(joiner.text, detail->own);
        else
            append_bare(&joiner, parts->own, parts->own + strlen(parts->own));
        append_omissions(&joiner, G_MAXSIZE, TRUE);
    }
    guint places = 0;
    for (guint i = parts->scopes; i < parts->words->len; i++) {
        const TtWord *word = word_at(parts, i);
        if (word->kind == TT_WORD_PLACE && word->needed && word->length)
            append_word(g_string_append(joiner.text, places++ ? ", " : " ("), word,
                        detail->word_limit);
    }
    return g_string_append(joiner.text, places ? ")" : "");
}
