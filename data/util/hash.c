#include "data/util/hash.h"

#include <string.h>

// The loader puts the program at a random address, so a file cannot be made of names that collide.
#define SEED ((guintptr)tt_hash_text)

guint tt_hash_text(gconstpointer text) {
    const char *next = text;
    guint64 hash = SEED, word;
    gsize left = strlen(next);
    for (; left >= sizeof word; left -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = tt_hash_mix(hash, word);
    }
    for (word = 0; left > 0; left--)
        word = word << 8 | (guchar)*next++;
    return (guint)tt_hash_mix(hash, word);
}

guint tt_hash_int64(gconstpointer number) {
    return (guint)tt_hash_mix(SEED, *(const guint64 *)number);
}

const char *tt_hash_intern(GHashTable *known, GStringChunk *strings, const char *text) {
    char *kept = g_hash_table_lookup(known, text);
    if (!kept) {
        kept = g_string_chunk_insert(strings, text);
        g_hash_table_add(known, kept);
    }
    return kept;
}
