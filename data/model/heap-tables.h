// Builds, copies and checks the tables that hold a session's allocations.
#pragma once

#include "data/model/locations.h"

TtId tt_builder_heap_frame(TtBuilder *builder, TtId parent, TtId location);

// Adds to the row with the same frame, thread, owner and size class.
TtId tt_builder_add_allocation(TtBuilder *builder, const TtAllocation *allocation);

// Adds the figures, and widens the sizes.
void tt_allocation_add(TtAllocation *sum, const TtAllocation *more);

// Adds all of the session's allocations, given the new ids of its locations and its threads.
// `threads` is NULL if those are the same.
void tt_heap_copy(TtBuilder *builder, const TtSession *session, const TtId *locations,
                  const TtId *threads);

// Appends the increments that end within `range`. `rows` has the draft's id of each allocation, or
// TT_NO_ID.
void tt_heap_copy_increments(TtSession *draft, const TtSession *session, const TtId *rows,
                             TtInterval range);

// Takes the heap out of a session that cannot have it after all.
void tt_heap_clear(TtSession *draft);

// For a session that was read from a file, and whose ids are in range.
gboolean tt_heap_is_valid(const TtSession *session);

static inline const TtHeapFrame *tt_heap_frame(const TtSession *session, TtId id) {
    return &g_array_index(session->heap_frames, TtHeapFrame, id);
}

static inline const TtLocation *tt_heap_frame_location(const TtSession *session, TtId frame) {
    return tt_session_location(session, tt_heap_frame(session, frame)->location);
}

static inline const TtAllocation *tt_session_allocation(const TtSession *session, TtId id) {
    return &g_array_index(session->allocations, TtAllocation, id);
}
