#include "data/model/heap-tables.h"

#include "data/model/builder-private.h"
#include "data/util/hash.h"

static gboolean same_frame(gconstpointer row, gconstpointer wanted) {
    const TtHeapFrame *a = row, *b = wanted;
    return a->parent == b->parent && a->location == b->location;
}

TtId tt_builder_heap_frame(TtBuilder *builder, TtId parent, TtId location) {
    return tt_builder_find_row(
        builder, TT_LOOKUP_HEAP_FRAMES, tt_builder_session(builder)->heap_frames,
        (guint32)tt_hash_mix(parent, location), same_frame, &(TtHeapFrame){parent, location});
}

static gboolean same_allocation(gconstpointer row, gconstpointer wanted) {
    const TtAllocation *a = row, *b = wanted;
    return a->frame == b->frame && a->thread == b->thread && a->is_runtimes == b->is_runtimes &&
           tt_allocation_size_class(a) == tt_allocation_size_class(b);
}

static void add_blocks(TtBlocks *sum, TtBlocks more) {
    sum->blocks = tt_figure_add(sum->blocks, more.blocks);
    sum->bytes = tt_figure_add(sum->bytes, more.bytes);
}

void tt_allocation_add(TtAllocation *sum, const TtAllocation *more) {
    sum->smallest = sum->allocated.blocks ? MIN(sum->smallest, more->smallest) : more->smallest;
    sum->largest = MAX(sum->largest, more->largest);
    add_blocks(&sum->allocated, more->allocated);
    add_blocks(&sum->peak, more->peak);
    add_blocks(&sum->live, more->live);
    sum->temporary = tt_figure_add(sum->temporary, more->temporary);
}

TtId tt_builder_add_allocation(TtBuilder *builder, const TtAllocation *allocation) {
    GArray *rows = tt_builder_session(builder)->allocations;
    TtAllocation wanted = {allocation->frame, allocation->thread, allocation->is_runtimes,
                           .largest = allocation->largest};
    guint32 hash = (guint32)tt_hash_mix((guint64)wanted.frame << 32 | wanted.thread,
                                        tt_allocation_size_class(&wanted));
    TtId id =
        tt_builder_find_row(builder, TT_LOOKUP_ALLOCATIONS, rows, hash, same_allocation, &wanted);
    tt_allocation_add(&g_array_index(rows, TtAllocation, id), allocation);
    return id;
}

void tt_heap_copy(TtBuilder *builder, const TtSession *session, const TtId *locations,
                  const TtId *threads) {
    guint count = session->heap_frames->len;
    g_autofree TtId *frames = tt_ids_new_absent(count);
    for (TtId id = 0; id < count; id++) {
        const TtHeapFrame *frame = tt_heap_frame(session, id);
        frames[id] = tt_builder_heap_frame(builder, frames[MIN(frame->parent, count)],
                                           locations[frame->location]);
    }
    for (TtId id = 0; id < session->allocations->len; id++) {
        TtAllocation row = *tt_session_allocation(session, id);
        row.frame = frames[row.frame];
        row.thread = threads && row.thread != TT_NO_ID ? threads[row.thread] : row.thread;
        tt_builder_add_allocation(builder, &row);
    }
}

void tt_heap_copy_increments(TtSession *draft, const TtSession *session, const TtId *rows,
                             TtInterval range) {
    for (guint i = 0; i < session->heap_increments->len; i++) {
        TtHeapIncrement rise = g_array_index(session->heap_increments, TtHeapIncrement, i);
        rise.allocation = rows[rise.allocation];
        if (rise.allocation != TT_NO_ID && rise.time > range.from && rise.time <= range.to)
            g_array_append_val(draft->heap_increments, rise);
    }
}

void tt_heap_clear(TtSession *draft) {
    draft->info.heap = (TtHeapInfo){0};
    g_array_set_size(draft->heap_frames, 0);
    g_array_set_size(draft->allocations, 0);
    g_array_set_size(draft->heap_increments, 0);
    g_array_set_size(draft->heap_points, 0);
}

static gboolean is_part(TtBlocks part, TtBlocks whole) {
    return part.blocks >= 0 && part.blocks <= whole.blocks && part.bytes >= 0 &&
           part.bytes <= whole.bytes;
}

gboolean tt_heap_is_valid(const TtSession *session) {
    gboolean valid = session->info.heap.peak >= 0 && session->info.heap.peak_time >= 0;
    for (TtId id = 0; id < session->heap_frames->len; id++)
        valid &= (TtId)(tt_heap_frame(session, id)->parent + 1) <= id;
    for (TtId id = 0; id < session->allocations->len; id++) {
        const TtAllocation *row = tt_session_allocation(session, id);
        valid &= row->smallest >= 0 && row->smallest <= row->largest &&
                 is_part(row->peak, row->allocated) && is_part(row->live, row->allocated) &&
                 is_part((TtBlocks){row->temporary, 0}, row->allocated);
    }
    for (guint i = 0; i < session->heap_increments->len; i++) {
        const TtHeapIncrement *rise = &g_array_index(session->heap_increments, TtHeapIncrement, i);
        valid &= (rise->allocated.blocks | rise->allocated.bytes | rise->temporary) >= 0;
    }
    for (gint64 i = 0, time = 0; i < session->heap_points->len; i++) {
        const TtHeapPoint *point = &g_array_index(session->heap_points, TtHeapPoint, i);
        valid &= point->time >= time && point->bytes >= 0;
        time = point->time;
    }
    return valid;
}
