// Has a symbol that might hang or crash libiberty demangled in another process.
//
// That process, isolated-main.c, starts on first need and ends with this one. A request is a digit
// for the TtMangling, the symbol and a NUL. The reply is the name, or nothing, and a NUL.
#pragma once

#include "data/demangle/libiberty.h"

// As tt_libiberty_demangle(), and also NULL if it takes too much time, memory or stack. Safe from
// any thread.
char *tt_isolated_demangle(const char *symbol, TtMangling mangling);
