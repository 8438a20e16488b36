// Streams JSON to a file, so that a large profile never stands in memory as one tree.
//
// `key` is the member's name inside an object, and NULL elsewhere; it is written as it is.
#pragma once

#include <glib.h>
#include <stdio.h>

// Start with {.out = file}. Members of the two outer levels each get a line.
typedef struct {
    FILE *out;
    guint depth;
    gboolean has_member;
} TtJson;

// `bracket` is '{' or '[', and its counterpart.
void tt_json_open(TtJson *json, const char *key, char bracket);
void tt_json_close(TtJson *json, char bracket);

// NULL is null. Bytes that are not UTF-8 become U+FFFD.
void tt_json_string(TtJson *json, const char *key, const char *text);

// TT_UNKNOWN is null.
void tt_json_int(TtJson *json, const char *key, gint64 value);

// Whatever is not finite is null.
void tt_json_double(TtJson *json, const char *key, double value);

void tt_json_bool(TtJson *json, const char *key, gboolean value);
