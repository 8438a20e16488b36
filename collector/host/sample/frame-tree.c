#include "collector/host/sample/frame-tree.h"

#include "data/model/locations.h"
#include "data/util/hash.h"

typedef struct {
    TtStackFrame frame;
    TtId id;
    guint64 stack; // The latest that it was in.
} Location;

typedef struct {
    TtFrame row;
    TtId id;
} Frame;

struct TtFrameTree {
    GHashTable *location_set, *frame_set;
    GPtrArray *locations, *frames; // In order of id.
    guint max_frames;
    guint64 stacks;

    // The stack that is being added.
    GPtrArray *path;
    guint newest;   // The step of the path that last brought a new location.
    TtId innermost; // A location.
    gboolean cut;
};

static guint hash_location(gconstpointer data) {
    const TtStackFrame *frame = data;
    return (guint)tt_hash_mix((guintptr)frame->point, frame->function->id);
}

static gboolean same_location(gconstpointer first, gconstpointer second) {
    const TtStackFrame *a = first, *b = second;
    return a->point == b->point && a->function == b->function;
}

static guint hash_frame(gconstpointer data) {
    const TtFrame *frame = data;
    return (guint)tt_hash_mix((guint64)frame->parent << 32 | frame->node, frame->location);
}

static gboolean same_frame(gconstpointer first, gconstpointer second) {
    const TtFrame *a = first, *b = second;
    return a->parent == b->parent && a->node == b->node && a->location == b->location;
}

TtFrameTree *tt_frame_tree_new(guint max_frames) {
    TtFrameTree *tree = g_new(TtFrameTree, 1);
    *tree = (TtFrameTree){g_hash_table_new(hash_location, same_location),
                          g_hash_table_new(hash_frame, same_frame),
                          g_ptr_array_new_with_free_func(g_free),
                          g_ptr_array_new_with_free_func(g_free),
                          max_frames,
                          .stacks = 1,
                          .path = g_ptr_array_new()};
    return tree;
}

void tt_frame_tree_free(TtFrameTree *tree) {
    g_hash_table_unref(tree->location_set);
    g_hash_table_unref(tree->frame_set);
    g_ptr_array_unref(tree->locations);
    g_ptr_array_unref(tree->frames);
    g_ptr_array_unref(tree->path);
    g_free(tree);
}

static Location *find_location(TtFrameTree *tree, const TtStackFrame *frame) {
    Location *location = g_hash_table_lookup(tree->location_set, frame);
    if (!location) {
        location = g_memdup2(&(Location){*frame, tree->locations->len, 0}, sizeof *location);
        g_hash_table_add(tree->location_set, location);
        g_ptr_array_add(tree->locations, location);
    }
    return location;
}

// NULL if the frame is new and there are `limit` already.
static Frame *find_frame(TtFrameTree *tree, TtId parent, TtId node, TtId location, guint limit) {
    Frame wanted = {{.parent = parent, .node = node, .location = location}, tree->frames->len};
    Frame *frame = g_hash_table_lookup(tree->frame_set, &wanted);
    if (!frame && tree->frames->len < limit) {
        frame = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(tree->frame_set, frame);
        g_ptr_array_add(tree->frames, frame);
    }
    return frame;
}

// Recursion goes back to an earlier step, unless that would drop a location from the path.
static gboolean fold(TtFrameTree *tree, TtId node, TtId location) {
    for (guint i = tree->path->len; i-- > tree->newest;) {
        const Frame *step = tree->path->pdata[i];
        if (step->row.location == location && step->row.node == node) {
            g_ptr_array_set_size(tree->path, (gint)i + 1);
            return TRUE;
        }
    }
    return FALSE;
}

static Frame *path_end(const TtFrameTree *tree) {
    return tree->path->len ? tree->path->pdata[tree->path->len - 1] : NULL;
}

void tt_frame_tree_push(TtFrameTree *tree, const TtStackFrame *frame, TtId node) {
    Location *location = find_location(tree, frame);
    gboolean first = location->stack != tree->stacks;
    location->stack = tree->stacks;
    tree->innermost = location->id;
    tree->cut |= node == TT_NO_ID;
    if (tree->cut || (!first && fold(tree, node, location->id)))
        return;
    if (first)
        tree->newest = tree->path->len;
    Frame *step = find_frame(tree, path_end(tree) ? path_end(tree)->id : TT_NO_ID, node,
                             location->id, tree->max_frames);
    g_ptr_array_add(tree->path, step);
    tree->cut = !step;
}

TtId tt_frame_tree_end(TtFrameTree *tree, TtId node, gint64 running, gint64 waiting) {
    Frame *frame =
        tree->cut ? find_frame(tree, TT_NO_ID, node, tree->innermost, G_MAXUINT) : path_end(tree);
    tt_frame_add_figures(&frame->row, &(TtFrame){.func = running + waiting, .waiting = waiting});
    g_ptr_array_set_size(tree->path, 0);
    tree->stacks++;
    tree->cut = FALSE;
    return frame->id;
}

TtId *tt_frame_tree_build(const TtFrameTree *tree, const TtId *functions, const TtId *nodes,
                          TtBuilder *builder) {
    g_autofree TtId *locations = tt_ids_new_absent(tree->locations->len);
    TtId *frames = tt_ids_new_absent(tree->frames->len);
    for (guint i = 0; i < tree->frames->len; i++) {
        TtFrame row = ((const Frame *)tree->frames->pdata[i])->row;
        const TtStackFrame *frame = tree->locations->pdata[row.location];
        if (locations[row.location] == TT_NO_ID)
            locations[row.location] =
                tt_stack_frame_add_location(frame, functions[frame->function->id], builder);
        row.parent = frames[MIN(row.parent, tree->frames->len)];
        row.node = nodes[row.node];
        row.location = locations[row.location];
        frames[i] = tt_builder_add_frame(builder, &row);
    }
    return frames;
}
