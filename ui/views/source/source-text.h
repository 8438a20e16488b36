// A read-only source file with the figures of its lines in the margin.
//
// Signal: "loaded" (error text, or NULL).
#pragma once

#include "ui/views/source/source-lines.h"

#include <gtksourceview/gtksource.h>

#define TT_TYPE_SOURCE_TEXT (tt_source_text_get_type())
G_DECLARE_FINAL_TYPE(TtSourceText, tt_source_text, TT, SOURCE_TEXT, GtkSourceView)

// Reads the file a piece at a time, unless it is there already and has not changed.
void tt_source_text_load(TtSourceText *self, const char *path, gint64 modified);

// NULL before the first load.
GFile *tt_source_text_get_file(TtSourceText *self);

// Takes `lines`.
void tt_source_text_set_lines(TtSourceText *self, TtSourceLines *lines);

// Puts the cursor on a line, counted from 1, as soon as the file is there.
void tt_source_text_go_to(TtSourceText *self, guint line);

// The cursor's.
guint tt_source_text_get_line(TtSourceText *self);
