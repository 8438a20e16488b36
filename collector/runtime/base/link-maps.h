// Walks the dynamic loader's lists of modules: one for the program, and one for each dlmopen().
//
// The caller keeps the lists from changing, by a lock of the loader's or by stopping the threads.
#pragma once

#include <link.h>
#include <stdbool.h>

// The program's own namespace comes first.
const struct r_debug *tt_link_namespace_first(void);
const struct r_debug *tt_link_namespace_next(const struct r_debug *space);

#define TT_EACH_LINK_NAMESPACE(space)                                                              \
    for (const struct r_debug *(space) = tt_link_namespace_first(); (space);                       \
         (space) = tt_link_namespace_next(space))

// The module with that load bias, in any namespace, or NULL.
const struct link_map *tt_link_map_at(uintptr_t bias);

// Whether the loader is neither adding nor removing modules.
bool tt_link_maps_are_settled(void);
