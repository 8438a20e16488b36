// What the builder's files share.
#pragma once

#include "data/model/builder.h"

// Adds all figures of `more` to the edge between its two functions.
TtId tt_builder_sum_edge(TtBuilder *builder, const TtEdge *more);

// Sums the nodes' tree times, and indexes their children.
void tt_builder_complete_nodes(TtSession *session);

// Each returns the table, and leaves an empty one to be filled again.
GArray *tt_builder_take_nodes(TtBuilder *builder);
GArray *tt_builder_take_edges(TtBuilder *builder);
GArray *tt_builder_take_sites(TtBuilder *builder);

// The work of tt_builder_derive_from_nodes().
void tt_builder_derive(TtBuilder *builder);

// The last step for a draft that has counts beside its sampled paths, once it is derived and its
// callers are indexed.
void tt_builder_reconcile(TtBuilder *builder);

// Returns whether it changed any paths, which must then be derived again.
gboolean tt_builder_restore_tail_calls(TtBuilder *builder);

// Lets `copy`, which has been given the same rows as `original`, find them.
void tt_builder_copy_lookups(TtBuilder *copy, TtBuilder *original);

// The tables whose rows are looked up outside builder.c.
typedef enum {
    TT_LOOKUP_INLINED_CALLS,
    TT_LOOKUP_LOCATIONS,
    TT_LOOKUP_FRAMES,
    TT_LOOKUP_LOCATION_COUNTS,
    TT_LOOKUP_SOURCE_FILES,
    TT_LOOKUP_HEAP_FRAMES,
    TT_LOOKUP_ALLOCATIONS,
    TT_LOOKUP_COUNT,
} TtLookup;

// The id of the row equal to `wanted`, which is appended to `table` if there is none.
TtId tt_builder_find_row(TtBuilder *builder, TtLookup lookup, GArray *table, guint32 hash,
                         GEqualFunc equal, gconstpointer wanted);

// Returns the table, and leaves an empty one to be filled again.
GArray *tt_builder_take_rows(TtBuilder *builder, TtLookup lookup, GArray **table);
