// Keeps what planning has worked out, in the user's cache folder, from one recording to the next.
//
// An entry is one file, which is named after its key, appears whole or not at all, and is never
// changed. So recordings share the folder without locks. The least recently used entries go once
// the folder holds 2 GB.
#pragma once

#include <glib.h>
#include <sys/uio.h>

typedef struct {
    int descriptor;
    const guint8 *bytes; // They begin at TT_PLAN_FILE_OFFSET in the file.
    gsize size;
} TtCacheEntry;

// NULL unless there is an undamaged entry that this very build of Ticktree stored under `key`.
TtCacheEntry *tt_cache_load(const char *key);

// Makes an entry of the parts. Where the folder cannot be used, it lasts only until it is freed.
// NULL if there is no room for it.
TtCacheEntry *tt_cache_store(const char *key, const struct iovec *parts, guint count);

// Makes one in memory, which lasts only until it is freed; or NULL.
TtCacheEntry *tt_cache_entry_new(const void *bytes, gsize size);

// Sets `descriptor` to -1. The bytes stay.
void tt_cache_entry_close(TtCacheEntry *entry);

void tt_cache_entry_free(TtCacheEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtCacheEntry, tt_cache_entry_free)
