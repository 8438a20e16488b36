// What the runtime records of a process's heap, in the shared memory, and how it comes to see it.
//
// The host patches the entry of each function of an allocator, in whichever module defines it:
//
//     body:      mov     %r11, -8(%rsp)
//                lea     original(%rip), %r11
//                jmp     *TtArea.heap
//                a TtAllocatorRecord
//     original:  the displaced instructions
//                jmp     the rest of the function
#pragma once

#include "collector/protocol/layout.h"

// What a function of an allocator does, by the likeness of its arguments to a standard one's.
typedef enum {
    TT_ALLOCATOR_NONE,
    TT_ALLOCATOR_MALLOC,
    TT_ALLOCATOR_CALLOC,
    TT_ALLOCATOR_MEMALIGN,
    TT_ALLOCATOR_POSIX_MEMALIGN,
    TT_ALLOCATOR_REALLOC,
    TT_ALLOCATOR_REALLOCARRAY,
    TT_ALLOCATOR_XALLOCX, // Resizes in place, and returns the size that the block has then.
    TT_ALLOCATOR_FREE,
    // What a program gets from these, it may hand out unseen.
    TT_ALLOCATOR_MMAP,
    TT_ALLOCATOR_SBRK,
} TtAllocatorKind;

typedef struct __attribute__((packed)) {
    uint64_t function;
    uint8_t kind; // TtAllocatorKind.
} TtAllocatorRecord;

enum {
    TT_HEAP_NODE_FIRST = 1 << 0,       // Its place is not on the path above it.
    TT_HEAP_NODE_INTERRUPTED = 1 << 1, // By a signal, so its place is not that of a call.
    // A root has no place, and one of these unless its paths are whole.
    TT_HEAP_NODE_CUT = 1 << 2,
    TT_HEAP_NODE_BEYOND_CAP = 1 << 3,
};

// One step of a call path. `place` is within the call that leads on.
typedef struct TtHeapNode {
    const struct TtHeapNode *parent; // NULL for a root.
    TtPlace place;
    uint64_t flags;
} TtHeapNode;

typedef struct {
    uint64_t blocks, bytes;
} TtHeapAmount;

// The blocks that one path got from one function, with sizes up to the same power of two.
typedef struct TtHeapAccount {
    TtHeapAmount allocated, live;
    // What was live at the peak of this number. If the heap has had a later one, that is `live`.
    TtHeapAmount peak;
    uint64_t peak_number;
    uint64_t temporary;
    uint64_t smallest, largest;
    void *owner; // The runtime's own state of its thread.
    const TtHeapNode *node;
    TtPlace allocator;
    struct TtHeapAccount *older;
} TtHeapAccount;

enum { TT_HEAP_CURVE_POINTS = 512, TT_HEAP_FIRST_SHIFT = 18, TT_HEAP_MAPPERS = 64 };

typedef struct TtSharedHeapThread {
    struct TtSharedHeapThread *older;
    const TtSharedThread *thread;
    TtHeapAccount *accounts;
    // The bytes that were live in those, plus one, late in each 2^`shift` of time since the heap
    // began; 0 where that has hardly changed.
    uint64_t shift;
    uint64_t curve[TT_HEAP_CURVE_POINTS];
} TtSharedHeapThread;

// The bytes that the call at a place took from the kernel, outside any allocator.
typedef struct {
    TtPlace place;
    uint64_t bytes;
} TtHeapMapper;

// A process begins a new one at each reset.
typedef struct TtSharedHeap {
    uint64_t peak_number; // Counts the times that it was larger than ever.
    uint64_t epoch;       // The header's.
    TtSharedHeapThread *threads;
    int64_t began;
    _Alignas(TT_CACHE_LINE) uint64_t peak;
    int64_t peak_time;
    uint64_t lost; // Calls of the allocator that could not be recorded.
    TtHeapMapper mappers[TT_HEAP_MAPPERS];
} TtSharedHeap;
