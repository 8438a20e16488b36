// Lists the session's tables once. A new table is a new row.
#include "data/model/session-private.h"

#define TABLE(name, type) .member = offsetof(TtSession, name), .row_size = sizeof(type)
#define TEXTS(...) .text_count = G_N_ELEMENTS(((gsize[]){__VA_ARGS__})), .texts = {__VA_ARGS__}

const TtSessionTable tt_session_tables[] = {
    {TABLE(modules, TtModule), TEXTS(offsetof(TtModule, path), offsetof(TtModule, build_id),
                                     offsetof(TtModule, method), offsetof(TtModule, note))},
    // Symbols and names are too many to intern, so tt_copy_function() copies those itself.
    {TABLE(functions, TtFunction), .per_event = TRUE,
     TEXTS(offsetof(TtFunction, file), offsetof(TtFunction, compile_unit))},
    {TABLE(edges, TtEdge), .per_event = TRUE},
    {TABLE(counts, TtCount)},
    {TABLE(processes, TtProcess),
     TEXTS(offsetof(TtProcess, command), offsetof(TtProcess, crash.function),
           offsetof(TtProcess, crash.callee), offsetof(TtProcess, crash.file))},
    {TABLE(threads, TtThread), TEXTS(offsetof(TtThread, name))},
    {TABLE(nodes, TtNode), .per_event = TRUE},
    {TABLE(links, TtLink)},
    {TABLE(sites, TtSite), .per_event = TRUE, TEXTS(offsetof(TtSite, file))},
    {TABLE(durations, TtDurations)},
    {TABLE(buckets, TtBucket)},
    {TABLE(slow_calls, TtSlowCall)},
    {TABLE(spreads, TtSpread)},
    {TABLE(skipped, TtSkipped), TEXTS(offsetof(TtSkipped, symbol), offsetof(TtSkipped, reason))},
    {TABLE(wait_frames, TtWaitFrame),
     TEXTS(offsetof(TtWaitFrame, name), offsetof(TtWaitFrame, file))},
    {TABLE(wait_sites, TtWaitSite), TEXTS(offsetof(TtWaitSite, target))},
    {TABLE(wait_spans, TtWaitSpan)},
    {TABLE(samples, TtSample)},
    {TABLE(counters, TtCounter), TEXTS(offsetof(TtCounter, file))},
    {TABLE(readings, TtReading)},
    {TABLE(increments, TtIncrement)},
    {TABLE(inlined_calls, TtInlinedCall),
     TEXTS(offsetof(TtInlinedCall, symbol), offsetof(TtInlinedCall, file),
           offsetof(TtInlinedCall, call_file))},
    {TABLE(locations, TtLocation), TEXTS(offsetof(TtLocation, file))},
    {TABLE(frames, TtFrame), .per_event = TRUE},
    {TABLE(location_counts, TtLocationCount)},
    {TABLE(source_files, TtSourceFile), TEXTS(offsetof(TtSourceFile, path))},
    {TABLE(heap_frames, TtHeapFrame)},
    {TABLE(allocations, TtAllocation)},
    {TABLE(heap_increments, TtHeapIncrement)},
    {TABLE(heap_points, TtHeapPoint)},
    {0},
};
