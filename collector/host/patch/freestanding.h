// What a plan needs besides for the freestanding runtime, which stands in for no function and so
// learns everything from patches: of new threads, and of the modules that the loader brings.
#pragma once

#include "collector/host/patch/code-map.h"

// Whether a module that is not counted has to be swept all the same: it is a C library or a loader.
gboolean tt_freestanding_needs_sweep(TtElf *module);

gboolean tt_module_is_loader(TtElf *module);

// Leads to the runtime a loader's calls of the function that debuggers stop in. It comes last.
void tt_code_map_place_loader_calls(TtCodeMap *map);

// Why the module cannot be counted safely with the patches that were placed, untranslated; or NULL.
const char *tt_freestanding_find_fault(const TtCodeMap *map);
