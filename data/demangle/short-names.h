// Parts of a demangled name, for display and for grouping.
#pragma once

#include <glib.h>

// The qualified name without return type, parameters and template arguments:
// "int ns::Map<K, V>::find(K const&) const" gives "ns::Map<…>::find". A clone keeps its suffix.
// Never empty unless `name` is.
char *tt_short_name(const char *name);

// What encloses the function, without template arguments: "ns::Map" for the name above,
// "std.stdio.File" in D, "net/http.(*Server)" in Go. NULL if nothing does.
char *tt_name_namespace(const char *name);
