// Parts of a demangled name, for display and for grouping.
#pragma once

#include <glib.h>

// It stands between the names of functions that the linker folded into one.
#define TT_FOLDED_NAMES " | "

// The qualified name without return type, parameters and template arguments:
// "int ns::Map<K, V>::find(K const&) const" gives "ns::Map<…>::find". A clone keeps its suffix.
// Never empty unless `name` is.
char *tt_short_name(const char *name);

typedef enum {
    TT_OMITTED_ARGUMENTS,  // "<K, V>", or "!(K, V)" in D.
    TT_OMITTED_PARAMETERS, // "(K const&) const"
    TT_OMITTED_TRAIT,      // "as Debug>", of Rust's "<Type as Debug>::fmt".
} TtNameOmissionKind;

typedef struct {
    TtNameOmissionKind kind;
    gsize offset;     // Where it belongs in the bare name.
    const char *text; // Within the whole name.
    gsize length;
} TtNameOmission;

// The short name without its marks: "ns::Map::find". `omissions`, an empty array of TtNameOmission
// or NULL, gets what was left out, in order, but for the return type.
char *tt_bare_name(const char *name, GArray *omissions);

// What encloses the function, without template arguments: "ns::Map" for the name above,
// "std.stdio.File" in D, "net/http.(*Server)" in Go. NULL if nothing does.
char *tt_name_namespace(const char *name);
