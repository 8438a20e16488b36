// What a session knows about the lines of one source file, or of a listing of machine code.
//
// The instances of a template share its lines. If one of them is selected, those lines have its
// figures alone; otherwise they have the sum.
#pragma once

#include "data/model/session.h"

typedef struct {
    guint line;
    guint first, count;                   // A run of `sites`.
    guint first_function, function_count; // A run of `functions`: those that are defined here.
    gint64 calls, time; // Of the functions, or with none of the line and the calls made there.
    gint64 func, tree; // Of the line by itself and with what it calls; 0 if none was located there.
} TtSourceLine;

typedef struct {
    TtSession *session;
    GArray *lines;     // TtSourceLine, in order; only those that have figures.
    GArray *sites;     // TtId in the session's sites, by line.
    GArray *functions; // TtId, by line.
    GArray *hot;       // The numbers (guint) of the selected function's lines, the hottest first.
} TtSourceLines;

// For a worker thread.
TtSourceLines *tt_source_lines_new(const TtSession *session, const char *file, TtId selected);

// With no lines yet. Append them in order, and then rank them.
TtSourceLines *tt_source_lines_new_empty(const TtSession *session);
void tt_source_lines_rank(TtSourceLines *lines);

void tt_source_lines_free(TtSourceLines *lines);

// NULL for a line without figures.
const TtSourceLine *tt_source_lines_find(const TtSourceLines *lines, guint line);

// The hot line that is `step` places cooler than `line`, going round; 0 if there is none.
guint tt_source_lines_step(const TtSourceLines *lines, guint line, int step);

// Plain text on several lines.
char *tt_source_lines_describe(const TtSourceLines *lines, const TtSourceLine *line);

// Where most of a line's time goes: into a function, or into an inlined body that has no row.
typedef struct {
    TtId function;
    const TtInlinedCall *body;
} TtSourceTarget;

// FALSE if the line, which is of `file`, calls nothing.
gboolean tt_source_lines_follow(const TtSourceLines *lines, const char *file, guint line,
                                TtSourceTarget *target);
