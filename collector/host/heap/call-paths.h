// Turns the runtime's paths of return addresses into the call paths that samples have.
#pragma once

#include "collector/host/ipc/image.h"
#include "collector/host/sample/stacks/symbolizer.h"
#include "collector/protocol/heap.h"

typedef struct TtHeapPaths TtHeapPaths;

// The end of a path. Equal paths are one pointer, which lasts as long as the TtHeapPaths.
typedef struct TtHeapStep {
    const struct TtHeapStep *caller; // NULL for the outermost.
    TtStackFrame frame;
    TtId id; // They count from 0, and a caller's is the lower.
} TtHeapStep;

// Both must outlive it.
TtHeapPaths *tt_heap_paths_new(const TtSegment *segment, const TtRecordOptions *options,
                               GError **error);
void tt_heap_paths_free(TtHeapPaths *paths);

// For a module that the runtime knows by `id`, while a process has it mapped at `address`.
void tt_heap_paths_add_module(TtHeapPaths *paths, guint32 id, TtElf *elf, GPid pid,
                              guint64 address);

// The path of one of the image's accounts, which ends in its allocator. Nodes that make no sense
// set the image's `damaged`, and cut it short.
const TtHeapStep *tt_heap_paths_find(TtHeapPaths *paths, TtImage *image,
                                     const TtHeapAccount *account);

// For an image whose shared memory is about to be given back.
void tt_heap_paths_forget_image(TtHeapPaths *paths, const TtImage *image);

const TtCodeFunction *tt_heap_paths_function_at(TtHeapPaths *paths, TtPlace place);

// How many steps there are.
guint tt_heap_paths_count(const TtHeapPaths *paths);
