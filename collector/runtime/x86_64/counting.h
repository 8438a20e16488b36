// Where the stubs of protocol/stubs.h enter the runtime. See counting.S for the stack.
#pragma once

#include "collector/runtime/x86_64/patched.h"

#pragma GCC visibility push(hidden)

void tt_count_by_caller(void);
void tt_count_by_site(void);
void tt_count_by_target(void);

// Where counting.S gives up. They return where a timed call resumes, or 0 if it is only counted.
uintptr_t tt_counting_by_caller(TtPatchEntry *entry);
uintptr_t tt_counting_by_site(TtPatchEntry *entry);
uintptr_t tt_counting_by_target(TtPatchEntry *entry);

#pragma GCC visibility pop
