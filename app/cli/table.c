#include "app/cli/table.h"

#include "data/presentation/labels.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>
#include <string.h>

enum {
    GAP = 2,
    // Without a terminal, a rare long text pushes the rest of its own row aside, and does not widen
    // every other; and a name is whole up to this many bytes.
    MAX_PADDED_WIDTH = 60,
    LONGEST_WHOLE_NAME = 60,
    // In one, columns make way until a text has the first width, and wrap it down to the second.
    AMPLE_WIDTH = 34,
    LEAST_WIDTH = 12,
};

// Stands in a cell's text where the next of the table's names goes.
#define NAME_MARK '\1'

typedef struct {
    gboolean right, used, known;
    TtWorth worth;
    guint width, ample;
} Column;

typedef struct {
    guint64 row;
    char *text;
} Note;

struct TtTextTable {
    GArray *notes; // NULL until there is one.
    GArray *columns;
    GString *cells; // Each is a TtStyle, a text and a NUL. The titles come first.
    gsize last;     // Where the last one begins.
    guint64 count;
    const char *unknown;
    char *bound;
    const TtSession *session;
    GArray *functions; // TtId: of the session, or else of `names`.
    GPtrArray *names;
    gboolean whole_names;
};

TtTextTable *tt_text_table_new(void) {
    TtTextTable *table = g_new0(TtTextTable, 1);
    table->columns = g_array_new(FALSE, FALSE, sizeof(Column));
    table->cells = g_string_new(NULL);
    table->unknown = _("unknown");
    table->functions = g_array_new(FALSE, FALSE, sizeof(TtId));
    table->names = g_ptr_array_new_with_free_func(g_free);
    return table;
}

void tt_text_table_free(TtTextTable *table) {
    g_clear_pointer(&table->notes, g_array_unref);
    g_array_unref(table->columns);
    g_string_free(table->cells, TRUE);
    g_array_unref(table->functions);
    g_ptr_array_unref(table->names);
    g_free(table->bound);
    g_free(table);
}

static Column *column_at(const TtTextTable *table, guint64 cell) {
    return &g_array_index(table->columns, Column, cell % table->columns->len);
}

static void add_column(TtTextTable *table, const char *title, gboolean right) {
    g_array_append_vals(table->columns, &(Column){right, .worth = TT_WORTH_NEEDED}, 1);
    tt_text_table_cell(table, title);
    tt_text_table_set_style(table, TT_STYLE_FAINT);
}

void tt_text_table_add_figures(TtTextTable *table, const char *title) {
    add_column(table, title, TRUE);
}

void tt_text_table_add_texts(TtTextTable *table, const char *title) {
    add_column(table, title, FALSE);
}

void tt_text_table_set_worth(TtTextTable *table, TtWorth worth) {
    column_at(table, table->columns->len - 1)->worth = worth;
}

// `name` is the function's, if the cell has one.
static void add_cell(TtTextTable *table, const char *before, const char *name, const char *after) {
    Column *column = column_at(table, table->count);
    g_autofree char *text = tt_terminal_text(before ? before : "");
    // Scripts that read a pipe have the figures as their locale writes them.
    if (column->right && !tt_terminal_screen()->width)
        tt_units_ungroup(text);
    guint width = tt_terminal_measure(text), ample = MIN(width, AMPLE_WIDTH);
    table->last = table->cells->len;
    g_string_append(g_string_append_c(table->cells, TT_STYLE_PLAIN), text);
    if (name) {
        g_autofree char *rest = tt_terminal_text(after ? after : "");
        g_string_append(g_string_append_c(table->cells, NAME_MARK), rest);
        ample = width + tt_terminal_measure(rest) + (guint)strnlen(name, AMPLE_WIDTH);
        width = G_MAXUINT16;
    }
    g_string_append_c(table->cells, '\0');
    column->width = MAX(column->width, MIN(width, G_MAXUINT16));
    column->ample = MAX(column->ample, ample);
    if (width > 0 && table->count >= table->columns->len) {
        column->used = TRUE;
        column->known |= !g_str_equal(text, table->unknown);
    }
    table->count++;
}

void tt_text_table_cell(TtTextTable *table, const char *text) {
    add_cell(table, text, NULL, NULL);
    if (g_strcmp0(text, table->unknown) == 0)
        tt_text_table_set_style(table, TT_STYLE_FAINT);
}

void tt_text_table_take(TtTextTable *table, char *text) {
    tt_text_table_cell(table, text);
    g_free(text);
}

void tt_text_table_unsampled(TtTextTable *table, char *bound) {
    tt_text_table_cell(table, "-");
    tt_text_table_set_style(table, TT_STYLE_FAINT);
    if (table->bound)
        g_free(bound);
    else
        table->bound = bound;
}

void tt_text_table_function(TtTextTable *table, const char *before, const TtSession *session,
                            TtId function, const char *after) {
    table->session = session;
    g_array_append_val(table->functions, function);
    add_cell(table, before, tt_session_function(session, function)->name, after);
}

void tt_text_table_name(TtTextTable *table, const char *name) {
    g_array_append_vals(table->functions, &table->names->len, 1);
    g_ptr_array_add(table->names, g_strdup(name));
    add_cell(table, NULL, name, NULL);
}

static void clear_note(gpointer note) {
    g_free(((Note *)note)->text);
}

void tt_text_table_add_note(TtTextTable *table, char *text) {
    if (!table->notes) {
        table->notes = g_array_new(FALSE, FALSE, sizeof(Note));
        g_array_set_clear_func(table->notes, clear_note);
    }
    g_array_append_vals(table->notes, &(Note){table->count / table->columns->len - 1, text}, 1);
}

void tt_text_table_keep_names(TtTextTable *table, gboolean whole) {
    table->whole_names = whole;
}

void tt_text_table_set_style(TtTextTable *table, TtStyle style) {
    table->cells->str[table->last] = (char)style;
}

// With each text no wider than is ample, if so asked.
static guint row_width(const TtTextTable *table, gboolean ample) {
    guint sum = 0;
    for (guint i = 0; i < table->columns->len; i++) {
        const Column *column = column_at(table, i);
        if (column->used)
            sum += (sum ? GAP : 0) + (ample && !column->right ? column->ample : column->width);
    }
    return sum;
}

static void fit_columns(TtTextTable *table, guint width) {
    for (TtWorth worth = TT_WORTH_SPARE; worth < TT_WORTH_NEEDED; worth++)
        for (guint i = table->columns->len; i-- > 0 && row_width(table, TRUE) > width;)
            column_at(table, i)->used &= column_at(table, i)->worth != worth;
    while (row_width(table, FALSE) > width) {
        Column *widest = NULL;
        for (guint i = 0; i < table->columns->len; i++) {
            Column *column = column_at(table, i);
            if (column->used && !column->right && (!widest || column->width > widest->width))
                widest = column;
        }
        if (!widest || widest->width <= LEAST_WIDTH)
            return;
        widest->width = MIN(widest->width - 1, width);
    }
}

typedef struct {
    const TtTextTable *table;
    FILE *out;
    TtLabels *labels;
    guint next_name;
    gboolean wraps;
} Printer;

static double measure(const char *text, gpointer data) {
    return tt_terminal_measure(text);
}

static char *label_of(Printer *printer, double room) {
    const TtTextTable *table = printer->table;
    TtId id = g_array_index(table->functions, TtId, printer->next_name++);
    const char *name =
        table->session ? tt_session_function(table->session, id)->name : table->names->pdata[id];
    TtLabelSpace space = {TT_LABEL_FULL, MAX(room, LEAST_WIDTH), measure, NULL};
    if (table->whole_names || !printer->wraps)
        space.room = INFINITY;
    if (!table->whole_names && !printer->wraps && strlen(name) > LONGEST_WHOLE_NAME)
        space.style = TT_LABEL_BRIEF;
    g_autofree char *label = tt_labels_fit(printer->labels, id, &space);
    if (!label)
        label = tt_labels_brief(printer->labels, id);
    return tt_terminal_text(label);
}

// The text of a cell that has a name; otherwise NULL.
static char *fill_in_name(Printer *printer, const char *cell, guint width) {
    const char *mark = strchr(cell, NAME_MARK);
    if (!mark)
        return NULL;
    g_autofree char *before = g_strndup(cell, (gsize)(mark - cell));
    g_autofree char *label = label_of(printer, (double)width - tt_terminal_measure(before) -
                                                   tt_terminal_measure(mark + 1));
    return g_strconcat(before, label, mark + 1, NULL);
}

// Prints what fits of each of `texts`, and moves them past that. Returns whether more is left.
static gboolean print_line(const Printer *printer, const char **texts, const TtStyle *styles) {
    gboolean has_text = FALSE, more = FALSE;
    guint spaces = 0; // Held back until text follows, so that no line ends in them.
    for (guint i = 0; i < printer->table->columns->len; i++) {
        const Column *column = column_at(printer->table, i);
        if (!column->used)
            continue;
        gsize length =
            printer->wraps ? tt_terminal_break(texts[i], column->width) : strlen(texts[i]);
        g_autofree char *part = texts[i][length] ? g_strndup(texts[i], length) : NULL;
        guint width = tt_terminal_measure(part ? part : texts[i]);
        guint padding = column->width - MIN(width, column->width);
        spaces += column->right ? padding : 0;
        for (; length && spaces > 0; spaces--)
            putc_unlocked(' ', printer->out);
        tt_terminal_write(printer->out, styles[i], texts[i], length);
        spaces += GAP + (column->right ? 0 : padding);
        texts[i] += length + strspn(texts[i] + length, " ");
        has_text |= length > 0;
        more |= *texts[i] != '\0';
    }
    if (has_text)
        putc_unlocked('\n', printer->out);
    return more;
}

void tt_text_table_print(TtTextTable *table, FILE *out) {
    guint count = table->columns->len, width = tt_terminal_screen()->width;
    g_return_if_fail(count > 0);
    for (guint i = 0; i < count; i++) {
        Column *column = column_at(table, i);
        column->used &= column->known || column->worth == TT_WORTH_ASKED;
        column->width = width ? column->width : MIN(column->width, MAX_PADDED_WIDTH);
    }
    if (width)
        fit_columns(table, width);
    g_autoptr(TtLabels) labels =
        table->session
            ? tt_labels_new(table->session,
                            (TtIds){(TtId *)table->functions->data, table->functions->len})
            : tt_labels_new_for_names((const char **)table->names->pdata, table->names->len);
    Printer printer = {table, out, labels, 0, width > 0};
    g_autofree const char **texts = g_new0(const char *, count);
    g_autofree TtStyle *styles = g_new0(TtStyle, count);
    const char *cell = table->cells->str;
    guint note = 0;
    for (guint64 row = 0; row < table->count / count && !ferror(out); row++) {
        for (guint i = 0; i < count; cell += 1 + strlen(texts[i++]) + 1) {
            styles[i] = (TtStyle)*cell;
            texts[i] = cell + 1;
        }
        g_autofree char *named =
            fill_in_name(&printer, texts[count - 1], column_at(table, count - 1)->width);
        texts[count - 1] = named ? named : texts[count - 1];
        while (print_line(&printer, texts, styles))
            continue;
        for (; table->notes && note < table->notes->len &&
               g_array_index(table->notes, Note, note).row == row;
             note++)
            tt_terminal_line(out, "    %s", g_array_index(table->notes, Note, note).text);
    }
    if (table->bound)
        // Translators: a bound, such as "<3 ms".
        tt_terminal_styled(out, TT_STYLE_FAINT, _("A dash is a time too short to be sampled (%s)."),
                           table->bound);
}

void tt_text_table_print_left_out(guint rows, guint limit, FILE *out) {
    if (rows > limit)
        tt_terminal_styled(out, TT_STYLE_FAINT,
                           ngettext("%u more is left out by --limit.",
                                    "%u more are left out by --limit.", rows - limit),
                           rows - limit);
}
