// Words for functions and figures, as the views show them. All results are plain, valid UTF-8.
#pragma once

#include "data/model/session.h"

#include <gio/gio.h>

// The short name, on one line, unlike that of any other function of the session.
char *tt_describe_name(const TtSession *session, TtId function);

typedef enum {
    TT_FOUND_HIDDEN = 1,   // In what the short name leaves out.
    TT_FOUND_IN_ARGUMENTS, // In those that it shows.
    TT_FOUND_IN_NAME,
} TtFound;

// As tt_search_functions(), with a TtFound for each match.
guint8 *tt_describe_search(const TtSession *session, const char *text, GCancellable *cancellable);

// "main.c:12", without the line if that is 0.
char *tt_describe_place(const char *file, guint line);

// The function's place, or else its module's name; NULL if neither is known.
char *tt_describe_origin(const TtSession *session, TtId id);

// The short name, then on further lines the full one and its place, where they say more.
GString *tt_describe_heading(const TtSession *session, TtId id);

// Appends a line of the form "Calls: 12", and frees `value`.
void tt_describe_add(GString *text, const char *title, char *value);

// The heading, the function's figures and what to know of them.
char *tt_describe_function(const TtSession *session, TtId id);

// "1.20 ms (12.0%)".
char *tt_describe_time(const TtSession *session, gint64 time);

// Appends a line for the waiting beside a time, where tt_event_shows_waiting().
void tt_describe_add_waiting(GString *text, const TtSession *session, gint64 waiting);

// The sampling error of the function's share of func time, as "±1.2%"; NULL if it has none.
char *tt_describe_error(const TtSession *session, TtId id);

// "1,200 calls".
char *tt_describe_calls(double calls);

// The name with invisible places for a line to break, between its parts.
char *tt_describe_breakable(const char *name);
