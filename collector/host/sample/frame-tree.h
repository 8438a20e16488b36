// Sums stacks by instruction, beside the tree that sums them by function.
#pragma once

#include "collector/host/sample/stacks/symbolizer.h"

typedef struct TtFrameTree TtFrameTree;

// Beyond `max_frames`, a new stack keeps only its innermost instruction.
TtFrameTree *tt_frame_tree_new(guint max_frames);
void tt_frame_tree_free(TtFrameTree *tree);

// A stack is given from the outermost frame inwards, each with the node that it belongs to.
void tt_frame_tree_push(TtFrameTree *tree, const TtStackFrame *frame, TtId node);

// Gives the stack's time to its last frame, and to `node` if that was not known by then. Returns
// the frame's number.
TtId tt_frame_tree_end(TtFrameTree *tree, TtId node, gint64 running, gint64 waiting);

// Adds the frames and their locations. `functions` and `nodes` lead to the
// builder's ids. Returns the builder's id for each frame's number, to free with g_free().
TtId *tt_frame_tree_build(const TtFrameTree *tree, const TtId *functions, const TtId *nodes,
                          TtBuilder *builder);
