// Tells the user's code from that of the system, the language's library and fetched packages.
#pragma once

#include "data/model/session.h"

// By a function's source file, which may be NULL, and its demangled name.
gboolean tt_system_code_has_source(const char *file, const char *name);

// A byte for each function, which is set unless it is the user's. Free it with g_free().
guint8 *tt_system_code_mask(const TtSession *session);
