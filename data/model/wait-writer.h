// Adds waits to a draft, in bounded memory, and copies them from one session to another.
#pragma once

#include "data/model/builder.h"

// Beyond this many, spans that are alike and close together are summed.
enum { TT_WAIT_SPANS = 65536 };

typedef struct TtWaitWriter TtWaitWriter;

// Only one at a time may add to a builder, which must outlive it.
TtWaitWriter *tt_wait_writer_new(TtBuilder *builder);
void tt_wait_writer_free(TtWaitWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtWaitWriter, tt_wait_writer_free)

// Each finds or adds the row, and copies its strings.
TtId tt_wait_writer_frame(TtWaitWriter *writer, TtWaitFrame frame);
TtId tt_wait_writer_site(TtWaitWriter *writer, TtWaitSite site);

// For a frame whose strings are the builder's.
gboolean tt_wait_writer_has_frame(const TtWaitWriter *writer, const TtWaitFrame *frame);

void tt_wait_writer_span(TtWaitWriter *writer, const TtWaitSpan *span);

// What a copy changes. With all zeros it changes nothing.
typedef struct {
    const TtId *threads;   // The new id of each. The waits of one that has none are left out.
    const TtId *functions; // The same, but a frame whose function has none keeps its name.
    const guint8 *folded;  // By function: paths go on without its frames.
    const guint8 *dropped; // By site: it is left out.
    gint64 from, to;       // If `to` is not 0, only what lies between them is copied.
    gint64 shift;          // Added to every moment.
} TtWaitCopy;

void tt_waits_copy(TtBuilder *builder, const TtSession *session, const TtWaitCopy *copy);

// Whether the tables keep the promises of waits.h, apart from the range of their ids.
gboolean tt_waits_are_valid(const TtSession *session);

static inline const TtWaitFrame *tt_wait_frame(const TtSession *session, TtId id) {
    return &g_array_index(session->wait_frames, TtWaitFrame, id);
}

static inline const TtWaitSite *tt_wait_site(const TtSession *session, TtId id) {
    return &g_array_index(session->wait_sites, TtWaitSite, id);
}

static inline const TtWaitSpan *tt_wait_span(const TtSession *session, TtId id) {
    return &g_array_index(session->wait_spans, TtWaitSpan, id);
}

static inline const char *tt_wait_frame_name(const TtSession *session, TtId id) {
    const TtWaitFrame *frame = tt_wait_frame(session, id);
    return frame->function == TT_NO_ID ? frame->name
                                       : tt_session_function(session, frame->function)->name;
}
