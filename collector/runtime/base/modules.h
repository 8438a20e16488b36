// Knows which module lies at which address, and tells the host of each.
#pragma once

#include "collector/runtime/base/state.h"

// Forgets what it knew, and introduces all modules.
void tt_modules_start(void);

// Catches up with the loader. It uses the C library, so never from a patched function's entry.
void tt_modules_update(void);

// Whether exceptions go through libunwind.so.8, which is not LLVM's library of that name.
bool tt_modules_throw_through_libunwind(void);

bool tt_modules_hold(uintptr_t address);
TtPlace tt_modules_place(uintptr_t address);

// The same, but `may_update` lets it look for a module that it has not heard of.
TtPlace tt_modules_function_place(uintptr_t address, bool may_update);
