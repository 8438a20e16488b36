// Finds the functions of a module's allocator, so that their entries can lead to the runtime.
//
// They are patched where they are defined, and not where they are called. So it makes no difference
// whether the allocator is the C library's, linked in or preloaded, nor how a call reaches it.
#pragma once

#include "collector/host/patch/code-map.h"

// Whether the module defines malloc, perhaps with a prefix such as jemalloc's. Without
// `looks_inside` only its exports count, which is far quicker.
gboolean tt_module_has_allocator(TtElf *elf, gboolean looks_inside);

// After tt_code_map_judge(): has the allocator's functions placed too, whether or not they are
// to be counted.
void tt_code_map_choose_allocators(TtCodeMap *map);

// After tt_code_map_place(). Returns the symbol of one that could not be patched, or NULL.
const char *tt_code_map_settle_allocators(TtCodeMap *map);
