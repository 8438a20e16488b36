// What a session knows about the lines of one source file.
//
// The instances of a template share its lines. If one of them is selected, those lines have its
// figures alone; otherwise they have the sum.
#pragma once

#include "data/model/session.h"

typedef struct {
    guint line;
    guint first, count;                   // A run of `sites`.
    guint first_function, function_count; // A run of `functions`: those that are defined here.
    gint64 calls, time;                   // Of the functions, or with none of the sites.
} TtSourceLine;

typedef struct {
    TtSession *session;
    GArray *lines;     // TtSourceLine, in order; only those that have figures.
    GArray *sites;     // TtId in the session's sites, by line.
    GArray *functions; // TtId, by line.
} TtSourceLines;

// For a worker thread.
TtSourceLines *tt_source_lines_new(const TtSession *session, const char *file, TtId selected);
void tt_source_lines_free(TtSourceLines *lines);

// NULL for a line without figures.
const TtSourceLine *tt_source_lines_find(const TtSourceLines *lines, guint line);

// Plain text on several lines.
char *tt_source_lines_describe(const TtSourceLines *lines, const TtSourceLine *line);
