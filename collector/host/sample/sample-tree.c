#include "collector/host/sample/sample-tree.h"

#include "collector/host/sample/frame-tree.h"
#include "data/model/sample-log.h"

#include <string.h>

enum { RECENT_ROWS = 1024, FRAMES_PER_PATH = 2 };

// The key of a node is its parent, function and thread. That of a link is its two nodes, and that
// of a site its TtCodePoint, caller and callee.
typedef struct {
    guint64 first;
    TtId second, third;
} Key;

typedef struct {
    Key key;
    TtId id;
    gint64 time, waiting;
} Row;

typedef struct {
    GHashTable *index;        // Of Row.
    GPtrArray *rows;          // In order of id.
    Row *recent[RECENT_ROWS]; // Some of them, by their hash.
} Table;

// One step of the path that is being folded.
typedef struct {
    TtId function, node;
} Step;

typedef struct {
    const TtCodeFunction *function;
    guint64 sample; // The latest that it was in.
} Seen;

struct TtSampleTree {
    Table nodes, links, sites;
    guint max_paths;
    gboolean capped;
    GArray *path;
    GArray *functions; // Seen, by id.
    const TtCodeFunction *other_paths;
    guint64 samples;
    TtSampleLog *log;
    TtFrameTree *frames;
};

static guint hash_key(gconstpointer data) {
    const Key *key = data;
    guint64 mixed = key->first * 0x9E3779B97F4A7C15U + ((guint64)key->third << 32 | key->second);
    return (guint)(mixed * 0xD6E8FEB86659FD93U >> 32);
}

static gboolean same_key(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, sizeof(Key)) == 0;
}

static Table new_table(void) {
    return (Table){g_hash_table_new(hash_key, same_key),
                   .rows = g_ptr_array_new_with_free_func(g_free)};
}

static void clear_table(Table *table) {
    g_hash_table_unref(table->index);
    g_ptr_array_unref(table->rows);
}

// NULL if the row is new and the table has reached `limit`.
static Row *find_row(Table *table, Key key, guint limit) {
    Row **recent = &table->recent[hash_key(&key) % RECENT_ROWS];
    if (*recent && same_key(*recent, &key))
        return *recent;
    Row *row = *recent = g_hash_table_lookup(table->index, &key);
    if (row || table->rows->len >= limit)
        return row;
    row = g_memdup2(&(Row){key, .id = table->rows->len}, sizeof *row);
    g_hash_table_add(table->index, row);
    g_ptr_array_add(table->rows, row);
    return row;
}

TtSampleTree *tt_sample_tree_new(const TtSymbolizer *symbolizer, guint max_paths) {
    TtSampleTree *tree = g_new(TtSampleTree, 1);
    *tree = (TtSampleTree){new_table(),
                           new_table(),
                           new_table(),
                           .max_paths = max_paths,
                           .frames = tt_frame_tree_new(MIN(max_paths, G_MAXINT) * FRAMES_PER_PATH),
                           .path = g_array_new(FALSE, FALSE, sizeof(Step)),
                           .functions = g_array_new(FALSE, TRUE, sizeof(Seen)),
                           .other_paths = tt_symbolizer_bucket(symbolizer, TT_BUCKET_OTHER_PATHS)};
    tree->log = tt_sample_log_new(TT_SAMPLE_LOG_ROWS);
    return tree;
}

void tt_sample_tree_free(TtSampleTree *tree) {
    clear_table(&tree->nodes);
    clear_table(&tree->links);
    clear_table(&tree->sites);
    g_array_unref(tree->path);
    g_array_unref(tree->functions);
    tt_sample_log_free(tree->log);
    tt_frame_tree_free(tree->frames);
    g_free(tree);
}

static Seen *note_function(TtSampleTree *tree, const TtCodeFunction *function) {
    if (function->id >= tree->functions->len)
        g_array_set_size(tree->functions, function->id + 1);
    Seen *seen = &g_array_index(tree->functions, Seen, function->id);
    seen->function = function;
    return seen;
}

// Whether this is the function's first frame in the current sample.
static gboolean mark_seen(TtSampleTree *tree, const TtCodeFunction *function) {
    Seen *seen = note_function(tree, function);
    gboolean first = seen->sample != tree->samples;
    seen->sample = tree->samples;
    return first;
}

static TtId path_end(const TtSampleTree *tree) {
    return tree->path->len ? g_array_index(tree->path, Step, tree->path->len - 1).node : TT_NO_ID;
}

// Goes back to the function's step, if that is `floor` or a later one.
static gboolean fold(TtSampleTree *tree, TtId function, guint floor) {
    for (guint i = tree->path->len; i-- > floor;) {
        const Step *step = &g_array_index(tree->path, Step, i);
        if (step->function != function)
            continue;
        if (step->node != TT_NO_ID && path_end(tree) != TT_NO_ID)
            find_row(&tree->links, (Key){path_end(tree), step->node, 0}, G_MAXUINT);
        g_array_set_size(tree->path, i + 1);
        return TRUE;
    }
    return FALSE;
}

// Beyond the cap a step has no node, and neither have those after it.
static void extend(TtSampleTree *tree, TtId function, TtId thread) {
    TtId parent = path_end(tree);
    gboolean connected = parent != TT_NO_ID || !tree->path->len;
    Row *node =
        connected ? find_row(&tree->nodes, (Key){parent, function, thread}, tree->max_paths) : NULL;
    g_array_append_vals(tree->path, &(Step){function, node ? node->id : TT_NO_ID}, 1);
}

// Beyond the cap, a sample keeps only its innermost function.
static Row *find_overflow_node(TtSampleTree *tree, TtId function, TtId thread) {
    tree->capped = TRUE;
    note_function(tree, tree->other_paths);
    Row *root = find_row(&tree->nodes, (Key){TT_NO_ID, tree->other_paths->id, thread}, G_MAXUINT);
    return find_row(&tree->nodes, (Key){root->id, function, thread}, G_MAXUINT);
}

static void add_time(Row *row, gint64 running, gint64 waiting) {
    row->time += running + waiting;
    row->waiting += waiting;
}

// A recursive call goes back to its function's earlier step, unless that would drop a function
// from the path. So each function on the stack is on the path, and each step is a real call.
void tt_sample_tree_add(TtSampleTree *tree, TtId thread, const GArray *frames, gint64 running,
                        gint64 waiting, TtInterval when) {
    g_assert(frames->len > 0);
    const TtStackFrame *frame = (const TtStackFrame *)frames->data;
    guint newest = 0;
    tree->samples++;
    g_array_set_size(tree->path, 0);
    for (guint i = frames->len; i-- > 0;) {
        TtId function = frame[i].function->id;
        gboolean first = mark_seen(tree, frame[i].function);
        const TtStackFrame *caller = i + 1 < frames->len ? &frame[i + 1] : NULL;
        if (caller && caller->point) {
            Key site = {(guintptr)caller->point, caller->function->id, function};
            add_time(find_row(&tree->sites, site, G_MAXUINT), first ? running : 0,
                     first ? waiting : 0);
        }
        if (first)
            newest = tree->path->len;
        if (first || !fold(tree, function, newest))
            extend(tree, function, thread);
        tt_frame_tree_push(tree->frames, &frame[i], path_end(tree));
    }
    Row *node = path_end(tree) == TT_NO_ID ? find_overflow_node(tree, frame[0].function->id, thread)
                                           : tree->nodes.rows->pdata[path_end(tree)];
    add_time(node, running, waiting);
    TtId last = tt_frame_tree_end(tree->frames, node->id, running, waiting);
    tt_sample_log_add(tree->log, &(TtSample){.thread = thread,
                                             .node = node->id,
                                             .frame = last,
                                             .start = when.from,
                                             .length = when.to - when.from,
                                             .time = running + waiting,
                                             .waiting = waiting});
}

typedef struct {
    const TtId *nodes, *frames;
} NewIds;

static gboolean map_sample(TtSample *sample, gconstpointer data) {
    const NewIds *ids = data;
    sample->node = ids->nodes[sample->node];
    sample->frame = ids->frames[sample->frame];
    return TRUE;
}

void tt_sample_tree_build(const TtSampleTree *tree, const TtCallLinks *links, TtBuilder *builder) {
    g_autofree TtId *functions = tt_ids_new_absent(tree->functions->len);
    g_autofree TtId *nodes = g_new(TtId, tree->nodes.rows->len + 1);
    for (guint i = 0; i < tree->nodes.rows->len; i++) {
        const Row *row = tree->nodes.rows->pdata[i];
        TtId parent = row->key.first == TT_NO_ID ? TT_NO_ID : nodes[row->key.first];
        TtId *function = &functions[row->key.second];
        if (*function == TT_NO_ID)
            *function = tt_code_function_add(
                tt_call_links_usual_name(
                    links, g_array_index(tree->functions, Seen, row->key.second).function),
                builder);
        nodes[i] =
            tt_builder_add_node(builder, parent, *function, row->key.third, TT_UNKNOWN, row->time);
        tt_builder_add_waiting(builder, nodes[i], row->waiting);
    }
    g_autofree TtId *frames = tt_frame_tree_build(tree->frames, functions, nodes, builder);
    tt_sample_log_write(tree->log, tt_builder_session(builder), map_sample,
                        &(NewIds){nodes, frames});
    for (guint i = 0; i < tree->links.rows->len; i++) {
        const Row *row = tree->links.rows->pdata[i];
        tt_builder_add_link(builder, nodes[row->key.first], nodes[row->key.second], TT_UNKNOWN);
    }
    for (guint i = 0; i < tree->sites.rows->len; i++) {
        const Row *row = tree->sites.rows->pdata[i];
        TtSite site = {functions[row->key.second], functions[row->key.third], .time = row->time,
                       .waiting = row->waiting};
        if (site.caller != TT_NO_ID && site.callee != TT_NO_ID &&
            tt_code_point_line((const TtCodePoint *)(guintptr)row->key.first, &site.file,
                               &site.line))
            tt_builder_add_site(builder, &site);
    }
    if (tree->capped)
        tt_builder_session(builder)->info.path_cap = tree->max_paths;
}
