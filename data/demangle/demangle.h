// Turns linker symbols into names that people read.
#pragma once

#include <glib.h>

// The readable form of a C++, D or Rust symbol as valid UTF-8, or NULL when the symbol is valid
// UTF-8 and already its own best name. Safe on any bytes and from any thread.
char *tt_demangle(const char *symbol);

// Whether it has the form of one of Rust's manglings. It is not decoded.
gboolean tt_symbol_is_rusts(const char *symbol);
