#include "data/analysis/findings/heap-uses.h"

#include "data/analysis/filter/system-code.h"
#include "data/model/heap-tables.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

// For each frame, the innermost at or above it that is the program's own; or TT_NO_ID.
static TtId *find_own_frames(const TtSession *session) {
    g_autofree guint8 *is_system = tt_system_code_mask(session);
    guint count = session->heap_frames->len;
    TtId *frames = tt_ids_new_absent(count);
    for (TtId id = 0; id < count; id++)
        frames[id] = !is_system[tt_heap_frame_location(session, id)->function]
                         ? id
                         : frames[MIN(tt_heap_frame(session, id)->parent, count)];
    return frames;
}

static TtHeapUse begin_use(const TtSession *session, TtId frame, TtId own_frame) {
    TtHeapUse use = {frame, .own_frame = own_frame == TT_NO_ID ? frame : own_frame};
    const TtLocation *location = tt_heap_frame_location(session, use.own_frame);
    use.function = location->function;
    use.file = location->file;
    use.line = location->line;
    for (TtId id = location->inlined;
         id != TT_NO_ID && use.file && tt_system_code_has_source(use.file, "");) {
        const TtInlinedCall *call = tt_session_inlined_call(session, id);
        use.file = call->call_file;
        use.line = call->call_line;
        id = call->outer;
    }
    return use;
}

static void add(TtHeapUse *use, TtAllocation row) {
    if (row.is_runtimes) {
        use->kept.blocks = tt_figure_add(use->kept.blocks, row.live.blocks);
        use->kept.bytes = tt_figure_add(use->kept.bytes, row.live.bytes);
        row.live = (TtBlocks){0};
    }
    tt_allocation_add(&use->sum, &row);
}

TtHeapUse tt_heap_uses_total(const TtSession *session) {
    session = tt_session_origin(session);
    TtHeapUse total = {0};
    for (TtId id = 0; id < session->allocations->len; id++)
        add(&total, *tt_session_allocation(session, id));
    return total;
}

// An allocation, and what it is summed by.
typedef struct {
    guint64 key;
    guint size_class;
    TtId id;
} Entry;

static int compare_entries(gconstpointer left, gconstpointer right) {
    const Entry *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (int)a->size_class - (int)b->size_class;
}

static int largest_first(gconstpointer left, gconstpointer right, gpointer event) {
    const TtHeapUse *a = left, *b = right;
    gint64 first = ((const TtEventInfo *)event)->heap_figure(&a->sum);
    gint64 second = ((const TtEventInfo *)event)->heap_figure(&b->sum);
    if (first == second)
        return (a->sum.allocated.bytes < b->sum.allocated.bytes) -
               (a->sum.allocated.bytes > b->sum.allocated.bytes);
    return first < second ? 1 : -1;
}

static GArray *sort_entries(const TtSession *session, TtHeapGrouping grouping, const TtId *own) {
    GArray *entries = g_array_sized_new(FALSE, FALSE, sizeof(Entry), session->allocations->len + 1);
    for (TtId id = 0; id < session->allocations->len; id++) {
        const TtAllocation *row = tt_session_allocation(session, id);
        Entry entry = {row->frame, tt_allocation_size_class(row), id};
        if (grouping == TT_HEAP_BY_LINE) {
            TtHeapUse use = begin_use(session, row->frame, own[row->frame]);
            entry.key = (guint64)use.function << 32 | use.line;
        }
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, compare_entries);
    return entries;
}

GArray *tt_heap_uses_list(const TtSession *session, TtHeapGrouping grouping, TtEventId event) {
    g_return_val_if_fail(event >= TT_TIME_EVENTS, NULL);
    session = tt_session_origin(session);
    g_autofree TtId *own = find_own_frames(session);
    g_autoptr(GArray) entries = sort_entries(session, grouping, own);
    GArray *uses = g_array_new(FALSE, FALSE, sizeof(TtHeapUse));
    const Entry *first = (const Entry *)entries->data, *end = first + entries->len;
    for (const Entry *entry = first; entry < end; first = entry) {
        TtId frame = tt_session_allocation(session, first->id)->frame;
        TtHeapUse use = begin_use(session, frame, own[frame]);
        TtAllocation of_class = {0};
        for (gint64 heaviest = 0; entry < end && entry->key == first->key; entry++) {
            const TtAllocation *row = tt_session_allocation(session, entry->id);
            add(&use, *row);
            if (entry > first && entry->size_class != entry[-1].size_class)
                of_class = (TtAllocation){0};
            tt_allocation_add(&of_class, row);
            if (of_class.allocated.blocks > use.most.allocated.blocks)
                use.most = of_class;
            if (row->allocated.blocks > heaviest) {
                heaviest = row->allocated.blocks;
                use.frame = row->frame;
                use.own_frame = own[row->frame] == TT_NO_ID ? row->frame : own[row->frame];
            }
        }
        g_array_append_val(uses, use);
    }
    g_array_sort_with_data(uses, largest_first, (gpointer)tt_event_info(event));
    return uses;
}

static char *range_text(const TtAllocation *sizes) {
    g_autofree char *smallest = tt_units_bytes((double)sizes->smallest);
    g_autofree char *largest = tt_units_bytes((double)sizes->largest);
    return g_str_equal(smallest, largest) ? g_steal_pointer(&smallest)
                                          : g_strdup_printf(_("%s to %s"), smallest, largest);
}

char *tt_heap_use_sizes(const TtHeapUse *use, gboolean with_usual) {
    gint64 most = use->most.allocated.blocks, all = use->sum.allocated.blocks;
    g_autofree char *whole = range_text(&use->sum), *usual = range_text(&use->most);
    // Translators: sizes, as in "8 B to 4.10 kB, mostly 24 B".
    return with_usual && most < all && most > all / 2
               ? g_strdup_printf(_("%s, mostly %s"), whole, usual)
               : g_steal_pointer(&whole);
}
