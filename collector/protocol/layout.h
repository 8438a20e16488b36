// The shared memory of a recording: all that the runtime and the host have in common.
//
// It is one System V segment, marked for removal as soon as it is made, so it needs no descriptor
// and vanishes with its last user. A TtHeader comes first, then chunks that processes take: runs of
// them for their threads' blocks of counters, and after those single ones for records. Pointers are
// those of the process that wrote them. Records are published last field last, at the head of their
// lists, so the host can read them at any moment. The program can overwrite any of it, so the host
// trusts none of it.
#pragma once

#include "collector/protocol/crash-note.h"
#include "collector/protocol/filter-store.h"
#include "collector/protocol/slot-page.h"

#include <stdbool.h>
#include <stdint.h>

#define TT_LAYOUT_MAGIC 0x0A65657274656B74U // The last byte counts changes to this file.
#define TT_SEGMENT_VARIABLE "TICKTREE_SEGMENT"
#define TT_RUNTIME_NAME "libticktree-runtime.so"

enum {
    TT_CACHE_LINE = 64,
    TT_CHUNK_SIZE = 32768,
    TT_TIME_PER_NS = 16, // Times are in sixteenths of a nanosecond, as overheads need fractions.
    TT_SLOW_CALLS = 128, // For each thread.
    TT_REGIONS = 1024,   // Likewise.
    TT_PAUSE_HISTORY = 8192,
    TT_REQUESTS = 32,
    TT_TEXT_SIZE = 4096,
    TT_PLAN_PIECE = TT_TEXT_SIZE - 1,
    TT_BLOCK_BUCKETS = 32,
    TT_BLOCKS = 8,
};

// A place in the code, the same in every process: a module's id and an address in its file.
typedef uint64_t TtPlace;

enum {
    TT_MODULE_UNKNOWN = 0,    // The address is one in memory.
    TT_MODULE_NAMED = 0xFFFF, // The address is the id of a region's name.
    TT_PLACE_BITS = 48,
};

static inline TtPlace tt_place(uint32_t module, uint64_t address) {
    return (uint64_t)module << TT_PLACE_BITS | (address & ((1ULL << TT_PLACE_BITS) - 1));
}

static inline uint32_t tt_place_module(TtPlace place) {
    return (uint32_t)(place >> TT_PLACE_BITS);
}

static inline uint64_t tt_place_address(TtPlace place) {
    return place & ((1ULL << TT_PLACE_BITS) - 1);
}

// A call that takes this many times as long as a timer is hardly changed by it.
enum { TT_UNDISTURBED_TIMERS = 20 };

typedef struct TtContext TtContext;

typedef struct {
    TtContext *context;
    int64_t start, duration;
} TtLongCall;

// The durations of one function's calls in one thread.
typedef struct TtTimes {
    uint32_t epoch; // They are void unless this is the header's.
    uint32_t depth; // Beyond the cap: its open calls.
    uint64_t timed;
    int64_t min;
    TtLongCall longest;
    uint64_t *blocks[TT_BLOCKS]; // Of TT_BLOCK_BUCKETS counts each, made when first needed.
    struct TtTimes *older;
    TtPlace function;
    TtContext *checked;  // Beyond the cap: the last path searched for this function,
    uint32_t on_checked; // and whether it was there.
    uint32_t outliers;   // See durations.c.
} TtTimes;

// Four buckets for each power of two of nanoseconds.
static inline uint32_t tt_bucket_of(uint64_t ns) {
    uint32_t power = 63 - (uint32_t)__builtin_clzll(ns | 4);
    return 4 * (power - 2) + (uint32_t)(ns >> (power - 2));
}

static inline uint64_t tt_bucket_floor(uint32_t bucket) {
    return bucket < 4 ? bucket : (uint64_t)(4 + bucket % 4) << (bucket / 4 - 1);
}

enum {
    TT_CONTEXT_RECURSIVE = 1, // Its function is already on the path above it.
    TT_CONTEXT_FLAT = 2,      // Beyond the cap: it stands for all further paths to its function.
};

// A call path. Recursion is folded so that a path holds exactly the functions on the real stack:
// all calls of functions already running become children of the last function that was new.
struct TtContext {
    int64_t self;     // While it was the innermost timed call.
    int64_t overhead; // Already taken off `self`.
    int64_t waiting;  // The part of `self` that the thread spent off a processor.
    int64_t entered;  // When its open timed call began, or 0.
    TtTimes *times;
    TtContext *parent, *older;
    TtPlace function;
    uint64_t flags;
    int64_t stolen;        // Part of `self`, spent in signal handlers that interrupted a hook.
    int64_t overflow_time; // Not part of `self`: spent below it, in flat contexts.
};

enum {
    TT_ARC_PATCHED = 1 << 0,      // Seen through a patch, not a compiler's hook.
    TT_ARC_INLINED = 1 << 1,      // It shares its caller's machine frame.
    TT_ARC_TAIL = 1 << 2,         // It took over its caller's machine frame.
    TT_ARC_REGION = 1 << 3,       // Begun and ended by the program.
    TT_ARC_BARE = 1 << 4,         // Counted, with no frame and no time.
    TT_ARC_KIND = 0x1F,           // The flags above, which the caller of the runtime gives.
    TT_ARC_EXCLUDED = 1 << 5,     // The user left the function out, so `to` is `from`.
    TT_ARC_RECURSIVE = 1 << 6,    // The function was already running.
    TT_ARC_ALWAYS_TIMED = 1 << 7, // The user wants every call timed.
};

// How a call reaches the runtime, each at its own cost.
typedef enum { TT_ROUTE_HOOKS, TT_ROUTE_RETURNS, TT_ROUTE_STUB, TT_ROUTES } TtRoute;

// How often the calls from one site are timed; see runtime/timing/pacing.h.
typedef struct {
    int64_t last;            // When one was last timed.
    int32_t debt;            // How far it is ahead of its share of timed calls.
    uint16_t stride;         // The calls to leave out between two that are, on average,
    uint16_t skipped;        // and after the last.
    uint32_t weight;         // The calls that the last timed one stands for.
    uint32_t streak : 30;    // About how many frequent ones it has made since a long one.
    uint32_t is_resting : 1; // See runtime/counters/rests.h.
    uint32_t is_lock : 1;    // One that was always free may yet be contended.
} TtPacing;

// The calls of one function from one site in one context. A call that is only counted touches the
// first line, and a brief one the first two.
typedef struct TtArc {
    // Guesses at the next call, from the last time: the first call that this one made, and the call
    // that followed this one. Never NULL.
    struct TtArc *first, *next;
    uintptr_t key_function, key_site;
    uint64_t calls;
    uint64_t next_timed; // The value of `calls` at which a call is next timed.
    uintptr_t gap;       // The least distance from the caller's stack pointer to the hook's.
    union {
        uintptr_t size; // For a hook: from the callee's stack pointer to the top of its frame.
        uintptr_t stub; // For a patch that needs one: where its trampoline goes on, or 0.
    };

    TtContext *to, *from;
    union {
        struct {                              // If every call is timed; see brief.h.
            uint64_t cycles;                  // Of its brief calls, as read.
            uint64_t usual_from, usual_below; // Those that are known to set no record.
        };
        TtPacing pacing; // Otherwise, for a hook.
    };
    uint64_t *block; // The first of its function's histogram.
    const struct TtBriefScale *scale;
    int64_t inclusive; // Where it was not already running, brief calls aside.

    uint64_t timed; // Calls that were the owner: neither untimed nor brief.
    struct TtArc *older;
    TtPlace function, site;
    TtPlace variant; // Tells apart calls whose `site` is the same but whose keys are not.
    uintptr_t return_address;
    uint32_t serial; // Of its process.
    uint8_t flags;
    uint8_t route; // TtRoute.
    bool is_library_call;
    TtPacing *paced_by; // `pacing`, or that of its site's counter; NULL if every call is timed.
} __attribute__((aligned(TT_CACHE_LINE))) TtArc;

_Static_assert(sizeof(TtArc) == 3 * (uint64_t)TT_CACHE_LINE, "an arc is three cache lines");

// TtSharedThread.state. Inside a hook it is the stack pointer. Outside, it is TT_STATE_IDLE plus
// the address of the guess at the next call: `first` in the arc of the current call, or with
// TT_STATE_AFTER `next` in the arc of the call that has just returned.
enum { TT_STATE_IDLE = 1, TT_STATE_AFTER = sizeof(TtArc *) };

// TtSharedThread.tick, which the host changes often while calls are brief.
enum {
    TT_TICK_COUNTING = 1, // Added to `calls` on each entry.
    TT_TICK_STEP = 16,
};

enum {
    TT_COUNTER_LOOKED_UP = 1 << 0, // `site` is a return address, not the place of a counter stub.
    TT_COUNTER_TAIL = 1 << 1,      // `caller` jumped to the function, though `site` is not in it.
    TT_COUNTER_IGNORED = 1 << 2,   // Of a jump to code that is not counted.
    TT_COUNTER_OUTSIDE = 1 << 3,   // `site` may be in code that is not counted.
    TT_COUNTER_SLOW = 1 << 4,      // Every call has to come to the runtime, timed or not.
    TT_COUNTER_CACHED = 1 << 5,    // Its slot is in a cache, after that of its key.
    TT_COUNTER_RESTED = 1 << 6,    // No timed call stands for some of its calls, which were short.
};

// The calls of one patched function from one site in one thread. They are the sum of `own` and of
// the site's slot in the thread's block, which are as in counter.h.
typedef struct TtCallCounter {
    uintptr_t key; // What a look-up compares; 0 after its module was unloaded.
    uint64_t own;
    uintptr_t body; // Where a jump goes on to.
    uint32_t slot;  // Plus one; 0 if it has none.
    uint16_t flags;
    uint32_t granted; // With TT_COUNTER_SLOW, the calls still to be left untimed.
    uint64_t lately;  // See tt_counter_calls().
    int64_t paused;   // The calls made during pauses; during one, less all calls.
    struct TtCallCounter *older;
    TtPlace function, site;
    TtPlace caller; // The innermost open call, for a site outside the counted code; or 0.
    TtPacing pacing;
} TtCallCounter;

typedef struct TtSharedThread {
    uintptr_t state;
    uint64_t tick;    // Written by the host.
    TtContext *owner; // Of the innermost timed call.
    int64_t last;     // The thread's own time at the last timed event.
    int64_t skew;     // The clock minus the thread's own time: overhead and pauses so far.
    uint64_t pause;   // The header's `pause` as far as it is in `skew`.

    _Alignas(TT_CACHE_LINE) struct TtSharedThread *older;
    // The tree for signal handlers that interrupt this one's hooks, and the reverse.
    struct TtSharedThread *nested, *outer;
    TtContext *contexts; // The last is the root, which stands for no function.
    TtArc *arcs;         // The last leads to the root.
    TtTimes *times;
    TtCallCounter *counters;
    TtSlotPage *pages;
    uint64_t *block; // Where its GS base points, or NULL.
    uint32_t block_slots;
    int32_t tid;
    uint32_t count; // Threads that have used this record, one after another.
    uint32_t ended;
    uint32_t epoch;       // Of `slowest`.
    int64_t user, system; // Nanoseconds, of the threads that have ended.
    int64_t repairs, lost;
    // The clock minus the thread's CPU time: when it last read that, and as its process ended.
    int64_t off_cpu, final_off_cpu;
    char name[16];
    TtLongCall slowest[TT_SLOW_CALLS];
    TtLongCall *regions; // The TT_REGIONS longest, or NULL. They are of the same epoch.
} TtSharedThread;

// Where a process has the area of a plan, by which the sampler finds its way through that.
typedef struct TtSharedArea {
    struct TtSharedArea *older;
    uint64_t address, bias;
    int64_t plan;   // The segment that it came in.
    int64_t mapped; // When.
} TtSharedArea;

enum { TT_RETURNS_PER_CHUNK = TT_CHUNK_SIZE / sizeof(uint64_t), TT_RETURN_CHUNKS = 128 };

// One program image: fork and exec each begin another.
typedef struct {
    TtSharedThread *threads;
    int64_t ended;            // When it exited or called exec, or 0.
    uint32_t counters_paused; // As far as its counters' `paused` have it.
    TtSharedArea *areas;
    uint64_t runtime, runtime_size; // Where it has the freestanding runtime, which is in no file.
    // Its return stubs, and the return address that each stands in for.
    uint64_t stubs, stub_size;
    uint64_t *return_addresses[TT_RETURN_CHUNKS];
    struct TtSharedHeap *heap; // See heap.h; NULL until it allocates.
} TtSharedProcess;

typedef enum {
    TT_REQUEST_START,     // address: the process; value: the header.
    TT_REQUEST_MODULE,    // address: one within it; text: its name; `module`: how it is loaded.
                          // Gives an id, the rest of `module`, and a plan's segment in `value`. If
                          // `text` then names the plan's file, the segment is empty until the next.
    TT_REQUEST_PLAN,      // value: a plan's segment; address: an offset. Gives the plan's size, and
                          // in `text` TT_PLAN_PIECE bytes from there on.
    TT_REQUEST_UNPATCHED, // address: a module's id; value: why its plan was not applied.
    TT_REQUEST_FILTER,    // address: a function's place. Gives TT_FILTER_* flags.
    TT_REQUEST_NAME,      // text: a region's name. Gives its id.
    TT_REQUEST_INLINED,   // address: a place. Gives 1 + the inlined functions around it, or 0.
    TT_REQUEST_EXEC,      // text: a program; value: the user. Gives whether, and what, to preload.
                          // address: the thread that is about to execute it, or 0.
    TT_REQUEST_FOLLOW,    // value: a process to wait for.
    TT_REQUEST_EXTENT,    // address: a place. Gives the bytes of its function before it, times
                          // 2^32, plus those from it on; or 0.
    TT_REQUEST_OMISSION,  // value: a TtOmission; text: a program.
    TT_REQUEST_CREATOR,   // value: a segment. Gives the pid of its creator, or 0.
    TT_REQUEST_THROWS,    // address: a place. Gives whether its module raises exceptions.
    TT_REQUEST_THREAD,    // value: a thread's id in another pid namespace. Gives the host's for it.
    TT_REQUEST_KINDS,
} TtRequestKind;

enum { TT_FILTER_EXCLUDED = 1, TT_FILTER_ALWAYS_TIMED = 2 };

// Why some calls go uncounted, or astray.
typedef enum {
    TT_OMISSION_NO_RUNTIME,    // A child could not reach the runtime's file or the segment.
    TT_OMISSION_ADDRESS_LIMIT, // A child would have no room for the segment.
    TT_OMISSION_SECCOMP,       // A child inherits a filter that forbids the runtime to start.
    TT_OMISSION_WORDEXP,       // The C library may start a shell unseen.
    TT_OMISSION_NAMESPACE,     // The loader is not watched, and dlmopen was used.
    TT_OMISSION_SHARED_STATE,  // A clone shares a thread's local storage.
    TT_OMISSION_GMON,          // A pause left the counts for gmon.out incomplete.
    TT_OMISSION_PREEMPTED,     // A signal handler left a hook for another coroutine.
} TtOmission;

enum { TT_REQUEST_FILLING, TT_REQUEST_ASKED, TT_REQUEST_ANSWERED };

typedef struct {
    uint64_t bias;
    uint32_t slots;       // Those that the process has given out so far.
    bool is_isolated;     // In a namespace of dlmopen.
    bool is_freestanding; // The runtime is; see freestanding.h.
    bool continues;       // No module has come or gone since the process last asked.
} TtModuleLoading;

// Its addresses are those of its file.
typedef struct {
    TtModuleLoading loading;
    uint64_t start, end;
    uint64_t d_hook;       // The entry hook of a D profiler that is linked in, or 0.
    uint64_t unwind_index; // Its .eh_frame_hdr, or 0.
    bool uses_gs;          // It wants the GS segment for itself.
    bool is_repeat;        // The process is; see host/ipc/repeats.h.
    bool maps_code; // It may take the patched code from the plan's file, as well as the area.
} TtModuleFacts;

// A question from the runtime, which waits for the answer.
typedef struct {
    int32_t pid;    // 0 while the slot is free; -1 if the host's is unknown.
    uint32_t stage; // A futex.
    uint32_t kind;
    uint32_t serial;
    uint64_t address;
    int64_t value, answer;
    TtModuleFacts module;
    char text[TT_TEXT_SIZE];
} TtRequest;

typedef enum { TT_CLOCK_CYCLES, TT_CLOCK_WALL } TtClockKind;

// What one call costs, as the first process measures it.
typedef struct {
    int32_t inner, outer; // A timed call: the parts that fall to the callee and to the caller.
    int32_t brief_inner, brief_outer; // In cycles.
} TtCallCost;

typedef struct {
    uint64_t magic;
    uint64_t size;
    uint64_t epoch_ticks; // The clock's reading at time 0.
    uint64_t scale;       // Time for each tick of the clock, times 2^(64 - TT_SCALE_WHOLE_BITS).
    uint64_t vdso_clock;  // The offset of clock_gettime in the vDSO, or 0.
    uint64_t pid_namespace;
    uint64_t pause; // See tt_paused_time().
    int64_t began;  // When the last reset was, or 0.
    uint32_t clock; // TtClockKind.
    uint32_t epoch; // Counts resets.
    TtCallCost cost[TT_ROUTES];
    uint32_t time_every_call, has_filters, has_time_patterns;
    uint32_t max_paths;
    uint32_t first_block_chunk, block_chunks; // Those that are kept for blocks of counters.
    uint32_t chunk_count;
    int32_t segment;

    _Alignas(TT_CACHE_LINE) uint32_t paths;
    uint32_t capped, calibrated;
    uint32_t has_untimed_calls; // From then on the timers no longer see the whole of a path.
    uint32_t next_block_chunk;  // Where to look first.
    uint32_t next_serial;
    uint32_t fresh_chunk; // This one and those after it have never been used.
    uint32_t chunks_in_use;
    uint64_t free_chunks; // A list through `chunks`: the first, and a count of changes above it.
    uint64_t lost_threads;

    // The id of the host's thread, as a robust futex: the kernel clears it if that thread dies.
    _Alignas(TT_CACHE_LINE) uint32_t host;
    uint32_t doorbell;      // A futex.
    uint32_t rang_silently; // A runtime may not wake the host, which has to look more often.
    uint32_t vacated;       // A futex, which counts the slots that were freed.
    TtRequest requests[TT_REQUESTS];
    TtFilterStore filters;
    TtCrashNote crashes[TT_CRASH_NOTES];

    // For the sampler, which comes to a sample later: twice the time of each of the last changes of
    // `pause`, plus one where it paused.
    uint64_t pause_changes, pause_history[TT_PAUSE_HISTORY];

    struct {
        uint32_t serial; // Of the process that holds it, or 0.
        uint32_t next_free;
    } chunks[];
} TtHeader;

// `scale` is a fixed-point factor from ticks to time, with this many bits before the point. The
// ticks are shifted left by as many, and still last for months. That way only the high half of the
// product is needed, and shifting across its two halves would be slow.
#ifdef __x86_64__
enum { TT_SCALE_WHOLE_BITS = 6 };
#else
enum { TT_SCALE_WHOLE_BITS = 10 };
#endif

static inline int64_t tt_time_of(uint64_t ticks, uint64_t scale) {
    return (int64_t)((__extension__(unsigned __int128)(ticks << TT_SCALE_WHOLE_BITS) * scale) >>
                     64);
}

// TtHeader.pause is one word, so that it changes at once. While counting, it is twice the time
// spent paused; while paused, twice the time spent counting, plus one.
static inline bool tt_is_paused(uint64_t pause) {
    return pause & 1;
}

static inline int64_t tt_paused_time(uint64_t pause, int64_t now) {
    return tt_is_paused(pause) ? now - (int64_t)(pause >> 1) : (int64_t)(pause >> 1);
}

static inline void tt_set_paused(TtHeader *header, bool paused, int64_t now) {
    uint64_t old = __atomic_load_n(&header->pause, __ATOMIC_RELAXED);
    while (tt_is_paused(old) != paused) {
        int64_t other = now - (int64_t)(old >> 1);
        uint64_t changed = (uint64_t)(other > 0 ? other : 0) << 1 | paused;
        if (__atomic_compare_exchange_n(&header->pause, &old, changed, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED)) {
            uint64_t index = __atomic_fetch_add(&header->pause_changes, 1, __ATOMIC_RELAXED);
            header->pause_history[index % TT_PAUSE_HISTORY] = (uint64_t)now << 1 | paused;
            break;
        }
    }
}
