// What a session knows about the lines of one source file.
#pragma once

#include "data/session.h"

typedef struct {
    guint line;
    TtId function;      // The heaviest that is defined here, or TT_NO_ID.
    guint first, count; // A run of `sites`.
    gint64 calls, time; // Of the sites, or with none of the function.
} TtSourceLine;

typedef struct {
    TtSession *session;
    GArray *lines; // TtSourceLine, in order; only those that have figures.
    GArray *sites; // TtId in the session's sites, by line.
} TtSourceLines;

// For a worker thread.
TtSourceLines *tt_source_lines_new(const TtSession *session, const char *file);
void tt_source_lines_free(TtSourceLines *lines);

// NULL for a line without figures.
const TtSourceLine *tt_source_lines_find(const TtSourceLines *lines, guint line);

// Plain text on several lines.
char *tt_source_lines_describe(const TtSourceLines *lines, const TtSourceLine *line);
