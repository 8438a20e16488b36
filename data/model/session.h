// The session: one profile, immutable once built, whatever its source.
//
// Tables are GArrays of plain structs, indexed by TtId. None is NULL; one that the source does not
// have is empty. Strings belong to the session, and NULL means unknown. All text is valid UTF-8
// except symbols and paths, which keep their bytes.
//
// `tree`, `func` and `time` are of `info.event`, which in a recording is elapsed time. Where
// `info.has_waiting`, the `waiting` fields beside them hold the time spent off a processor, so that
// running is elapsed less waiting. In other sessions those fields are 0 and mean nothing.
#pragma once

#include "data/model/heap.h"
#include "data/model/histogram.h"
#include "data/model/waits.h"

#include <glib.h>

typedef guint32 TtId;
#define TT_NO_ID G_MAXUINT32

// A count or a time that the source does not hold. It is shown as unknown, never as 0.
#define TT_UNKNOWN G_MININT64

#define TT_UNIT_NS "ns"
#define TT_UNIT_TICKS "ticks" // Of a timer, as in trace.log.
#define TT_UNIT_BYTES "bytes"
#define TT_UNIT_ALLOCATIONS "allocations"
#define TT_UNIT_SAMPLES "samples" // Interrupts of a sampling profiler.

// What a session's figures measure. These numbers are in session files.
typedef enum {
    TT_EVENT_ELAPSED, // Running and waiting together; also the only event of an imported profile.
    TT_EVENT_RUNNING, // On a processor, in the program or in the kernel for it.
    TT_EVENT_WAITING, // Blocked, asleep, or ready and not running.
    // Of the heap; see heap.h.
    TT_EVENT_ALLOCATIONS,
    TT_EVENT_ALLOCATED,
    TT_EVENT_PEAK,
    TT_EVENT_LEAKED,
    TT_EVENT_TEMPORARY,
    TT_EVENT_COUNT,
} TtEventId;

// The events that are times come first.
#define TT_TIME_EVENTS TT_EVENT_ALLOCATIONS

typedef enum {
    TT_FUNCTION_LIBRARY = 1 << 0,   // Seen only at the boundary of its module.
    TT_FUNCTION_ESTIMATED = 1 << 1, // Its func time rests on calls that were not timed.
    TT_FUNCTION_TOO_SHORT = 1 << 2, // A call is short beside the cost of observing it.
    TT_FUNCTION_SUSPECT = 1 << 3,   // The source's own figures contradict each other.
    TT_FUNCTION_SYNTHETIC = 1 << 4, // A bucket or a group, with no symbol in any binary.
    TT_FUNCTION_REGION = 1 << 5,    // A region that the program named itself.
    TT_FUNCTION_ROOT = 1 << 6,      // Its source counted no calls; `calls` stands in with 1.
    TT_FUNCTION_LOCAL = 1 << 7,     // Static: `file` is part of what identifies it.
    TT_FUNCTION_UNTIMED = 1 << 8,   // Only counted: its caller has its time, and 0 stands in.
    TT_FUNCTION_INLINED = 1 << 9,   // The inlined copies of a function, apart from any other.
    TT_FUNCTION_SPLIT = 1 << 10,    // It includes ".part" pieces, which have symbols of their own.
} TtFunctionFlags;

// What programs call each flag, by the number of its bit. NULL follows the last.
extern const char *const tt_function_flag_names[];

typedef struct {
    const char *path;
    const char *build_id; // In hexadecimal.
    const char *method;   // "hooks", "pg", "pads", "patch", "d", "sample"; NULL if not covered.
    const char *note;     // Why it is not covered, or only in part.
    gint64 modified;      // Seconds since 1970, or 0.
    guint32 functions_found, functions_covered;
    gboolean stripped; // No debug information was found for it.
} TtModule;

typedef struct {
    const char *symbol; // As the linker knows it; never NULL.
    const char *name;   // Demangled; never NULL.
    const char *file;
    // Tells apart static functions of one name and file, as from a header; otherwise NULL.
    const char *compile_unit;
    TtId module;
    guint32 line;    // 0 if unknown.
    guint64 address; // As in the module's file; 0 if unknown.
    guint32 size;    // Bytes of code; 0 if unknown.
    guint32 flags;   // TtFunctionFlags.
    gint64 calls, tree, func;
    gint64 raw_tree, raw_func; // Before the collector's overhead was removed.
    gint64 waiting_tree, waiting_func;
} TtFunction;

typedef struct {
    TtId caller, callee;
    gint64 calls;
    gint64 time; // In the callee and below it. Calls of a function already running add none.
    gint64 waiting;
} TtEdge;

// One thread's exact count of the calls from one function to another, in a session whose paths
// come from samples and so have no counts.
typedef struct {
    TtId thread;
    TtId caller; // TT_NO_ID if the calls came from code that is not counted.
    TtId callee;
    gint64 calls; // TT_UNKNOWN where a filter has kept only some of them.
} TtCount;

// Where a signal killed a process. That code may have no row among the functions.
typedef struct {
    const char *function; // The innermost that is not in a system library, demangled; or NULL.
    const char *callee;   // The library's function that it was calling, or NULL.
    const char *file;     // In `function`.
    guint32 line;
    gint32 signal; // 0 if none was noted.
} TtCrash;

typedef struct {
    const char *command; // See command-line.h.
    gint32 pid;
    TtId parent;
    gint32 status; // As from waitpid(), or -1.
    guint32 count; // More than 1 where ended processes were summed into this one.
    TtCrash crash;
} TtProcess;

typedef struct {
    const char *name;
    TtId process;
    gint32 tid;
    guint32 count;       // More than 1 where ended threads were summed into this one.
    gint64 user, system; // CPU time in nanoseconds.
} TtThread;

// A calling context. A parent comes before its children. `tree` is `func` plus the children's
// `tree`, so recursion never counts twice within one path.
typedef struct {
    TtId parent; // TT_NO_ID for a root.
    TtId function;
    TtId thread;
    gint64 calls, tree, func; // `calls` is TT_UNKNOWN on a sampled path.
    gint64 waiting_tree, waiting_func;
} TtNode;

// Those of `callee`'s calls that came from `caller` and not from its parent. Folded recursion and
// a cap on paths make these; with them, every edge's count follows from the nodes.
typedef struct {
    TtId caller, callee; // Nodes.
    gint64 calls;
} TtLink;

typedef struct {
    TtId caller, callee; // Functions.
    const char *file;
    guint32 line;
    gint64 calls, time, waiting; // As for an edge.
} TtSite;

// A call that the compiler replaced with the body of its function.
typedef struct {
    TtId outer; // The inlined call that it lies within, which comes before it; or TT_NO_ID.
    guint32 line, call_line;
    const char *symbol;
    const char *file, *call_file; // Where the function is defined, and where it is called.
} TtInlinedCall;

// An instruction of a function, or just a line if the source tells no more.
typedef struct {
    TtId function;
    TtId inlined;     // The innermost inlined call around it, or TT_NO_ID.
    guint64 address;  // Of any of its bytes, as in the module's file; 0 if unknown.
    const char *file; // In the innermost inlined function.
    guint32 line;
} TtLocation;

// A calling context by instruction, where a node is one by function. A parent comes before its
// children, and its location is their call. Recursion is folded, so a frame's node need not be a
// child of its parent's. A node's frames have its func time, or as much of it as was located.
typedef struct {
    TtId parent; // TT_NO_ID for a root, and where the callers' locations are unknown.
    TtId node;   // TT_NO_ID if the source has no paths.
    TtId location;
    gint64 func, waiting;
} TtFrame;

// One thread's exact count of the calls that one instruction made of a function.
typedef struct {
    TtId thread, location, callee;
    gint64 calls;
} TtLocationCount;

// What a source file held when its module was built.
typedef struct {
    const char *path;
    gint64 size;
    guint32 checksum; // CRC-32.
} TtSourceFile;

// How long single calls of one function took, callees included.
typedef struct {
    TtId function;
    guint32 first_bucket, bucket_count; // A run of `buckets`, in order of index.
    gint64 timed;                       // The calls that were timed one by one.
    gint64 min, max;
} TtDurations;

typedef struct {
    TtId function, thread;
    TtId node;              // Its call path, or TT_NO_ID.
    gint64 start, duration; // `start` counts from the beginning of the recording.
    gboolean unfinished;
} TtSlowCall;

// Nanoseconds since the recording began, from `from` up to but without `to`.
typedef struct {
    gint64 from, to;
} TtInterval;

// Part of a node's func time, spread evenly over `length` nanoseconds from `start`. It is one
// sample, or the sum of several. Those of one thread may overlap.
typedef struct {
    // Ids come first and leave no gap. Samples are summed only if all of them agree.
    TtId thread, node;
    TtId frame; // One of the node's, or TT_NO_ID.
    gint64 start, length;
    gint64 time, waiting; // Always elapsed time and its waiting, whatever the session's event.
} TtSample;

// What counts one thread's calls from one call site.
typedef struct {
    TtId thread;
    TtId caller, callee; // As in TtCount.
    guint32 line;
    const char *file;
    guint64 address; // With `caller`, that of its TtLocation; 0 if it has none.
} TtCounter;

// A moment at which the counters were read. Each reading's increments follow those of the last.
typedef struct {
    gint64 time;
    guint32 increments;
} TtReading;

// Calls since the reading before. One reading may have several for the same counter.
typedef struct {
    TtId counter;
    guint32 calls;
} TtIncrement;

// What is known of when things happened; see timeline.h.
typedef struct {
    TtInterval extent; // It holds all samples and readings.
    gint64 step;       // Samples were summed over this many nanoseconds; 0 if they were not.
    double period;     // The time of a sample that was drawn to stand for others then, or 0.
    double unit;       // The nanoseconds that a thread is busy for each unit of a figure; 0 for 1.
} TtTimeline;

// One figure over the runs that were summed. A run without the function counts as 0.
typedef struct {
    gint64 min, max; // TT_UNKNOWN where the rest is only an estimate, as after filtering.
    double squares;  // The sum of the squares. The sum itself is the function's own figure.
    double products; // The sum of the figure times its run's total, which shows shared noise.
} TtRange;

typedef struct {
    TtRange calls;
    TtRange tree[TT_TIME_EVENTS], func[TT_TIME_EVENTS]; // By TtEventId.
} TtSpread;

// A function that could not be instrumented; its time goes to its callers.
typedef struct {
    TtId module;
    const char *symbol, *reason;
} TtSkipped;

// The samples of a recording. Each weighs the time that it stands for.
typedef struct {
    const char *source; // "perf" or "ptrace"; NULL if none were taken.
    gint64 count;
    // Effective nanoseconds per sample: the sum of the squared weights over the sum of the weights,
    // or 0 if there was no such sample. A time t has the standard error sqrt(t * period).
    double running_period, waiting_period;
    gboolean partial; // Filtered to some of the threads' time, so the total has that error too.
} TtSampling;

// Where the session came from, and how far it can be trusted.
typedef struct {
    const char *unit;         // One of TT_UNIT_*, or a source's own event name; never NULL.
    double ticks_per_second;  // For ticks and samples; 0 if unknown.
    const char *title;        // The command, or the file's name.
    const char *public_title; // The same without arguments; NULL for the title's first word.
    const char *format;       // The format it was first read from; NULL for a recording.
    const char *method;       // "hooks", "patch" or "sample", for a recording.
    const char *clock;
    double clock_frequency; // Hz; 0 if unknown.
    const char *host;
    gint64 started;       // Microseconds since 1970, or 0.
    gint64 elapsed;       // Wall-clock nanoseconds.
    gint64 overhead;      // Removed from the times, in all.
    double call_overhead; // Calibrated nanoseconds for one call; 0 if unknown.
    gint64 stack_repairs; // Frames that ended without returning.
    gint64 path_cap;      // The cap on call paths, if it was reached; otherwise 0.
    gint64 lost;          // Calls or samples that could not be recorded.
    guint32 runs;         // How many sessions were summed; at least 1.
    // Of each event's total, and of `elapsed`, over those runs; valid where there are spreads.
    TtRange totals[TT_TIME_EVENTS], elapsed_range;
    gboolean every_call;      // Every call was timed.
    gboolean paths_estimated; // The nodes were estimated from counts.
    gboolean has_waiting;     // Running and waiting are told apart.
    gboolean times_sampled;   // Tree and func times come from the samples, and not from timers.
    TtSampling sampling;
    TtTimeline timeline;
    TtHeapInfo heap;
    TtEventId event;         // What the times are of; only tt_event_select() sets it.
    TtEventId default_event; // What to read unless another is asked for; running for --clock cpu.
} TtInfo;

// Rows of one table, grouped by a key: those of key k are rows[first[k]] to rows[first[k + 1] - 1].
typedef struct {
    guint32 *first;
    TtId *rows;
} TtIndex;

// Something that follows from a session, made by the first thread that needs it.
typedef struct {
    GMutex lock;
    gpointer value;
    GDestroyNotify free;
} TtMemo;

typedef struct TtSession {
    TtInfo info;
    gint64 total;   // The sum of func times, over all threads.
    gint64 waiting; // And that of the waiting func times.
    GPtrArray *warnings;

    // Each has a row in tables.c.
    GArray *modules;    // TtModule
    GArray *functions;  // TtFunction
    GArray *edges;      // TtEdge, one for each pair of functions.
    GArray *counts;     // TtCount
    GArray *processes;  // TtProcess
    GArray *threads;    // TtThread
    GArray *nodes;      // TtNode
    GArray *links;      // TtLink
    GArray *sites;      // TtSite
    GArray *durations;  // TtDurations, in order of function.
    GArray *buckets;    // TtBucket
    GArray *slow_calls; // TtSlowCall
    GArray *spreads;    // TtSpread, one for each function, or none for a single run.
    GArray *skipped;    // TtSkipped
    GArray *samples;    // TtSample, by thread and then by start.
    GArray *counters;   // TtCounter
    GArray *readings;   // TtReading, in order of time.
    GArray *increments; // TtIncrement

    GArray *inlined_calls;   // TtInlinedCall
    GArray *locations;       // TtLocation
    GArray *frames;          // TtFrame
    GArray *location_counts; // TtLocationCount
    GArray *source_files;    // TtSourceFile

    GArray *wait_frames; // TtWaitFrame
    GArray *wait_sites;  // TtWaitSite
    GArray *wait_spans;  // TtWaitSpan

    GArray *heap_frames;     // TtHeapFrame
    GArray *allocations;     // TtAllocation
    GArray *heap_increments; // TtHeapIncrement, in order of time.
    GArray *heap_points;     // TtHeapPoint, in order of time.

    // Private.
    struct TtSession *origin; // Of a view. One of times borrows its strings and indexes.
    GStringChunk *strings;
    TtIndex callers, callees, children, sites_to;
    TtMemo time_shares;
    TtMemo labels;              // A view uses those of its origin.
    struct TtSession *absolute; // Of a relative session, which borrows all else from it.
    gint64 reference;           // What percentages are of, if not of the total; otherwise 0.
} TtSession;

// A borrowed run of ids.
typedef struct {
    const TtId *ids;
    guint count;
} TtIds;

// A new array of `count` ids and a spare one, all TT_NO_ID.
TtId *tt_ids_new_absent(gsize count);

TtSession *tt_session_ref(const TtSession *session);
void tt_session_unref(TtSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtSession, tt_session_unref)

// For events.c: a session that shares all with `origin` but the tables that are `per_event`,
// whose figures the caller then changes.
TtSession *tt_session_new_view(const TtSession *origin);

// The same figures, with percentages of `reference` and not of the total.
TtSession *tt_session_new_relative(const TtSession *session, gint64 reference);

// The session with all its events, of which `session` may show one.
static inline const TtSession *tt_session_origin(const TtSession *session) {
    return session->origin ? session->origin : session;
}

static inline gboolean tt_session_shows_heap(const TtSession *session) {
    return session->info.event >= TT_TIME_EVENTS;
}

// The edges into and out of a function.
TtIds tt_session_callers(const TtSession *session, TtId function);
TtIds tt_session_callees(const TtSession *session, TtId function);

// The call sites at which a function is called.
TtIds tt_session_sites(const TtSession *session, TtId callee);

// The nodes below `node`; the roots for TT_NO_ID.
TtIds tt_session_children(const TtSession *session, TtId node);

// The nearest node of `function` on the path up from `node`, itself included; or TT_NO_ID.
TtId tt_session_find_ancestor(const TtSession *session, TtId node, TtId function);

// NULL if no call of the function was timed.
const TtDurations *tt_session_durations(const TtSession *session, TtId function);

// The duration that `fraction` of the function's calls stay below, or TT_UNKNOWN.
gint64 tt_session_percentile(const TtSession *session, TtId function, double fraction);

// Whether the calls of any function were counted.
gboolean tt_session_has_counts(const TtSession *session);

// Whether its call paths have counts, which sampled ones do not.
gboolean tt_session_has_path_counts(const TtSession *session);

// The module's path without its folders.
const char *tt_session_module_name(const TtSession *session, TtId module);

// The sample variance between `runs` runs whose figures add up to `sum`; NAN if it is unknown.
double tt_range_variance(const TtRange *range, gint64 sum, guint32 runs);

static inline const TtFunction *tt_session_function(const TtSession *session, TtId id) {
    return &g_array_index(session->functions, TtFunction, id);
}

static inline const TtModule *tt_session_module(const TtSession *session, TtId id) {
    return &g_array_index(session->modules, TtModule, id);
}

// Whether it is known only by its address, as in "libz.so.1+0x3f20".
gboolean tt_function_is_nameless(const TtFunction *function);

// The module that holds a function, and its path; NULL if that is unknown.
static inline const TtModule *tt_session_module_of(const TtSession *session,
                                                   const TtFunction *function) {
    return function->module == TT_NO_ID ? NULL : tt_session_module(session, function->module);
}

static inline const char *tt_session_module_path(const TtSession *session,
                                                 const TtFunction *function) {
    const TtModule *module = tt_session_module_of(session, function);
    return module ? module->path : NULL;
}

// A time of the function, or of some of its calls, as it is to be shown.
static inline gint64 tt_session_shown_time(const TtSession *session, TtId function, gint64 time) {
    return tt_session_function(session, function)->flags & TT_FUNCTION_UNTIMED ? TT_UNKNOWN : time;
}

static inline const TtEdge *tt_session_edge(const TtSession *session, TtId id) {
    return &g_array_index(session->edges, TtEdge, id);
}

static inline const TtNode *tt_session_node(const TtSession *session, TtId id) {
    return &g_array_index(session->nodes, TtNode, id);
}

// Whether only samples show the edge although its calls were counted, and so on some other edge.
// The calls that libraries make of each other are not counted at all.
gboolean tt_session_is_counted_elsewhere(const TtSession *session, const TtEdge *edge);

// A sum that is unknown if either part is, and that saturates.
static inline gint64 tt_figure_add(gint64 a, gint64 b) {
    gint64 sum;
    if (a == TT_UNKNOWN || b == TT_UNKNOWN)
        return TT_UNKNOWN;
    if (__builtin_add_overflow(a, b, &sum) || sum == TT_UNKNOWN)
        return b > 0 ? G_MAXINT64 : TT_UNKNOWN + 1;
    return sum;
}
