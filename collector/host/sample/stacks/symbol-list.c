#include "collector/host/sample/stacks/symbol-list.h"

#include "data/util/error.h"
#include "data/util/hash.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LINE = 1 << 16, MOST_WAITING = 1000, REFRESH_MICROSECONDS = 5000 };

typedef enum { UNDECIDED, NM, PERF_MAP, PLAIN } Syntax;

typedef struct {
    guint64 start, size; // The size is 0 where it reaches to the next symbol.
    const char *name;    // NULL for data, which only ends the code before it.
} Symbol;

struct TtSymbolList {
    FILE *file;
    GString *line; // As far as it has been written.
    gboolean is_empty;
    Syntax syntax;
    GTree *symbols; // Symbol, by start.
    GStringChunk *names;
    GHashTable *known; // The set of `names`.
    guint64 entry;
    gint64 refreshed;
};

static int compare_starts(gconstpointer a, gconstpointer b, gpointer unused) {
    guint64 left = ((const Symbol *)a)->start, right = ((const Symbol *)b)->start;
    return (left > right) - (left < right);
}

// Reads a hexadecimal field and the blanks after it. Another field must follow.
static gboolean take_number(const char **at, guint64 *number) {
    char *end;
    guint64 value = g_ascii_strtoull(*at, &end, 16);
    gsize blanks = strspn(end, " \t");
    if (!g_ascii_isxdigit(**at) || !blanks || !end[blanks])
        return FALSE;
    *number = value;
    *at = end + blanks;
    return TRUE;
}

static gboolean is_nm_type(const char *at) {
    return (g_ascii_isalpha(at[0]) || at[0] == '?') && at[1] == ' ' && at[2];
}

// A size such as "b" looks like one of nm's types, so it takes a type that is no digit to tell.
static Syntax guess_syntax(const char *line) {
    guint64 number;
    if (!take_number(&line, &number))
        return UNDECIDED;
    if (is_nm_type(line))
        return g_ascii_isxdigit(line[0]) ? UNDECIDED : NM;
    const char *size = line;
    if (!take_number(&line, &number))
        return PLAIN;
    return is_nm_type(line) && line - size > 8 ? NM : PERF_MAP; // nm -S pads its sizes.
}

static void add_line(TtSymbolList *list, const char *line) {
    Symbol symbol = {0};
    char type = 'T';
    if (!take_number(&line, &symbol.start))
        return;
    if (list->syntax == NM) {
        if (!is_nm_type(line) && !(take_number(&line, &symbol.size) && is_nm_type(line)))
            return;
        type = line[0];
        line += 2;
    } else if (list->syntax != PLAIN && !take_number(&line, &symbol.size)) {
        return;
    }
    if (strchr("TtWwi", type))
        symbol.name = tt_hash_intern(list->known, list->names, line);
    else if (strchr("AaN?", type) || g_tree_lookup(list->symbols, &symbol))
        return;
    if (g_str_equal(line, "_start"))
        list->entry = symbol.start;
    // New code replaces whatever a just-in-time compiler had in its place.
    for (GTreeNode *next; (next = g_tree_upper_bound(list->symbols, &symbol)) &&
                          list->syntax != NM &&
                          ((Symbol *)g_tree_node_key(next))->start - symbol.start < symbol.size;)
        g_tree_remove(list->symbols, g_tree_node_key(next));
    Symbol *kept = g_memdup2(&symbol, sizeof symbol);
    g_tree_replace(list->symbols, kept, kept);
}

// "nm -A" begins each line with the file's name, and "nm -l" ends it with a tab and the source
// line.
static void drop_extras(char *line) {
    char *tab = strrchr(line, '\t');
    if (tab && g_regex_match_simple("^\t.+:(\\d+|\\?)( \\(.*\\))?$", tab, G_REGEX_RAW, 0) &&
        memchr(line, ' ', (gsize)(tab - line)))
        *tab = '\0';
    const char *colon = g_strrstr_len(line, (gssize)strcspn(line, " \t"), ":");
    if (colon && g_ascii_isxdigit(colon[1]))
        memmove(line, colon + 1, strlen(colon + 1) + 1);
}

// A last line without its end is taken only if the file is `complete`. The file may be a pipe, so
// nothing is read twice.
static char *read_line(TtSymbolList *list, gboolean complete) {
    int byte = 0;
    while (list->line->len < MAX_LINE && (byte = getc_unlocked(list->file)) != EOF && byte != '\n')
        g_string_append_c(list->line, (char)byte);
    if (byte == EOF && (!complete || list->line->len == 0))
        return NULL;
    char *line = g_strchomp(g_strdup(list->line->str));
    g_string_truncate(list->line, 0);
    drop_extras(line);
    return line;
}

static void add_lines(TtSymbolList *list, GPtrArray *lines) {
    for (guint i = 0; i < lines->len; i++)
        add_line(list, lines->pdata[i]);
    g_ptr_array_set_size(lines, 0);
}

// Lines wait until one of them shows the syntax.
static void read_on(TtSymbolList *list, gboolean complete) {
    g_autoptr(GPtrArray) waiting = g_ptr_array_new_with_free_func(g_free);
    clearerr(list->file);
    for (char *line; (line = read_line(list, complete));) {
        list->is_empty = FALSE;
        g_ptr_array_add(waiting, line);
        if (list->syntax == UNDECIDED)
            list->syntax = guess_syntax(line);
        if (list->syntax != UNDECIDED || waiting->len == MOST_WAITING)
            add_lines(list, waiting);
    }
    add_lines(list, waiting);
}

TtSymbolList *tt_symbol_list_open(const char *path, GError **error) {
    g_autofree char *name = g_filename_display_name(path);
    errno = EISDIR;
    FILE *file = g_file_test(path, G_FILE_TEST_IS_DIR) ? NULL : fopen(path, "re");
    if (!file) {
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED, _("Cannot read “%s”: %s"), name,
                    g_strerror(errno));
        return NULL;
    }
    TtSymbolList *list = g_new0(TtSymbolList, 1);
    list->file = file;
    list->line = g_string_new(NULL);
    list->is_empty = TRUE;
    list->symbols = g_tree_new_full(compare_starts, NULL, g_free, NULL);
    list->known = g_hash_table_new(tt_hash_text, g_str_equal);
    list->names = g_string_chunk_new(1 << 16);
    read_on(list, TRUE);
    if (g_tree_nnodes(list->symbols) > 0 || list->is_empty)
        return list;
    g_set_error(error, TT_ERROR, TT_ERROR_UNKNOWN_FORMAT,
                _("“%s” holds no symbols. Give an ELF file, the output of nm, or a perf map."),
                name);
    tt_symbol_list_free(list);
    return NULL;
}

void tt_symbol_list_free(TtSymbolList *list) {
    fclose(list->file);
    g_string_free(list->line, TRUE);
    g_tree_unref(list->symbols);
    g_hash_table_unref(list->known);
    g_string_chunk_free(list->names);
    g_free(list);
}

void tt_symbol_list_refresh(TtSymbolList *list) {
    if (g_get_monotonic_time() - list->refreshed < REFRESH_MICROSECONDS)
        return;
    read_on(list, FALSE);
    list->refreshed = g_get_monotonic_time();
}

TtListKind tt_symbol_list_kind(const TtSymbolList *list) {
    if (list->syntax == PLAIN)
        return TT_LIST_IN_FILE | TT_LIST_IN_MEMORY;
    return list->syntax == NM ? TT_LIST_IN_FILE : TT_LIST_IN_MEMORY;
}

const char *tt_symbol_list_find(const TtSymbolList *list, guint64 address, guint64 floor) {
    GTreeNode *next = g_tree_upper_bound(list->symbols, &(Symbol){.start = address});
    GTreeNode *node = next ? g_tree_node_previous(next) : g_tree_node_last(list->symbols);
    const Symbol *symbol = node ? g_tree_node_key(node) : NULL;
    if (!symbol || (symbol->size ? address - symbol->start >= symbol->size : symbol->start < floor))
        return NULL;
    return symbol->name;
}

guint64 tt_symbol_list_entry(const TtSymbolList *list) {
    return list->entry;
}
