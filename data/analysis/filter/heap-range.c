#include "data/analysis/filter/heap-range.h"

#include "data/model/heap-tables.h"

static gboolean is_inside(const TtHeapIncrement *increment, TtInterval range) {
    return increment->time > range.from && increment->time <= range.to;
}

// The sizes stay those of the whole run.
static TtAllocation *sum_increments(const TtSession *session, TtInterval range) {
    TtAllocation *parts = g_new0(TtAllocation, (gsize)session->allocations->len + 1);
    for (guint i = 0; i < session->heap_increments->len; i++) {
        const TtHeapIncrement *rise = &g_array_index(session->heap_increments, TtHeapIncrement, i);
        TtAllocation more = *tt_session_allocation(session, rise->allocation);
        more.allocated = rise->allocated;
        more.temporary = rise->temporary;
        more.peak = more.live = (TtBlocks){0};
        if (is_inside(rise, range))
            tt_allocation_add(&parts[rise->allocation], &more);
    }
    return parts;
}

void tt_heap_range_cut(TtBuilder *builder, const TtSession *session, TtInterval range,
                       const TtId *functions, TtKeepFunction *keep, gpointer data) {
    if (!session->info.heap.is_recorded)
        return;
    TtSession *draft = tt_builder_session(builder);
    draft->info.heap = (TtHeapInfo){.is_recorded = TRUE, .is_range = TRUE};
    g_autofree TtAllocation *parts = sum_increments(session, range);
    guint count = session->heap_frames->len;
    g_autofree guint8 *used = g_new0(guint8, (gsize)count + 1);
    for (TtId id = 0; id < session->allocations->len; id++)
        for (TtId at = parts[id].allocated.blocks ? tt_session_allocation(session, id)->frame
                                                  : TT_NO_ID;
             at != TT_NO_ID && !used[at]; at = tt_heap_frame(session, at)->parent) {
            used[at] = TRUE;
            guint known = draft->functions->len;
            if (keep(data, tt_heap_frame_location(session, at)->function) >= known)
                tt_builder_edit_function(builder, known)->calls = TT_UNKNOWN;
        }
    g_autofree TtId *locations = tt_copy_locations(builder, session, functions, NULL);
    g_autofree TtId *frames = tt_ids_new_absent(count);
    for (TtId id = 0; id < count; id++) {
        const TtHeapFrame *frame = tt_heap_frame(session, id);
        if (used[id])
            frames[id] = tt_builder_heap_frame(builder, frames[MIN(frame->parent, count)],
                                               locations[frame->location]);
    }
    g_autofree TtId *rows = tt_ids_new_absent(session->allocations->len);
    for (TtId id = 0; id < session->allocations->len; id++) {
        const TtAllocation *whole = tt_session_allocation(session, id);
        TtAllocation *part = &parts[id];
        if (part->allocated.blocks == 0)
            continue;
        part->frame = frames[whole->frame];
        part->thread = whole->thread;
        part->is_runtimes = whole->is_runtimes;
        // A block counts as temporary when it is freed, which may be just after the range began.
        part->temporary = MIN(part->temporary, part->allocated.blocks);
        rows[id] = tt_builder_add_allocation(builder, part);
    }
    tt_heap_copy_increments(draft, session, rows, range);
}
