// What a flame graph shows, and the words and colour of each of its nodes.
#pragma once

#include "data/analysis/calltree/call-tree.h"
#include "data/analysis/compare/compare.h"
#include "data/presentation/code-groups.h"
#include "ui/canvas/palette.h"

typedef struct {
    TtCallTree *tree;     // A plain bottom-up one grows as it is zoomed.
    guint8 *matches;      // By function; NULL when nothing is sought.
    gint64 matched;       // The time in or below them.
    TtCodeGroups *groups; // NULL if it is differential.
    gboolean estimated;
    TtChange *changes;        // By node; NULL unless it is differential.
    TtComparison *comparison; // NULL unless it is differential.
} TtFlamePicture;

void tt_flame_picture_free(TtFlamePicture *picture);

GdkRGBA tt_flame_picture_fill(const TtFlamePicture *picture, const TtPalette *palette, TtId node,
                              gboolean faint);

// The figures that stand in a node's box, and in the bar of the total.
char *tt_flame_picture_figure(const TtFlamePicture *picture, TtId node);
char *tt_flame_picture_total(const TtFlamePicture *picture);

// On several lines; of the total for TT_NO_ID.
char *tt_flame_picture_describe(const TtFlamePicture *picture, TtId id);
