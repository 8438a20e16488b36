// Hashes for keys that come from a profile.
//
// Keys that collide in GLib's own hashes are easy to write, and a file of them would take quadratic
// time. These differ from one run to the next, so no output may follow the order of a table.
#pragma once

#include <glib.h>

// Spreads every bit of both over the result.
static inline guint64 tt_hash_mix(guint64 a, guint64 b) {
    guint64 value = (a * 0x9E3779B97F4A7C15U ^ b) * 0xD6E8FEB86659FD93U;
    value = (value ^ value >> 32) * 0xD6E8FEB86659FD93U;
    return value ^ value >> 32;
}

// In place of g_str_hash() and g_int64_hash().
guint tt_hash_text(gconstpointer text);
guint tt_hash_int64(gconstpointer number);

// In place of g_string_chunk_insert_const(). `known` is a set of texts, which stay in `strings`.
const char *tt_hash_intern(GHashTable *known, GStringChunk *strings, const char *text);
