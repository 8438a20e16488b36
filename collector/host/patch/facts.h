// What a search of a module's whole file finds out, which the cache remembers.
#pragma once

#include "data/symbols/elf.h"

typedef struct {
    guint64 code_size;
    gboolean has_obstacle; // tt_patch_obstacle() names it.
    gboolean uses_gs;
    gboolean checks_leaks;
    gboolean reads_maps; // It may look for a module's file in /proc/self/maps.
} TtFileFacts;

// Smaller files take less time to plan than is worth saving.
enum { TT_SMALLEST_CACHED_FILE = 128 << 10 };

TtFileFacts tt_file_facts(TtElf *module);
