// The rows of a call tree that are in view: which nodes are open, and in which order they come.
//
// It is made and changed on workers, one at a time, and each change gives a new list of rows.
#pragma once

#include "data/analysis/calltree/call-tree.h"

typedef struct TtOutline TtOutline;

typedef struct {
    TtId node, function;
    guint32 depth;
    guint8 has_children, open;
    gint64 calls, tree, func, waiting;
} TtOutlineRow;

typedef enum {
    TT_OUTLINE_NAME,
    TT_OUTLINE_CALLS,
    TT_OUTLINE_TREE,
    TT_OUTLINE_WAITING,
    TT_OUTLINE_FUNC
} TtOutlineKey;

typedef enum {
    TT_OUTLINE_KEEP,
    TT_OUTLINE_OPEN,
    TT_OUTLINE_CLOSE,
    TT_OUTLINE_CLOSE_ALL,
    TT_OUTLINE_HOT_PATH, // Opens it below the node, or from the top, and selects its hottest end.
    TT_OUTLINE_REVEAL,   // Selects the heaviest node of a function, and opens the way to it.
} TtOutlineVerb;

typedef struct {
    TtOutlineVerb verb;
    TtId target;   // A node, or for TT_OUTLINE_REVEAL a function.
    TtId selected; // A node.
    TtOutlineKey key;
    gboolean descending;
} TtOutlineEdit;

// Immutable.
typedef struct {
    TtOutline *outline;
    const TtSession *session; // The outline keeps it.
    gboolean estimated;
    GArray *rows;   // TtOutlineRow
    guint selected; // A row, or TT_NO_ID.
} TtListing;

// What is open in `earlier`, which may be NULL, is open in it too, and `*node` is carried over.
// It expands pending nodes, so a tree that has any must be its own.
TtOutline *tt_outline_new(const TtCallTree *tree, TtOutline *earlier, TtId *node);
TtOutline *tt_outline_ref(TtOutline *outline);
void tt_outline_unref(TtOutline *outline);

TtListing *tt_outline_edit(TtOutline *outline, const TtOutlineEdit *edit);
void tt_listing_free(TtListing *listing);
