// Sessions for the tests, written as text or generated, and the checks that all must pass.
#pragma once

#include "data/model/builder.h"

// From call paths, separated by commas: "main;work CALLS FUNC [THREAD]". A path's parent comes
// first. Functions are as for sample_function(). There are threads 101 "first" and 102 "second" of
// process 11 "/bin/one -x", and 103 "third" of process 12 "two"; THREAD is their index.
TtBuilder *sample_draft(const char *paths);
TtSession *sample_finish(TtBuilder *builder);
TtSession *sample_paths(const char *paths);

// The same without threads. The draft's functions have their figures, for tt_builder_finish().
TtBuilder *sample_bare_draft(const char *unit, const char *paths);
TtSession *sample_bare(const char *unit, const char *paths);

// As a recording with sampled times and exact counts, in the threads of sample_draft(). Stacks are
// "main;work RUNNING WAITING [THREAD]", and counts "main>work CALLS [THREAD]" or, from code that
// is not counted, ">work CALLS [THREAD]". Each sample weighs `period`.
TtBuilder *sample_recording_draft(const char *stacks, const char *counts, double period);
TtSession *sample_recording(const char *stacks, const char *counts, double period);

// From "symbol", "symbol@module" or, if it is static, "symbol@module@file".
TtId sample_function(TtBuilder *builder, const char *text);

// With only counts: "name CALLS TREE FUNC" and "caller>callee CALLS", separated by commas.
TtSession *sample_counts(const char *rows);

// Random call paths in three threads and three modules, with recursion and links.
TtSession *sample_random(guint32 seed);

// What a trace.log would keep of `session`, with the same function ids.
TtSession *sample_without_paths(const TtSession *session);

// f0 calls f1, and so on; each once, with a func time of 1.
TtSession *sample_chain(guint length);

TtId sample_id(const TtSession *session, const char *symbol);

// "name CALLS TREE FUNC" for each function, and "caller>callee CALLS" for each edge, by name.
// An unknown figure is "?".
void assert_functions(const TtSession *session, const char *expected);
void assert_edges(const TtSession *session, const char *expected);

// The names of the functions in `ids`, in order and separated by spaces.
void assert_names(const TtSession *session, const GArray *ids, const char *expected);

// Takes `text`, and checks it.
#define assert_text(text, expected)                                                                \
    G_STMT_START {                                                                                 \
        g_autofree char *actual = (text);                                                          \
        g_assert_cmpstr(actual, ==, (expected));                                                   \
    }                                                                                              \
    G_STMT_END

gboolean sample_warns(const TtSession *session, const char *text);

// Functions, edges, nodes and links tell the same story.
void assert_consistent(const TtSession *session);
