// A read-only source file with the figures of its lines in the margin.
//
// Signals: "loaded" (error text, or NULL); "line-selected" when the user moves the cursor to
// another line; "line-activated" for Enter and a double click.
#pragma once

#include "ui/views/source/source-lines.h"

#include <gtksourceview/gtksource.h>

#define TT_TYPE_SOURCE_TEXT (tt_source_text_get_type())
G_DECLARE_FINAL_TYPE(TtSourceText, tt_source_text, TT, SOURCE_TEXT, GtkSourceView)

// Reads the file a piece at a time, unless it is there already and has not changed.
void tt_source_text_load(TtSourceText *self, const char *path, gint64 modified);

// Shows this in place of a file, unless it is there already.
void tt_source_text_set_text(TtSourceText *self, const char *text);

// NULL before the first load.
GFile *tt_source_text_get_file(TtSourceText *self);

// Takes `lines`.
void tt_source_text_set_lines(TtSourceText *self, TtSourceLines *lines);

// NULL until they are set.
const TtSourceLines *tt_source_text_get_lines(TtSourceText *self);

// Takes `marks`, the numbers (guint) of lines to set off, in order.
void tt_source_text_set_marks(TtSourceText *self, GArray *marks);

// Goes `step` lines down the order of heat, as if the user had moved there.
void tt_source_text_step(TtSourceText *self, int step);

// Puts the cursor on a line, counted from 1, as soon as the file is there.
void tt_source_text_go_to(TtSourceText *self, guint line);

// The cursor's.
guint tt_source_text_get_line(TtSourceText *self);
