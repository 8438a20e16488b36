// A sortable table of any length: rows are numbers, and only those in sight are ever formatted.
//
// Signals: "row-selected" (guint row) when the user selects one, "row-activated" (guint row),
// "row-expanded" (guint row, gboolean open), "rows-shown" and "sort-changed".
#pragma once

#include "ui/widgets/view.h"

typedef enum {
    TT_TABLE_COLUMN_TEXT = 1 << 0,      // Left-aligned and sorted by `text`; otherwise by `number`.
    TT_TABLE_COLUMN_EXPAND = 1 << 1,    // Takes the spare width.
    TT_TABLE_COLUMN_HIDDEN = 1 << 2,    // Until the user chooses it.
    TT_TABLE_COLUMN_ASCENDING = 1 << 3, // Figures that start with the smallest.
    TT_TABLE_COLUMN_WAITING =
        1 << 4, // Only for rows of a session that shows waiting beside its times.
} TtTableColumnFlags;

typedef struct {
    const char *id;
    const char *title, *tooltip; // Marked with N_().
    int width;                   // In characters, for text. Figures take what they need.
    TtTableColumnFlags flags;
} TtTableColumn;

typedef enum { TT_TONE_PLAIN, TT_TONE_DIM, TT_TONE_GOOD, TT_TONE_BAD } TtTone;
typedef enum {
    TT_EXPANDER_NONE,
    TT_EXPANDER_LEAF,
    TT_EXPANDER_CLOSED,
    TT_EXPANDER_OPEN
} TtExpander;

// What one cell shows. It starts as zeros; the table frees the strings, which are plain text.
typedef struct {
    char *text;
    char *note;    // Dimmed, beside a figure, where there is room.
    guint32 marks; // A function's flags: icons after the text, with words where there is room.
    char *tooltip; // By default the text, if it was cut.
    double bar;    // From 0 to 1.
    TtTone tone;
    TtExpander expander;
    guint depth; // Of a row with an expander.
} TtCell;

// `data` is what tt_table_set_rows() was given, and `column` indexes `columns`. The functions are
// also called on workers.
typedef struct {
    const char *name;  // The widget's name, and the key under which its layout is remembered.
    const char *label; // For screen readers; marked with N_().
    const TtTableColumn *columns;
    guint column_count;
    guint sort_column; // At first. Numbers start descending and text ascending.
    void (*cell)(gconstpointer data, guint row, guint column, TtCell *cell);
    double (*number)(gconstpointer data, guint row, guint column); // NAN for unknown: sorts last.
    const char *(*text)(gconstpointer data, guint row, guint column);

    // Optional: the row's function in the rows' session, or TT_NO_ID. It gives the row the
    // function's context menu, and activating the row selects the function.
    TtId (*function)(gconstpointer data, guint row);
    // With `function`: the selected row and the state's selection follow each other.
    gboolean follows_selection;
    // Optional: a new byte for each row, set if the state's search finds it. Others are left out.
    guint8 *(*search)(gconstpointer data, const char *text, GCancellable *cancellable);
    // Optional: items to add to the context menu, as pairs of a label and an action, then NULL.
    const char *const *menu;
    // The rows are shown as given; their owner sorts them on the signal "sort-changed".
    gboolean presorted;
} TtTableSpec;

#define TT_TYPE_TABLE (tt_table_get_type())
G_DECLARE_FINAL_TYPE(TtTable, tt_table, TT, TABLE, TtView)

// `spec` must outlive the table, which scrolls by itself.
GtkWidget *tt_table_new(TtState *state, const TtTableSpec *spec);

// Takes `data`, which must not change. `session` is kept for as long as the rows are, and is the
// one whose ids `function` gives; it may be older than the state's, or NULL. The old rows stay
// until the new are sorted. With `keep_place`, so does the scroll position.
void tt_table_set_rows(TtTable *self, const TtSession *session, gpointer data,
                       GDestroyNotify free_data, guint count, gboolean keep_place);

// The data of the rows on show, to which the signals' row numbers refer; NULL before the first.
gconstpointer tt_table_get_data(TtTable *self);

// How many rows are on show, after the search.
guint tt_table_get_count(TtTable *self);

// TT_NO_ID for none. Selecting scrolls to the row, and emits no signal.
guint tt_table_get_selected(TtTable *self);
void tt_table_select(TtTable *self, guint row);

// The same without scrolling.
void tt_table_mark(TtTable *self, guint row);

// Lets Ctrl and Shift select several rows, or none: "row-selected" then gives TT_NO_ID. For a table
// that has no rows yet, and is given them once.
void tt_table_allow_several(TtTable *self);

// The selected rows (guint) among those on show, from the top.
GArray *tt_table_list_selected(TtTable *self);

// Whether the selected row is on show.
gboolean tt_table_has_selection(TtTable *self);

// Takes the keyboard, and selects the first row if none that is on show is.
void tt_table_enter(TtTable *self);

guint tt_table_get_sort(TtTable *self, gboolean *descending);

// Takes a column that the data has no figures for out of the table and its column chooser.
void tt_table_set_column_available(TtTable *self, guint column, gboolean available);

// Shown in place of the rows when there are none.
void tt_table_set_placeholder(TtTable *self, const char *text);
