// What a view tells a table: its columns, and how to get at the cells of a row.
#pragma once

#include "data/model/session.h"

#include <gio/gio.h>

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
    const TtSession *session; // If `text` names a function: its session,
    TtId function;            // and which.
    char *note;               // Dimmed, beside a figure, where there is room.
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
    // Optional: a new byte for each row, a TtFound if the state's search finds it. Others are left
    // out, and hidden matches go last.
    guint8 *(*search)(gconstpointer data, const char *text, GCancellable *cancellable);
    // Optional: items to add to the context menu, as pairs of a label and an action, then NULL.
    const char *const *menu;
    // The rows are shown as given; their owner sorts them on the signal "sort-changed".
    gboolean presorted;
} TtTableSpec;
