// Small sessions for the unit tests, written down or made at random.
#pragma once

#include "data/builder.h"

// A builder filled from words like "main;work:3:40": a call path, its calls and its func time. A
// function may be written "symbol@module" or, if it is static, "symbol@module@file".
TtBuilder *builder_of(const char *unit, const char *paths);
TtSession *session_of(const char *unit, const char *paths);

// A recording with something in every table, drawn from a small stock of names.
TtSession *random_session(GRand *random);

// The sum of the sessions, which end with NULL.
TtSession *sum_of(const TtSession *first, ...) G_GNUC_NULL_TERMINATED;

// The first function with this symbol.
TtId id_of(const TtSession *session, const char *symbol);

// Takes `text`, and checks it.
#define assert_text(text, expected)                                                                \
    G_STMT_START {                                                                                 \
        g_autofree char *actual = (text);                                                          \
        g_assert_cmpstr(actual, ==, (expected));                                                   \
    }                                                                                              \
    G_STMT_END
