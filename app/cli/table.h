// Aligned tables of text, which fit the terminal where there is one.
#pragma once

#include "app/cli/terminal.h"
#include "data/model/session.h"

typedef struct TtTextTable TtTextTable;

TtTextTable *tt_text_table_new(void);
void tt_text_table_free(TtTextTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtTextTable, tt_text_table_free)

// Add every column before the first cell. Figures align right, and texts left.
void tt_text_table_add_figures(TtTextTable *table, const char *title);
void tt_text_table_add_texts(TtTextTable *table, const char *title);

// What a column is worth. Where names lack room, spare ones go before useful ones, from the right.
typedef enum {
    TT_WORTH_SPARE,
    TT_WORTH_USEFUL,
    TT_WORTH_NEEDED, // As it is unless told otherwise. It goes only if all of it is unknown.
    TT_WORTH_ASKED,
} TtWorth;

// Of the column that was added last.
void tt_text_table_set_worth(TtTextTable *table, TtWorth worth);

// Cells fill rows from left to right. NULL is an empty one.
void tt_text_table_cell(TtTextTable *table, const char *text);
void tt_text_table_take(TtTextTable *table, char *text);

// A cell for a time that no sample hit. `bound` is taken, and told once below the table; it may be
// NULL.
void tt_text_table_unsampled(TtTextTable *table, char *bound);

// A cell of the last column with a function's name, shortened to the room that is left, between two
// texts that may be NULL. A table's functions are all of one session, or all given by name alone.
void tt_text_table_function(TtTextTable *table, const char *before, const TtSession *session,
                            TtId function, const char *after);
void tt_text_table_name(TtTextTable *table, const char *name);

// A line of the whole width, below the row that was added last. `text` is taken.
void tt_text_table_add_note(TtTextTable *table, char *text);

// Names are then never shortened.
void tt_text_table_keep_names(TtTextTable *table, gboolean whole);

// Of the cell that was added last.
void tt_text_table_set_style(TtTextTable *table, TtStyle style);

// Columns with no text below their title are left out, and so are empty rows.
void tt_text_table_print(TtTextTable *table, FILE *out);

// Says how many of `rows` the user's `limit` has left out, if any.
void tt_text_table_print_left_out(guint rows, guint limit, FILE *out);
