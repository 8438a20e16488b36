// What is known of a module's code while its patches are planned.
//
// Planning runs in steps, one file each: sweep.c decodes all the code, pointers.c finds the ways
// into it through data, x86_64/loads.c the library calls through registers, x86_64/clones.c the
// raw clones, entries.c judges each function and placement.c finds room for its jump. Then
// call-sites.c chooses the calls that get counter stubs or, where every call is timed, returns.c
// finds room at the returns, and x86_64/intercepts.c before some system calls. Last, x86_64/emit.c
// writes the code.
#pragma once

#include "collector/host/patch/function-filter.h"
#include "collector/host/patch/x86_64/decode.h"
#include "collector/protocol/plan.h"
#include "data/symbols/elf-contents.h"

// The section that lists the compiler's pads. Nothing jumps through it.
#define TT_PAD_LIST "__patchable_function_entries"

// What is known of one byte of code.
typedef enum {
    TT_MARK_START = 1 << 0,          // An instruction begins here.
    TT_MARK_ENTRY = 1 << 1,          // So does a range.
    TT_MARK_LOCAL = 1 << 2,          // Its own range branches here.
    TT_MARK_FOREIGN = 1 << 3,        // An edge leads here,
    TT_MARK_CALLED = 1 << 4,         // by a call,
    TT_MARK_JUMPED = 1 << 5,         // or by an unconditional jump.
    TT_MARK_PINNED = 1 << 6,         // It may be reached in a way that cannot be redirected.
    TT_MARK_DATA = 1 << 7,           // It is read or written as data.
    TT_MARK_FREE = 1 << 8,           // It never runs, and no patch has taken it yet.
    TT_MARK_MOVED = 1 << 9,          // It runs in a trampoline instead.
    TT_MARK_MCOUNT = 1 << 10,        // A call of gprof's mcount begins here.
    TT_MARK_SENSITIVE = 1 << 11,     // What begins here needs its true return address.
    TT_MARK_RETURNS_FLAGS = 1 << 12, // Its caller tests the flags that it leaves.
    TT_MARK_WANTED = 1 << 13,        // The edges that lead here are of interest.
    TT_MARK_MCOUNT_PLT = 1 << 14,    // The PLT entry of mcount begins here.
    TT_MARK_TAKEN = 1 << 15,         // A patch overwrites it.
    TT_MARK_WAYS_IN = TT_MARK_ENTRY | TT_MARK_LOCAL | TT_MARK_FOREIGN | TT_MARK_PINNED,
} TtMark;

typedef enum {
    TT_RANGE_UNDECODABLE = 1 << 0,
    TT_RANGE_FRAGMENT = 1 << 1,         // Part of another function.
    TT_RANGE_PROLOGUE = 1 << 2,         // Its first instruction cannot be the head of a loop.
    TT_RANGE_LANDING = 1 << 3,          // It begins with endbr64.
    TT_RANGE_NEEDS_FLAGS = 1 << 4,      // It tests the flags before it sets them.
    TT_RANGE_RED_ZONE = 1 << 5,         // It keeps data below the stack pointer.
    TT_RANGE_FALLEN_INTO = 1 << 6,      // The range before it does not end.
    TT_RANGE_CALLS_INSIDE = 1 << 7,     // It calls a label of its own.
    TT_RANGE_LEAVES = 1 << 8,           // It returns, or jumps away.
    TT_RANGE_REJOINS = 1 << 9,          // It jumps into the middle of another range.
    TT_RANGE_INDIRECT = 1 << 10,        // It jumps through a register or a table,
    TT_RANGE_COMPUTED = 1 << 11,        // to a sum.
    TT_RANGE_HAS_TABLE = 1 << 12,       // A jump table of its own was found.
    TT_RANGE_TAKES_LABEL = 1 << 13,     // It takes an address within itself.
    TT_RANGE_TABLE_LOOP = 1 << 14,      // A jump table of its own leads to its entry.
    TT_RANGE_FRAGMENT_LOOP = 1 << 15,   // A fragment of its own does.
    TT_RANGE_RESOLVER = 1 << 16,        // The loader calls it to choose an implementation.
    TT_RANGE_SHARES_RED_ZONE = 1 << 17, // What jumps to it may have left data for it there.
    TT_RANGE_DESCRIBED = 1 << 18,       // The unwind table describes its entry.
    TT_RANGE_WANTED = 1 << 19,          // It is to be measured.
    TT_RANGE_JUMPS_AWAY = 1 << 20,      // It jumps to other code, or to its entry for a new call.
    TT_RANGE_RUNS_ON = 1 << 21,         // Its last instruction goes on to what follows.
    TT_RANGE_RETURNS_PATCHED = 1 << 22, // Each "ret" leads to the runtime, so it needs no stub.
    TT_RANGE_SYSTEM_CALL = 1 << 23,     // It makes one,
    TT_RANGE_CLONES = 1 << 24,          // which may give another task its thread-local storage.
    TT_RANGE_KEEPS_TIMER = 1 << 25,     // The user wants every call of it timed.
    TT_RANGE_MAY_FORK = 1 << 26,        // A system call of its own may make a child process.
    TT_RANGE_LOCKS = 1 << 27,           // It takes a lock.
    TT_RANGE_GO = 1 << 28,              // It runs on a goroutine's stack.
    TT_RANGE_GO_SIGNALS = 1 << 29,      // It is Go's signal handler.
    TT_RANGE_UNCOUNTED = 1 << 30,       // It is patched only because it is an allocator.
} TtCodeRangeTraits;

typedef enum {
    TT_WAY_NONE,
    TT_WAY_JUMP,    // A jump at `site`, or a short one to a jump at `hop`.
    TT_WAY_CALLERS, // Every call of it is redirected.
} TtWay;

// What the stubs of a function copy of it; see traces.h.
typedef struct {
    guint64 end;            // Of the first part, which begins with the displaced instructions.
    guint64 next, next_end; // If not 0, a jump at `end` is left out, and these come in its place.
    gboolean jumps_back;    // Its last instruction may go on to the next.
} TtTrace;

// A function, or a fragment of one.
typedef struct TtCodeRange {
    guint64 address, end;
    const TtElfFunction *function;
    const struct TtCodeRange *owner; // Of a fragment: the function that jumps into it, if known.
    const char *reason;              // Why it is skipped, untranslated.
    guint32 traits;                  // TtCodeRangeTraits.
    guint32 prologue;                // No label that a table could hold is nearer its entry.
    guint8 allocator;                // TtAllocatorKind, if allocations are recorded.

    TtWay way;
    guint64 site, hop;
    guint64 moved_end; // The instructions from `site` to here run in the trampoline.
    TtTrace trace;
    guint32 taken;    // Bytes from `site` on that are overwritten.
    gboolean settled; // No more may be.
    guint32 trampoline;
    guint32 way_in; // That, or its cache of callers.
} TtCodeRange;

// A direct branch out of a range, or a call.
typedef struct {
    guint64 target, from;
    guint32 range;
    guint8 flow;
    guint8 tested; // How far after a call an instruction tests flags that nothing has set since.
} TtEdgeOut;

// A branch that is to reach a trampoline, if need be through a jump at `hop`.
typedef struct {
    guint64 address, hop;
} TtDetour;

// Instructions that end in "ret" or a tail jump, or before a system call, and are moved, to make
// room for a jump at `address`.
typedef struct {
    guint64 address, end;
    guint64 hop;          // If not 0, the jump is a short one to a jump here.
    gboolean joins_entry; // They follow those that the entry displaces, and need no jump.
} TtExitSite;

// A function that the module reaches through its global offset table.
typedef struct {
    guint64 slot;
    guint64 definition; // Where the module itself defines it, or 0.
    gboolean wanted;    // Its calls are counted here, as library calls.
    gboolean sensitive, keeps_timer, locks, is_leaf, is_intrinsic, is_mcount;
    guint32 trampoline; // 0 until it has one.
    guint32 way_in;     // That, or its cache of callers.
} TtImport;

// A call or a tail jump that is counted where it stands. With only `callee` it is a direct one, and
// with only `import` a library call. With both it goes through the GOT to a function of the module
// itself, unless the loader binds it to another. With neither its target is known only as it runs.
typedef struct {
    guint64 address;
    const TtCodeRange *callee;
    const TtImport *import;
    guint64 slot; // If not 0, the GOT slot that holds the target.
    guint32 stub; // 0 until it has one.
    guint8 size, is_jump, through_plt;
} TtCallSite;

// An address in data that a range uses, where a jump table may be.
typedef struct {
    guint64 address;
    guint32 range;
    gboolean absolute;
} TtTableUse;

typedef struct {
    TtElf *elf;
    TtDecoder *decoder;
    guint64 start, end; // Of all executable sections.
    guint16 *marks;     // TtMark, for each byte.
    GArray *imports;    // TtImport, by slot.
    GArray *ranges;     // TtCodeRange, by address.
    GArray *edges;      // TtEdgeOut, by the address that they come from.
    GArray *ways_in;    // Those of them that lead to functions that are hard to patch, by target.
    GArray *tables;     // TtTableUse
    GArray *padding;    // guint64: where each run of filler after the end of a flow begins.
    // guint64: where mcount is called, or a wanted import is called, jumped to or loaded.
    GArray *import_sites;
    GArray *indirect;   // guint64: other jumps through a pointer, and calls through the GOT.
    GArray *call_sites; // TtCallSite, by address.
    GArray *detours;    // TtDetour
    GArray *returns;    // guint64: where each "ret" is.
    GArray *exit_sites; // TtExitSite, by address.
    GArray *intercepts; // guint64: the system calls that pass the runtime, by address.
    gboolean calls_mcount;
    gboolean attached;         // Nothing stands in for the C library's functions then.
    gboolean times_every_call; // Trampolines lead straight to the timers, and no call has a stub.
    gboolean freestanding;     // It is for that runtime; see freestanding.h.
    guint missed_clones;       // System calls that it has to see, and that cannot be intercepted.
    guint64 loader_hook;       // The function whose calls pass the runtime, or 0.
    guint64 go_start, go_end;
} TtCodeMap;

// Takes `imports`. NULL if the module has no code, more than a jump can span, or sections that
// overlap.
TtCodeMap *tt_code_map_new(TtElf *elf, GArray *imports);
void tt_code_map_free(TtCodeMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtCodeMap, tt_code_map_free)

// Each is NULL if there is none.
TtCodeRange *tt_code_map_range_at(const TtCodeMap *map, guint64 address);
TtImport *tt_code_map_import(const TtCodeMap *map, guint64 slot);
TtCallSite *tt_code_map_call_site(const TtCodeMap *map, guint64 address);

gboolean tt_code_map_decode(const TtCodeMap *map, guint64 address, TtInstruction *instruction);

// Whether any of the bytes from `from` to `to` has any of these marks.
gboolean tt_code_map_any(const TtCodeMap *map, guint64 from, guint64 to, guint marks);
void tt_code_map_change(TtCodeMap *map, guint64 from, guint64 to, guint set, guint clear);

// Whether a jump at `from` to `target`, in `range`, goes on with the same call of it.
gboolean tt_code_map_is_loop(const TtCodeMap *map, const TtCodeRange *range, guint64 from,
                             guint64 target);

static inline guint tt_marks(const TtCodeMap *map, guint64 address) {
    return address - map->start < map->end - map->start ? map->marks[address - map->start] : 0;
}

static inline void tt_mark(TtCodeMap *map, guint64 address, guint marks) {
    if (address - map->start < map->end - map->start)
        map->marks[address - map->start] |= marks;
}

static inline TtCodeRange *tt_code_range(const TtCodeMap *map, guint index) {
    return &g_array_index(map->ranges, TtCodeRange, index);
}

// Takes five unused bytes that a short branch ending at `from` can reach; 0 if there are none.
guint64 tt_code_map_take_hop(TtCodeMap *map, guint64 from);

// The function that a range is, or is a fragment of, if that is patched; otherwise NULL.
static inline const TtCodeRange *tt_patched_function(const TtCodeRange *range) {
    const TtCodeRange *function = range->traits & TT_RANGE_FRAGMENT ? range->owner : range;
    return function && function->way != TT_WAY_NONE && !(function->traits & TT_RANGE_UNCOUNTED)
               ? function
               : NULL;
}

// The steps, in order.
void tt_code_map_sweep(TtCodeMap *map);
void tt_code_map_follow_pointers(TtCodeMap *map);
void tt_code_map_sift_loads(TtCodeMap *map);
gboolean tt_code_map_find_clones(TtCodeMap *map); // Whether there are any.
void tt_code_map_judge(TtCodeMap *map, TtFunctionFilter filter, gpointer data);
void tt_code_map_place(TtCodeMap *map);
void tt_code_map_place_call_sites(TtCodeMap *map);
void tt_code_map_place_returns(TtCodeMap *map);

// Returns how many system calls it had to leave that may be of interest. With `suspects` it is the
// only step, and looks only at the functions that hold those addresses.
guint tt_code_map_place_intercepts(TtCodeMap *map, const GArray *suspects);

// Finds those addresses, as guint64, by a search that is far quicker than a sweep.
GArray *tt_module_find_intercept_suspects(TtElf *elf, gboolean freestanding);

// Whether that code is where a C library lets a thread be cancelled. Its signal handler
// knows that place by its address, so none of it may move.
gboolean tt_code_map_is_cancellation_point(const TtCodeMap *map, guint64 start, guint64 end);

// NULL if nothing is to be patched. The calls of mcount are removed if `without_mcount` is set.
TtPlan *tt_code_map_emit(TtCodeMap *map, gboolean without_mcount);
