// The numbered names of a callgrind file: "fn=(7) main" defines one, and "fn=(7)" uses it.
#pragma once

#include "data/formats/io/input.h"

typedef struct {
    const char *object, *file;
} TtCallgrindPlace;

// Counted by reference with g_rc_box_acquire(), since a number can be defined again.
typedef struct {
    guint64 number;
    const char *path; // The session's copy of the text, once it has served as a path.
    // The function that it last turned out to be, or TT_NO_ID.
    TtId function;
    TtCallgrindPlace place;
    gboolean inner; // A level of recursion below the first.
    char text[];
} TtCallgrindName;

// Writers count their names up from 1, which suits an array. The format allows any number.
typedef struct {
    GPtrArray *low;
    GHashTable *high;
    guint64 count;
    TtCallgrindName *plain; // The last name that had no number.
} TtCallgrindNames;

TtCallgrindNames tt_callgrind_names_new(void);
void tt_callgrind_names_clear(TtCallgrindNames *names);

// Takes "(7) name", "(7)" or "name". The result is borrowed; NULL if the number is not defined.
TtCallgrindName *tt_callgrind_names_take(TtCallgrindNames *names, TtInput *input, TtText text);

// Whether all of `word` is a decimal number of 63 bits, or a hexadecimal one behind "0x".
gboolean tt_callgrind_number(TtText word, guint64 *value);
