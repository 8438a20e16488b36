// Builds, copies and walks the tables that say where in its functions a session spent its time.
#pragma once

#include "data/model/builder.h"

// No chain of inlined calls is longer.
enum { TT_DEEPEST_INLINING = 256 };

// Each finds the row with the same key, or adds it with its own copies of the strings.
TtId tt_builder_inlined_call(TtBuilder *builder, const TtInlinedCall *call);
TtId tt_builder_location(TtBuilder *builder, const TtLocation *location);

// These also add the figures to those of the row.
TtId tt_builder_add_frame(TtBuilder *builder, const TtFrame *frame);
void tt_builder_add_location_count(TtBuilder *builder, const TtLocationCount *count);

// A file that is added with two different contents gets a size that no file has.
void tt_builder_add_source_file(TtBuilder *builder, const TtSourceFile *file);

// Copies the source files, the inlined calls, and the locations of the functions that have a new id
// in `functions`. Those of the modules that are set in `rebuilt`, which may be NULL, lose their
// addresses. Returns the new id of each location, or TT_NO_ID, to free with g_free().
TtId *tt_copy_locations(TtBuilder *builder, const TtSession *session, const TtId *functions,
                        const guint8 *rebuilt);

// The location of each counter's calls, or TT_NO_ID. Free it with g_free().
TtId *tt_counters_locate(const TtSession *session);

// NULL if the session does not know what the file held.
const TtSourceFile *tt_session_source_file(const TtSession *session, const char *path);

// Whether each frame has a node. Those of a source without paths lack one even beside estimated
// paths.
gboolean tt_frames_have_nodes(const TtSession *session);

// Calls `visit` on entering and on leaving each frame, depth first.
typedef void TtFrameVisitor(gpointer data, TtId frame, gboolean entering);
void tt_frames_walk(const TtSession *session, TtFrameVisitor *visit, gpointer data);

// The frames, each with the figures of all below it added to its own. Free it with g_free().
TtFrame *tt_frames_new_totals(const TtSession *session);

static inline void tt_frame_add_figures(TtFrame *sum, const TtFrame *more) {
    sum->func = tt_figure_add(sum->func, more->func);
    sum->waiting = tt_figure_add(sum->waiting, more->waiting);
}

static inline const TtFrame *tt_session_frame(const TtSession *session, TtId id) {
    return &g_array_index(session->frames, TtFrame, id);
}

static inline const TtLocation *tt_session_location(const TtSession *session, TtId id) {
    return &g_array_index(session->locations, TtLocation, id);
}

static inline const TtInlinedCall *tt_session_inlined_call(const TtSession *session, TtId id) {
    return &g_array_index(session->inlined_calls, TtInlinedCall, id);
}
