// Finds the code of an allocator that is linked into a program, whether or not it has names.
#pragma once

#include "data/symbols/elf.h"

// The set of each TtElfFunction that malloc and its like reach by direct calls and jumps. It is
// empty unless the module exports malloc.
GHashTable *tt_allocator_find_functions(TtElf *elf);
