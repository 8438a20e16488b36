#include "collector/runtime/base/link-maps.h"

#include <stddef.h>

// If the program mentions _r_debug, the symbol names a copy that the loader does not keep up.
const struct r_debug *tt_link_namespace_first(void) {
    for (const ElfW(Dyn) *entry = _r_debug.r_map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr)
            return (const struct r_debug *)entry->d_un.d_ptr;
    return &_r_debug;
}

// The link is r_debug_extended's, which <link.h> has only since glibc 2.35.
const struct r_debug *tt_link_namespace_next(const struct r_debug *space) {
    return space->r_version >= 2 ? *(const struct r_debug *const *)(space + 1) : NULL;
}

const struct link_map *tt_link_map_at(uintptr_t bias) {
    TT_EACH_LINK_NAMESPACE (space)
        for (const struct link_map *map = space->r_map; map; map = map->l_next)
            if (map->l_addr == bias)
                return map;
    return NULL;
}

bool tt_link_maps_are_settled(void) {
    TT_EACH_LINK_NAMESPACE (space)
        if (space->r_state != RT_CONSISTENT)
            return false;
    return true;
}
