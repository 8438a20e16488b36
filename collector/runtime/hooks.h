// The hooks that -finstrument-functions calls on each entry and exit.
#pragma once

#include "collector/runtime/system.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the compiler's names.
TT_EXPORT void __cyg_profile_func_enter(void *function, void *return_address);
TT_EXPORT void __cyg_profile_func_exit(void *function, void *return_address);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
