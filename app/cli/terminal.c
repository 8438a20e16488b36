#include "app/cli/terminal.h"

#include <glib/gi18n.h>
#include <string.h>

// A rare long text pushes the rest of its own row aside, and does not widen every other.
enum { MAX_PADDED_WIDTH = 60, GAP = 2 };

typedef struct {
    gboolean right, used;
    guint width;
} Column;

struct TtTextTable {
    GArray *columns;
    GString *cells; // Each ends with a NUL. The titles come first.
    guint64 count;
};

static gboolean is_harmless(gunichar character) {
    if (!g_unichar_validate(character))
        return FALSE;
    gboolean moves_text = (character >= 0x2028 && character <= 0x202E) ||
                          (character >= 0x2066 && character <= 0x2069);
    return !g_unichar_iscntrl(character) && !moves_text;
}

// Returns how many cells of a terminal the text takes. `out` may be NULL.
static guint append_text(GString *out, const char *text) {
    guint width = 0;
    while (g_ascii_isprint(text[width]))
        width++;
    if (out)
        g_string_append_len(out, text, width);
    for (text += width; *text;) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (is_harmless(character)) {
            const char *next = g_utf8_next_char(text);
            if (out)
                g_string_append_len(out, text, next - text);
            width += (guint)(!g_unichar_iszerowidth(character) + g_unichar_iswide(character));
            text = next;
        } else {
            if (out)
                g_string_append_printf(out, "\\x%02x", (guchar)*text);
            width += 4;
            text++;
        }
    }
    return width;
}

char *tt_terminal_text(const char *text) {
    GString *out = g_string_new(NULL);
    append_text(out, text);
    return g_string_free(out, FALSE);
}

G_GNUC_PRINTF(3, 0)
static void print_line(FILE *out, const char *prefix, const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *line = tt_terminal_text(text);
    fprintf(out, "%s%s\n", prefix, line);
}

void tt_terminal_line(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(out, "", format, arguments);
    va_end(arguments);
}

void tt_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(stderr, "ticktree: ", format, arguments);
    va_end(arguments);
}

TtTextTable *tt_text_table_new(void) {
    TtTextTable *table = g_new0(TtTextTable, 1);
    table->columns = g_array_new(FALSE, FALSE, sizeof(Column));
    table->cells = g_string_new(NULL);
    return table;
}

void tt_text_table_free(TtTextTable *table) {
    g_array_unref(table->columns);
    g_string_free(table->cells, TRUE);
    g_free(table);
}

void tt_text_table_add_figures(TtTextTable *table, const char *title) {
    g_array_append_vals(table->columns, &(Column){.right = TRUE}, 1);
    tt_text_table_cell(table, title);
}

void tt_text_table_add_texts(TtTextTable *table, const char *title) {
    g_array_append_vals(table->columns, &(Column){.right = FALSE}, 1);
    tt_text_table_cell(table, title);
}

void tt_text_table_cell(TtTextTable *table, const char *text) {
    Column *column = &g_array_index(table->columns, Column, table->count % table->columns->len);
    guint width = append_text(table->cells, text ? text : "");
    g_string_append_c(table->cells, '\0');
    column->width = MAX(column->width, MIN(width, MAX_PADDED_WIDTH));
    column->used |= width > 0 && table->count >= table->columns->len;
    table->count++;
}

void tt_text_table_take(TtTextTable *table, char *text) {
    tt_text_table_cell(table, text);
    g_free(text);
}

void tt_text_table_print(const TtTextTable *table, FILE *out) {
    const char *cell = table->cells->str;
    for (guint64 row = 0; row < table->count / table->columns->len; row++) {
        gboolean has_text = FALSE;
        guint spaces = 0; // Held back until text follows, so that no line ends in them.
        for (guint i = 0; i < table->columns->len; i++, cell += strlen(cell) + 1) {
            const Column *column = &g_array_index(table->columns, Column, i);
            if (!column->used)
                continue;
            guint width = append_text(NULL, cell);
            guint padding = column->width - MIN(width, column->width);
            spaces += column->right ? padding : 0;
            for (; *cell && spaces > 0; spaces--)
                putc_unlocked(' ', out);
            fputs_unlocked(cell, out);
            has_text |= *cell != '\0';
            spaces += GAP + (column->right ? 0 : padding);
        }
        if (has_text)
            putc_unlocked('\n', out);
    }
}

void tt_text_table_print_left_out(guint rows, guint limit, FILE *out) {
    if (rows > limit)
        tt_terminal_line(out,
                         ngettext("%u more is left out by --limit.",
                                  "%u more are left out by --limit.", rows - limit),
                         rows - limit);
}
