// Cells that several tables of the text report have in common.
#pragma once

#include "app/cli/table.h"
#include "app/report/report.h"

// A function's name for a phrase, or for a cell with several. One that is alone in the last column
// makes better use of the room with tt_text_table_function().
char *tt_text_function(const TtReport *report, TtId function);

// "Function", or what the functions are grouped by.
const char *tt_text_row_title(const TtReport *report);

// Prints a blank line and a title.
void tt_text_title(const TtReport *report, const char *title);

// Two columns, or two cells: a time, and its percentage of the total.
void tt_text_add_time_columns(TtTextTable *table, const char *title);
void tt_text_add_time(TtTextTable *table, const TtSession *session, gint64 time);

// One cell, without the percentage.
void tt_text_add_bare_time(TtTextTable *table, const TtSession *session, gint64 time);

// A column, or a cell, for the waiting beside a time; nothing unless tt_event_shows_waiting().
void tt_text_add_waiting_column(TtTextTable *table, const TtSession *session);
void tt_text_add_waiting(TtTextTable *table, const TtSession *session, gint64 waiting);

void tt_text_add_count(TtTextTable *table, gint64 count);

// Prints the table, and how many of `rows` the limit left out.
void tt_text_print(const TtReport *report, TtTextTable *table, guint rows);
