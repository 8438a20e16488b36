// A text file of addresses and names: the output of nm, a perf map, or plain "ADDRESS NAME" lines.
#pragma once

#include <glib.h>

typedef struct TtSymbolList TtSymbolList;

typedef enum {
    TT_LIST_IN_FILE = 1 << 0,   // Its addresses may be those of the program's file, as with nm.
    TT_LIST_IN_MEMORY = 1 << 1, // They may be those of the running process, as in a perf map.
} TtListKind;

// Fails on a file that is no such list. An empty one is a perf map that has yet to be written.
TtSymbolList *tt_symbol_list_open(const char *path, GError **error);
void tt_symbol_list_free(TtSymbolList *list);

// Reads the lines that were appended since, as a just-in-time compiler does. Cheap to call often.
void tt_symbol_list_refresh(TtSymbolList *list);

TtListKind tt_symbol_list_kind(const TtSymbolList *list);

// The name of the code at `address`, which belongs to the list, or NULL. Later lines win. A symbol
// without a size counts only if it starts at `floor` or above.
const char *tt_symbol_list_find(const TtSymbolList *list, guint64 address, guint64 floor);

// The address of "_start", by which to recognise the list's program; 0 if it is not listed.
guint64 tt_symbol_list_entry(const TtSymbolList *list);
