// Sorts arrays of row ids, stably and fast enough for millions. Safe from any thread.
#pragma once

#include "data/model/session.h"

typedef double (*TtSortValue)(TtId id, gconstpointer data);
typedef const char *(*TtSortText)(TtId id, gconstpointer data);

// A new array of the ids from 0 up to `count`.
TtId *tt_sort_new_ids(guint count);

// NAN comes last in both directions.
void tt_sort_by_value(TtId *ids, guint count, TtSortValue value, gconstpointer data,
                      gboolean descending);

// By bytes, ignoring ASCII case, so the locale has no say. NULL comes last in both directions.
// The texts must stay in place during the sort.
void tt_sort_by_text(TtId *ids, guint count, TtSortText text, gconstpointer data,
                     gboolean descending);
