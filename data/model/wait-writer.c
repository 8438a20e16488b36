#include "data/model/wait-writer.h"

#include "data/util/hash.h"

#include <math.h>

// Summing first tries slots of this part of the run.
enum { FINEST_SLOTS = 16384 };

// Later moments are refused, so that sums of a few cannot overflow.
#define LAST_MOMENT ((gint64)1 << 60)

struct TtWaitWriter {
    TtBuilder *builder;
    TtSession *draft;
    GHashTable *frames, *sites; // From a copy of a row to its id.
    guint most_spans;
};

static guint hash_frame(gconstpointer key) {
    const TtWaitFrame *frame = key;
    return (guint)tt_hash_mix(tt_hash_mix((guint64)frame->parent << 32 | frame->function,
                                          (guintptr)frame->name + frame->line),
                              (guintptr)frame->file);
}

static gboolean same_frame(gconstpointer left, gconstpointer right) {
    const TtWaitFrame *a = left, *b = right;
    return a->parent == b->parent && a->function == b->function && a->name == b->name &&
           a->file == b->file && a->line == b->line;
}

static guint hash_site(gconstpointer key) {
    const TtWaitSite *site = key;
    return (guint)tt_hash_mix(tt_hash_mix((guint64)site->thread << 32 | site->frame,
                                          (guint64)site->waiter << 32 | site->flags),
                              (guintptr)site->target + site->kind);
}

static gboolean same_site(gconstpointer left, gconstpointer right) {
    const TtWaitSite *a = left, *b = right;
    return a->thread == b->thread && a->frame == b->frame && a->kind == b->kind &&
           a->flags == b->flags && a->target == b->target && a->waiter == b->waiter;
}

static void index_row(GHashTable *index, GArray *table, TtId id) {
    gsize size = g_array_get_element_size(table);
    g_hash_table_insert(index, g_memdup2(table->data + id * size, size), GUINT_TO_POINTER(id));
}

TtWaitWriter *tt_wait_writer_new(TtBuilder *builder) {
    TtWaitWriter *writer = g_new(TtWaitWriter, 1);
    TtSession *draft = tt_builder_session(builder);
    *writer =
        (TtWaitWriter){builder, draft, g_hash_table_new_full(hash_frame, same_frame, g_free, NULL),
                       g_hash_table_new_full(hash_site, same_site, g_free, NULL),
                       MAX(TT_WAIT_SPANS, draft->wait_spans->len)};
    for (TtId id = 0; id < draft->wait_frames->len; id++)
        index_row(writer->frames, draft->wait_frames, id);
    for (TtId id = 0; id < draft->wait_sites->len; id++)
        index_row(writer->sites, draft->wait_sites, id);
    return writer;
}

void tt_wait_writer_free(TtWaitWriter *writer) {
    g_hash_table_unref(writer->frames);
    g_hash_table_unref(writer->sites);
    g_free(writer);
}

static TtId find_or_add(GHashTable *index, GArray *table, gconstpointer row) {
    gpointer id;
    if (g_hash_table_lookup_extended(index, row, NULL, &id))
        return GPOINTER_TO_UINT(id);
    g_array_append_vals(table, row, 1);
    index_row(index, table, table->len - 1);
    return table->len - 1;
}

TtId tt_wait_writer_frame(TtWaitWriter *writer, TtWaitFrame frame) {
    frame.name = tt_builder_intern(writer->builder, frame.name);
    frame.file = tt_builder_intern(writer->builder, frame.file);
    return find_or_add(writer->frames, writer->draft->wait_frames, &frame);
}

gboolean tt_wait_writer_has_frame(const TtWaitWriter *writer, const TtWaitFrame *frame) {
    return g_hash_table_contains(writer->frames, frame);
}

TtId tt_wait_writer_site(TtWaitWriter *writer, TtWaitSite site) {
    site.target = tt_builder_intern(writer->builder, site.target);
    return find_or_add(writer->sites, writer->draft->wait_sites, &site);
}

static guint64 sort_of(const TtWaitSpan *span) {
    return (guint64)span->site << 32 | tt_histogram_index(span->length);
}

static int compare_spans(gconstpointer left, gconstpointer right) {
    const TtWaitSpan *a = left, *b = right;
    if (sort_of(a) != sort_of(b))
        return sort_of(a) < sort_of(b) ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

static void absorb(TtWaitSpan *sum, const TtWaitSpan *more) {
    sum->count += more->count;
    if (sum->count > 0)
        sum->length += (gint64)((double)(more->length - sum->length) * more->count / sum->count);
    sum->estimated |= more->estimated;
    sum->end = MAX(sum->end, more->end);
    sum->time = tt_figure_add(sum->time, more->time);
    sum->longest = MAX(sum->longest, more->longest);
}

// Doubles the slots within which spans are summed, until half of the room is free.
static void coarsen(GArray *array) {
    g_array_sort(array, compare_spans);
    TtWaitSpan *spans = (TtWaitSpan *)array->data;
    gint64 last = 0;
    for (guint i = 0; i < array->len; i++)
        last = MAX(last, spans[i].start);
    for (guint shift = g_bit_storage((gulong)(last / FINEST_SLOTS)); array->len > TT_WAIT_SPANS / 2;
         shift++) {
        guint kept = 1;
        for (guint i = 1; i < array->len; i++) {
            TtWaitSpan *sum = &spans[kept - 1];
            if (sort_of(sum) == sort_of(&spans[i]) &&
                sum->start >> shift == spans[i].start >> shift)
                absorb(sum, &spans[i]);
            else
                spans[kept++] = spans[i];
        }
        g_array_set_size(array, kept);
        if (last >> shift == 0)
            break;
    }
}

void tt_wait_writer_span(TtWaitWriter *writer, const TtWaitSpan *span) {
    GArray *spans = writer->draft->wait_spans;
    TtWaitSpan row = *span;
    row.start = CLAMP(row.start, 0, LAST_MOMENT - 1);
    row.end = CLAMP(row.end, row.start + 1, LAST_MOMENT);
    g_array_append_val(spans, row);
    if (spans->len <= writer->most_spans)
        return;
    coarsen(spans);
    writer->most_spans = MAX(TT_WAIT_SPANS, 2 * spans->len);
}

// The time within a span is taken to be spread evenly. FALSE if none of it is left.
static gboolean clip(TtWaitSpan *span, gint64 from, gint64 to) {
    gint64 start = MAX(span->start, from), end = MIN(span->end, to);
    if (start >= end)
        return FALSE;
    if (start == span->start && end == span->end)
        return TRUE;
    double share = (double)(end - start) / (double)(span->end - span->start);
    span->start = start;
    span->end = end;
    span->time = llround((double)MIN(span->time, LAST_MOMENT) * share);
    span->length = MIN(span->length, span->time);
    span->longest = MIN(span->longest, span->time);
    if (span->count > 1) {
        span->count = MAX(span->count * share, 1);
        span->estimated = TRUE;
    }
    return span->time > 0;
}

static TtId map(const TtId *ids, TtId id) {
    return ids && id != TT_NO_ID ? ids[id] : id;
}

static TtId *copy_frames(TtWaitWriter *writer, const TtSession *session, const TtWaitCopy *copy,
                         const guint8 *used_sites) {
    guint count = session->wait_frames->len;
    g_autofree guint8 *used = g_new0(guint8, (gsize)count + 1);
    for (TtId id = 0; id < session->wait_sites->len; id++)
        used[MIN(tt_wait_site(session, id)->frame, count)] |= used_sites[id];
    for (TtId id = count; id-- > 0;)
        used[MIN(tt_wait_frame(session, id)->parent, count)] |= used[id];
    TtId *ids = tt_ids_new_absent(count);
    for (TtId id = 0; id < count; id++) {
        TtWaitFrame frame = *tt_wait_frame(session, id);
        frame.parent = map(ids, frame.parent);
        if (!used[id] || (copy->folded && frame.function != TT_NO_ID &&
                          copy->folded[frame.function] && frame.parent != TT_NO_ID)) {
            ids[id] = frame.parent;
            continue;
        }
        frame.function = map(copy->functions, frame.function);
        frame.name = frame.function == TT_NO_ID ? tt_wait_frame_name(session, id) : NULL;
        ids[id] = tt_wait_writer_frame(writer, frame);
    }
    return ids;
}

// A holder stays for as long as its waiter does, even if its own thread is left out.
static guint8 *find_used_sites(const TtSession *session, const TtWaitCopy *copy) {
    guint8 *used = g_new0(guint8, (gsize)session->wait_sites->len + 1);
    for (TtId id = 0; id < session->wait_spans->len; id++) {
        TtWaitSpan span = *tt_wait_span(session, id);
        used[span.site] |= !copy->to || clip(&span, copy->from, copy->to);
    }
    for (TtId id = 0; id < session->wait_sites->len; id++) {
        const TtWaitSite *site = tt_wait_site(session, id);
        if (site->waiter != TT_NO_ID)
            used[id] &= used[site->waiter];
        else if ((copy->dropped && copy->dropped[id]) ||
                 (site->thread != TT_NO_ID && map(copy->threads, site->thread) == TT_NO_ID))
            used[id] = FALSE;
    }
    return used;
}

void tt_waits_copy(TtBuilder *builder, const TtSession *session, const TtWaitCopy *copy) {
    if (session->wait_spans->len == 0)
        return;
    g_autoptr(TtWaitWriter) writer = tt_wait_writer_new(builder);
    g_autofree guint8 *used = find_used_sites(session, copy);
    g_autofree TtId *frames = copy_frames(writer, session, copy, used);
    g_autofree TtId *sites = tt_ids_new_absent(session->wait_sites->len);
    for (TtId id = 0; id < session->wait_sites->len; id++) {
        TtWaitSite site = *tt_wait_site(session, id);
        if (!used[id])
            continue;
        site.thread = map(copy->threads, site.thread);
        site.frame = map(frames, site.frame);
        site.waiter = map(sites, site.waiter);
        sites[id] = tt_wait_writer_site(writer, site);
    }
    gint64 shift = CLAMP(copy->shift, 0, LAST_MOMENT);
    for (TtId id = 0; id < session->wait_spans->len; id++) {
        TtWaitSpan span = *tt_wait_span(session, id);
        span.site = sites[span.site];
        if (span.site == TT_NO_ID || (copy->to && !clip(&span, copy->from, copy->to)))
            continue;
        span.start += shift;
        span.end += shift;
        tt_wait_writer_span(writer, &span);
    }
}

gboolean tt_waits_are_valid(const TtSession *session) {
    for (TtId id = 0; id < session->wait_frames->len; id++) {
        const TtWaitFrame *frame = tt_wait_frame(session, id);
        if ((frame->parent != TT_NO_ID && frame->parent >= id) ||
            (frame->function == TT_NO_ID && !frame->name))
            return FALSE;
    }
    for (TtId id = 0; id < session->wait_sites->len; id++) {
        const TtWaitSite *site = tt_wait_site(session, id);
        if (site->kind >= TT_WAIT_KIND_COUNT ||
            (site->waiter != TT_NO_ID &&
             (site->waiter >= id || tt_wait_site(session, site->waiter)->waiter != TT_NO_ID)))
            return FALSE;
    }
    for (TtId id = 0; id < session->wait_spans->len; id++) {
        const TtWaitSpan *span = tt_wait_span(session, id);
        if (span->start < 0 || span->end <= span->start || span->end > LAST_MOMENT ||
            span->time < 0 || span->count < 0 || span->count > (double)LAST_MOMENT ||
            span->length < 0 || span->longest < span->length || span->longest > LAST_MOMENT)
            return FALSE;
    }
    return TRUE;
}
