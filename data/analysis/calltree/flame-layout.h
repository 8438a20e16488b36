// Lays out a call tree as a flame graph, in rows and fractions of the width.
#pragma once

#include "data/analysis/calltree/call-tree.h"

typedef struct {
    TtId node, function;
    guint32 row;         // The node's depth.
    double start, width; // From 0 to 1.
} TtFlameBox;

typedef struct {
    TtCallTree *tree;
    GArray *boxes; // TtFlameBox, by row and then from left to right. Siblings go by name.
    guint32 rows;
    gint64 total; // The time that the whole width stands for.
} TtFlame;

// `zoom` and its ancestors fill the width; TT_NO_ID shows all roots. Boxes narrower than
// `min_width`, say half a pixel over the width in pixels, are left out. NULL only if cancelled.
TtFlame *tt_flame_new(const TtCallTree *tree, TtId zoom, double min_width,
                      GCancellable *cancellable, GError **error);
void tt_flame_free(TtFlame *flame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtFlame, tt_flame_free)

// The index of the first box in `row` or a later one, to draw only the rows on screen.
guint tt_flame_row_start(const TtFlame *flame, guint32 row);

// The box at `x` in `row`, or NULL.
const TtFlameBox *tt_flame_hit(const TtFlame *flame, guint32 row, double x);

// The time in or below the functions set in `matches`, as from tt_search_functions(), counted once
// and over all paths. TT_UNKNOWN only if cancelled.
gint64 tt_flame_matched_time(const TtSession *session, const guint8 *matches,
                             GCancellable *cancellable);
