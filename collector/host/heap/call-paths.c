#include "collector/host/heap/call-paths.h"

#include "collector/host/sample/stacks/call-path.h"
#include "data/util/hash.h"

typedef struct {
    TtCodeModule *module;
    TtAddressSpace *space; // Of a process that had it, to tell what its imports lead to.
} Module;

// What one of the runtime's nodes comes to.
typedef struct {
    const TtHeapStep *step; // NULL while there have only been frames that are left out.
    TtWalkedFrame last;     // The innermost that is not Ticktree's.
    TtAddressSpace *space;
    gboolean is_starting; // All frames so far come before `main`, or a thread's function.
} Position;

struct TtHeapPaths {
    const TtSegment *segment;
    TtModuleSet *modules;
    TtStackWalker walker;
    GArray *by_id; // Module
    GPtrArray *spaces;
    GHashTable *steps;
    GHashTable *images; // For each, its Position by the address of a node.
    GArray *frames;     // Scratch.
};

static guint hash_step(gconstpointer data) {
    const TtHeapStep *step = data;
    return (guint)tt_hash_mix((guintptr)step->caller + step->frame.function->id,
                              (guintptr)step->frame.point);
}

static gboolean same_step(gconstpointer left, gconstpointer right) {
    const TtHeapStep *a = left, *b = right;
    return a->caller == b->caller && a->frame.function == b->frame.function &&
           a->frame.point == b->frame.point;
}

TtHeapPaths *tt_heap_paths_new(const TtSegment *segment, const TtRecordOptions *options,
                               GError **error) {
    TtModuleSet *modules = tt_module_set_new(options, error);
    if (!modules)
        return NULL;
    TtSymbolizer *symbolizer = tt_symbolizer_new(modules, options);
    TtHeapPaths paths = {
        segment,
        modules,
        {.symbolizer = symbolizer, .links = tt_call_links_new(symbolizer, options)},
        .by_id = g_array_new(FALSE, TRUE, sizeof(Module)),
        .spaces = g_ptr_array_new_with_free_func((GDestroyNotify)tt_address_space_free),
        .steps = g_hash_table_new_full(hash_step, same_step, g_free, NULL),
        .images = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        .frames = g_array_new(FALSE, FALSE, sizeof(TtStackFrame)),
    };
    return g_memdup2(&paths, sizeof paths);
}

void tt_heap_paths_free(TtHeapPaths *paths) {
    g_array_unref(paths->frames);
    g_hash_table_unref(paths->images);
    g_hash_table_unref(paths->steps);
    g_ptr_array_unref(paths->spaces);
    g_array_unref(paths->by_id);
    tt_call_links_free(paths->walker.links);
    tt_symbolizer_free(paths->walker.symbolizer);
    tt_module_set_free(paths->modules);
    g_free(paths);
}

void tt_heap_paths_add_module(TtHeapPaths *paths, guint32 id, TtElf *elf, GPid pid,
                              guint64 address) {
    if (id >= paths->by_id->len)
        g_array_set_size(paths->by_id, id + 1);
    Module *known = &g_array_index(paths->by_id, Module, id);
    g_autoptr(GArray) mappings = known->module || pid <= 0 ? NULL : tt_mappings_read(pid);
    const TtMapping *mapping = mappings ? tt_mappings_find(mappings, address) : NULL;
    if (!mapping)
        return;
    known->module = tt_module_set_add(paths->modules, pid, mapping, TRUE);
    tt_module_set_adopt(paths->modules, known->module, elf);
    // Modules that come together share a space.
    TtAddressSpace *last = paths->spaces->len ? paths->spaces->pdata[paths->spaces->len - 1] : NULL;
    if (last && tt_address_space_pid(last) == pid && tt_address_space_holds(last, known->module)) {
        known->space = last;
        return;
    }
    known->space = tt_address_space_new(paths->modules, pid, FALSE, NULL);
    tt_address_space_map(known->space, mappings);
    g_ptr_array_add(paths->spaces, known->space);
}

static const Module *module_of(const TtHeapPaths *paths, TtPlace place) {
    static const Module unknown;
    guint32 id = tt_place_module(place);
    return id < paths->by_id->len ? &g_array_index(paths->by_id, Module, id) : &unknown;
}

static TtStackFrame bucket(const TtHeapPaths *paths, TtCodeBucket which) {
    return (TtStackFrame){.function = tt_symbolizer_bucket(paths->walker.symbolizer, which)};
}

static TtStackFrame frame_at(const TtHeapPaths *paths, TtPlace place) {
    TtCodeModule *module = module_of(paths, place)->module;
    if (!module || !module->elf)
        return bucket(paths, TT_BUCKET_UNMAPPED);
    TtCodePlace code = {module, TRUE, .file_address = tt_place_address(place)};
    const TtCodePoint *point = tt_symbolizer_point(paths->walker.symbolizer, &code);
    return (TtStackFrame){point->function, point};
}

const TtCodeFunction *tt_heap_paths_function_at(TtHeapPaths *paths, TtPlace place) {
    return frame_at(paths, place).function;
}

static const TtHeapStep *extend(TtHeapPaths *paths, const TtHeapStep *caller, TtStackFrame frame) {
    TtHeapStep wanted = {caller, frame, g_hash_table_size(paths->steps)};
    TtHeapStep *step = g_hash_table_lookup(paths->steps, &wanted);
    if (!step)
        g_hash_table_add(paths->steps, step = g_memdup2(&wanted, sizeof wanted));
    return step;
}

// With `is_allocator` the frame itself stays, whatever the options exclude or its first line holds.
static Position enter(TtHeapPaths *paths, Position from, TtPlace place, gboolean is_call,
                      gboolean is_allocator) {
    TtStackFrame frame = frame_at(paths, place);
    if (frame.function->module && frame.function->module->role == TT_ROLE_RUNTIME)
        return from;
    Position to = {from.step, {frame, is_call}, module_of(paths, place)->space, FALSE};
    if (from.is_starting && !is_allocator && tt_call_path_is_start_up(frame.function, TRUE)) {
        to.is_starting = TRUE;
        return to;
    }
    GArray *frames = g_array_set_size(paths->frames, 0);
    if (is_allocator)
        frame.point = NULL;
    const TtCodeFunction *callee =
        tt_call_path_add_frame(&paths->walker, from.space, frames, &frame,
                               from.last.frame.function && !from.is_starting ? &from.last : NULL);
    if (is_allocator && callee->flags & TT_CODE_EXCLUDED)
        g_array_prepend_vals(frames, &(TtStackFrame){.function = callee}, 1);
    if (is_allocator && !to.step && frames->len == 1)
        to.step = extend(paths, NULL,
                         from.is_starting && from.last.frame.function
                             ? from.last.frame
                             : bucket(paths, TT_BUCKET_EXCLUDED));
    for (guint i = frames->len; i-- > 0;)
        to.step = extend(paths, to.step, g_array_index(frames, TtStackFrame, i));
    return to;
}

static Position begin(TtHeapPaths *paths, guint64 flags) {
    if (!(flags & (TT_HEAP_NODE_CUT | TT_HEAP_NODE_BEYOND_CAP)))
        return (Position){.is_starting = TRUE};
    TtCodeBucket root = flags & TT_HEAP_NODE_CUT ? TT_BUCKET_CUT_STACK : TT_BUCKET_OTHER_PATHS;
    return (Position){.step = extend(paths, NULL, bucket(paths, root))};
}

// No rule marks the loader's first frame, nor that of a context from makecontext().
static gboolean may_be_outermost(const TtHeapPaths *paths, const TtHeapNode *node) {
    const TtCodeModule *module = module_of(paths, node->place)->module;
    return module && (module->role == TT_ROLE_LOADER || module->role == TT_ROLE_C_LIBRARY);
}

typedef struct {
    TtHeapNode node;
    Position *position;
} Pending;

// A position is entered as it is found, so that a circle of nodes ends there.
static Position locate(TtHeapPaths *paths, TtImage *image, GHashTable *known,
                       const TtHeapNode *address) {
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Pending));
    Position position;
    for (Pending next;; address = next.node.parent) {
        const Position *found = g_hash_table_lookup(known, address);
        if (found && (found->step || found->is_starting || found->last.frame.function)) {
            position = *found;
            break;
        }
        gboolean is_sound = !found && tt_segment_fetch(paths->segment, image->base, address,
                                                       &next.node, sizeof next.node);
        if (!is_sound || !next.node.parent) {
            image->damaged |= !is_sound;
            guint64 flags = is_sound ? next.node.flags : TT_HEAP_NODE_CUT;
            if (is_sound && pending->len > 0 &&
                may_be_outermost(paths, &g_array_index(pending, Pending, pending->len - 1).node))
                flags &= ~(guint64)TT_HEAP_NODE_CUT;
            position = begin(paths, flags);
            break;
        }
        next.position = g_new0(Position, 1);
        g_hash_table_insert(known, (gpointer)address, next.position);
        g_array_append_val(pending, next);
    }
    for (guint i = pending->len; i-- > 0;) {
        const Pending *next = &g_array_index(pending, Pending, i);
        position = *next->position = enter(paths, position, next->node.place,
                                           !(next->node.flags & TT_HEAP_NODE_INTERRUPTED), FALSE);
    }
    return position;
}

const TtHeapStep *tt_heap_paths_find(TtHeapPaths *paths, TtImage *image,
                                     const TtHeapAccount *account) {
    GHashTable *known = g_hash_table_lookup(paths->images, image);
    if (!known)
        g_hash_table_insert(paths->images, image,
                            known = g_hash_table_new_full(NULL, NULL, NULL, g_free));
    Position caller = locate(paths, image, known, account->node);
    const TtHeapStep *step = enter(paths, caller, account->allocator, TRUE, TRUE).step;
    return step && step->caller ? step
                                : extend(paths, begin(paths, TT_HEAP_NODE_CUT).step,
                                         bucket(paths, TT_BUCKET_UNMAPPED));
}

void tt_heap_paths_forget_image(TtHeapPaths *paths, const TtImage *image) {
    g_hash_table_remove(paths->images, image);
}

guint tt_heap_paths_count(const TtHeapPaths *paths) {
    return g_hash_table_size(paths->steps);
}
