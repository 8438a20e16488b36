// Prints text and aligned tables that no name from a profile can disturb.
#pragma once

#include <glib.h>
#include <stdio.h>

// A copy in which control characters, line breaks, changes of writing direction and bytes that are
// not UTF-8 are spelled as \xNN.
char *tt_terminal_text(const char *text);

// Prints `text` in that form, and ends the line.
void tt_terminal_line(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The same on standard error, after "ticktree: ".
void tt_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

typedef struct TtTextTable TtTextTable;

TtTextTable *tt_text_table_new(void);
void tt_text_table_free(TtTextTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtTextTable, tt_text_table_free)

// Add every column before the first cell. Figures align right, and texts left.
void tt_text_table_add_figures(TtTextTable *table, const char *title);
void tt_text_table_add_texts(TtTextTable *table, const char *title);

// Cells fill rows from left to right. NULL is an empty one.
void tt_text_table_cell(TtTextTable *table, const char *text);
void tt_text_table_take(TtTextTable *table, char *text);

// Columns with no text below their title are left out, and so are empty rows.
void tt_text_table_print(const TtTextTable *table, FILE *out);

// Says how many of `rows` the user's `limit` has left out, if any.
void tt_text_table_print_left_out(guint rows, guint limit, FILE *out);
