#include "data/formats/native/layout.h"

// clang-format off
#define CELL(row, field, kind) {.offset = offsetof(row, field), .type = TT_CELL_##kind}
#define REQUIRED(row, field, kind) \
    {.offset = offsetof(row, field), .type = TT_CELL_##kind, .required = TRUE}
#define ID(row, field, table) {offsetof(row, field), TT_CELL_ID, TRUE, offsetof(TtSession, table)}
#define OPTIONAL_ID(row, field, table) \
    {offsetof(row, field), TT_CELL_ID, FALSE, offsetof(TtSession, table)}
// NOLINTBEGIN(bugprone-macro-parentheses): `range` names a field.
#define RANGE(row, range) CELL(row, range.min, FIGURE), CELL(row, range.max, FIGURE), \
    CELL(row, range.squares, DOUBLE), CELL(row, range.products, DOUBLE)
// NOLINTEND(bugprone-macro-parentheses)
#define TABLE(name, least) {#name, offsetof(TtSession, name), name, G_N_ELEMENTS(name), least}

// A file holds all events, so `event` is not in it.
static const TtFileColumn info[] = {
    REQUIRED(TtInfo, unit, TEXT),
    CELL(TtInfo, ticks_per_second, DOUBLE),
    CELL(TtInfo, title, TEXT),
    CELL(TtInfo, format, TEXT),
    CELL(TtInfo, method, TEXT),
    CELL(TtInfo, clock, TEXT),
    CELL(TtInfo, clock_frequency, DOUBLE),
    CELL(TtInfo, host, TEXT),
    CELL(TtInfo, started, I64),
    CELL(TtInfo, elapsed, FIGURE),
    CELL(TtInfo, overhead, FIGURE),
    CELL(TtInfo, call_overhead, DOUBLE),
    CELL(TtInfo, stack_repairs, FIGURE),
    CELL(TtInfo, path_cap, I64),
    CELL(TtInfo, lost, I64),
    CELL(TtInfo, runs, U32),
    CELL(TtInfo, every_call, BOOLEAN),
    CELL(TtInfo, paths_estimated, BOOLEAN),
    RANGE(TtInfo, totals[TT_EVENT_ELAPSED]),
    CELL(TtInfo, has_waiting, BOOLEAN),
    CELL(TtInfo, times_sampled, BOOLEAN),
    CELL(TtInfo, sampling.source, TEXT),
    CELL(TtInfo, sampling.count, I64),
    CELL(TtInfo, sampling.running_period, DOUBLE),
    CELL(TtInfo, sampling.waiting_period, DOUBLE),
    CELL(TtInfo, sampling.partial, BOOLEAN),
    CELL(TtInfo, default_event, U32),
    CELL(TtInfo, public_title, TEXT),
    RANGE(TtInfo, totals[TT_EVENT_RUNNING]),
    RANGE(TtInfo, totals[TT_EVENT_WAITING]),
    RANGE(TtInfo, elapsed_range),
    CELL(TtInfo, timeline.extent.from, I64),
    CELL(TtInfo, timeline.extent.to, I64),
    CELL(TtInfo, timeline.step, I64),
    CELL(TtInfo, timeline.period, DOUBLE),
    CELL(TtInfo, heap.is_recorded, BOOLEAN),
    CELL(TtInfo, heap.is_range, BOOLEAN),
    CELL(TtInfo, heap.peak, I64),
    CELL(TtInfo, heap.peak_time, I64),
    CELL(TtInfo, timeline.unit, DOUBLE),
};

static const TtFileColumn warnings[] = {
    {.type = TT_CELL_TEXT, .required = TRUE},
};

static const TtFileColumn modules[] = {
    CELL(TtModule, path, BYTES),
    CELL(TtModule, build_id, TEXT),
    CELL(TtModule, method, TEXT),
    CELL(TtModule, note, TEXT),
    CELL(TtModule, modified, I64),
    CELL(TtModule, functions_found, U32),
    CELL(TtModule, functions_covered, U32),
    CELL(TtModule, stripped, BOOLEAN),
};

static const TtFileColumn functions[] = {
    REQUIRED(TtFunction, symbol, BYTES),
    REQUIRED(TtFunction, name, TEXT),
    CELL(TtFunction, file, BYTES),
    OPTIONAL_ID(TtFunction, module, modules),
    CELL(TtFunction, line, U32),
    CELL(TtFunction, address, U64),
    CELL(TtFunction, size, U32),
    CELL(TtFunction, flags, U32),
    CELL(TtFunction, calls, FIGURE),
    CELL(TtFunction, tree, FIGURE),
    CELL(TtFunction, func, FIGURE),
    CELL(TtFunction, raw_tree, FIGURE),
    CELL(TtFunction, raw_func, FIGURE),
    CELL(TtFunction, waiting_tree, I64),
    CELL(TtFunction, waiting_func, I64),
    CELL(TtFunction, compile_unit, BYTES),
};

static const TtFileColumn edges[] = {
    ID(TtEdge, caller, functions),
    ID(TtEdge, callee, functions),
    CELL(TtEdge, calls, FIGURE),
    CELL(TtEdge, time, FIGURE),
    CELL(TtEdge, waiting, I64),
};

static const TtFileColumn processes[] = {
    CELL(TtProcess, command, TEXT),
    CELL(TtProcess, pid, I32),
    OPTIONAL_ID(TtProcess, parent, processes),
    CELL(TtProcess, status, I32),
    CELL(TtProcess, count, U32),
    CELL(TtProcess, crash.signal, I32),
    CELL(TtProcess, crash.function, TEXT),
    CELL(TtProcess, crash.callee, TEXT),
    CELL(TtProcess, crash.file, TEXT),
    CELL(TtProcess, crash.line, U32),
};

static const TtFileColumn threads[] = {
    CELL(TtThread, name, TEXT),
    OPTIONAL_ID(TtThread, process, processes),
    CELL(TtThread, tid, I32),
    CELL(TtThread, count, U32),
    CELL(TtThread, user, FIGURE),
    CELL(TtThread, system, FIGURE),
};

// A node's tree times follow from the others.
static const TtFileColumn nodes[] = {
    OPTIONAL_ID(TtNode, parent, nodes),
    ID(TtNode, function, functions),
    OPTIONAL_ID(TtNode, thread, threads),
    CELL(TtNode, calls, FIGURE),
    CELL(TtNode, func, FIGURE),
    CELL(TtNode, waiting_func, I64),
};

static const TtFileColumn links[] = {
    ID(TtLink, caller, nodes),
    ID(TtLink, callee, nodes),
    CELL(TtLink, calls, FIGURE),
};

static const TtFileColumn sites[] = {
    ID(TtSite, caller, functions),
    ID(TtSite, callee, functions),
    CELL(TtSite, file, BYTES),
    CELL(TtSite, line, U32),
    CELL(TtSite, calls, FIGURE),
    CELL(TtSite, time, FIGURE),
    CELL(TtSite, waiting, I64),
};

static const TtFileColumn durations[] = {
    ID(TtDurations, function, functions),
    CELL(TtDurations, first_bucket, U32),
    CELL(TtDurations, bucket_count, U32),
    CELL(TtDurations, timed, FIGURE),
    CELL(TtDurations, min, FIGURE),
    CELL(TtDurations, max, FIGURE),
};

static const TtFileColumn buckets[] = {
    CELL(TtBucket, index, U32),
    CELL(TtBucket, calls, I64),
};

static const TtFileColumn slow_calls[] = {
    ID(TtSlowCall, function, functions),
    OPTIONAL_ID(TtSlowCall, thread, threads),
    OPTIONAL_ID(TtSlowCall, node, nodes),
    CELL(TtSlowCall, start, I64),
    CELL(TtSlowCall, duration, I64),
    CELL(TtSlowCall, unfinished, BOOLEAN),
};

static const TtFileColumn spreads[] = {
    RANGE(TtSpread, calls),
    RANGE(TtSpread, tree[TT_EVENT_ELAPSED]),
    RANGE(TtSpread, func[TT_EVENT_ELAPSED]),
    RANGE(TtSpread, tree[TT_EVENT_RUNNING]),
    RANGE(TtSpread, func[TT_EVENT_RUNNING]),
    RANGE(TtSpread, tree[TT_EVENT_WAITING]),
    RANGE(TtSpread, func[TT_EVENT_WAITING]),
};

static const TtFileColumn skipped[] = {
    OPTIONAL_ID(TtSkipped, module, modules),
    REQUIRED(TtSkipped, symbol, BYTES),
    REQUIRED(TtSkipped, reason, TEXT),
};

static const TtFileColumn counts[] = {
    OPTIONAL_ID(TtCount, thread, threads),
    OPTIONAL_ID(TtCount, caller, functions),
    ID(TtCount, callee, functions),
    CELL(TtCount, calls, FIGURE),
};

static const TtFileColumn wait_frames[] = {
    OPTIONAL_ID(TtWaitFrame, parent, wait_frames),
    OPTIONAL_ID(TtWaitFrame, function, functions),
    CELL(TtWaitFrame, name, TEXT),
    CELL(TtWaitFrame, file, BYTES),
    CELL(TtWaitFrame, line, U32),
    CELL(TtWaitFrame, in_system, BOOLEAN),
};

static const TtFileColumn wait_sites[] = {
    OPTIONAL_ID(TtWaitSite, thread, threads),
    OPTIONAL_ID(TtWaitSite, frame, wait_frames),
    CELL(TtWaitSite, kind, U32),
    CELL(TtWaitSite, flags, U32),
    CELL(TtWaitSite, target, TEXT),
    OPTIONAL_ID(TtWaitSite, waiter, wait_sites),
};

static const TtFileColumn wait_spans[] = {
    ID(TtWaitSpan, site, wait_sites),
    CELL(TtWaitSpan, estimated, BOOLEAN),
    CELL(TtWaitSpan, start, I64),
    CELL(TtWaitSpan, end, I64),
    CELL(TtWaitSpan, time, I64),
    CELL(TtWaitSpan, count, DOUBLE),
    CELL(TtWaitSpan, length, I64),
    CELL(TtWaitSpan, longest, I64),
};

static const TtFileColumn samples[] = {
    OPTIONAL_ID(TtSample, thread, threads),
    ID(TtSample, node, nodes),
    CELL(TtSample, start, MOMENT),
    CELL(TtSample, length, I64),
    CELL(TtSample, time, I64),
    CELL(TtSample, waiting, I64),
    OPTIONAL_ID(TtSample, frame, frames),
};

static const TtFileColumn counters[] = {
    OPTIONAL_ID(TtCounter, thread, threads),
    OPTIONAL_ID(TtCounter, caller, functions),
    ID(TtCounter, callee, functions),
    CELL(TtCounter, file, BYTES),
    CELL(TtCounter, line, U32),
    CELL(TtCounter, address, U64),
};

static const TtFileColumn readings[] = {
    CELL(TtReading, time, MOMENT),
    CELL(TtReading, increments, U32),
};

static const TtFileColumn increments[] = {
    ID(TtIncrement, counter, counters),
    CELL(TtIncrement, calls, U32),
};

static const TtFileColumn inlined_calls[] = {
    OPTIONAL_ID(TtInlinedCall, outer, inlined_calls),
    REQUIRED(TtInlinedCall, symbol, BYTES),
    CELL(TtInlinedCall, file, BYTES),
    CELL(TtInlinedCall, line, U32),
    CELL(TtInlinedCall, call_file, BYTES),
    CELL(TtInlinedCall, call_line, U32),
};

static const TtFileColumn locations[] = {
    ID(TtLocation, function, functions),
    OPTIONAL_ID(TtLocation, inlined, inlined_calls),
    CELL(TtLocation, address, U64),
    CELL(TtLocation, file, BYTES),
    CELL(TtLocation, line, U32),
};

static const TtFileColumn frames[] = {
    OPTIONAL_ID(TtFrame, parent, frames),
    OPTIONAL_ID(TtFrame, node, nodes),
    ID(TtFrame, location, locations),
    CELL(TtFrame, func, I64),
    CELL(TtFrame, waiting, I64),
};

static const TtFileColumn location_counts[] = {
    OPTIONAL_ID(TtLocationCount, thread, threads),
    ID(TtLocationCount, location, locations),
    ID(TtLocationCount, callee, functions),
    CELL(TtLocationCount, calls, I64),
};

static const TtFileColumn source_files[] = {
    REQUIRED(TtSourceFile, path, BYTES),
    CELL(TtSourceFile, size, I64),
    CELL(TtSourceFile, checksum, U32),
};

static const TtFileColumn heap_frames[] = {
    OPTIONAL_ID(TtHeapFrame, parent, heap_frames),
    ID(TtHeapFrame, location, locations),
};

static const TtFileColumn allocations[] = {
    ID(TtAllocation, frame, heap_frames),
    OPTIONAL_ID(TtAllocation, thread, threads),
    CELL(TtAllocation, is_runtimes, BOOLEAN),
    CELL(TtAllocation, smallest, I64),
    CELL(TtAllocation, largest, I64),
    CELL(TtAllocation, allocated.blocks, I64),
    CELL(TtAllocation, allocated.bytes, I64),
    CELL(TtAllocation, peak.blocks, I64),
    CELL(TtAllocation, peak.bytes, I64),
    CELL(TtAllocation, live.blocks, I64),
    CELL(TtAllocation, live.bytes, I64),
    CELL(TtAllocation, temporary, I64),
};

static const TtFileColumn heap_points[] = {
    CELL(TtHeapPoint, time, I64),
    CELL(TtHeapPoint, bytes, I64),
};

static const TtFileColumn heap_increments[] = {
    ID(TtHeapIncrement, allocation, allocations),
    CELL(TtHeapIncrement, time, I64),
    CELL(TtHeapIncrement, allocated.blocks, I64),
    CELL(TtHeapIncrement, allocated.bytes, I64),
    CELL(TtHeapIncrement, temporary, I64),
};

static const TtFileTable tables[] = {
    TABLE(info, 22),
    TABLE(warnings, 1),
    TABLE(modules, 7),
    TABLE(functions, 13),
    TABLE(edges, 4),
    TABLE(processes, 5),
    TABLE(threads, 6),
    TABLE(nodes, 5),
    TABLE(links, 3),
    TABLE(sites, 6),
    TABLE(durations, 6),
    TABLE(buckets, 2),
    TABLE(slow_calls, 6),
    TABLE(spreads, 12),
    TABLE(skipped, 3),
    TABLE(counts, 4),
    TABLE(wait_frames, 6),
    TABLE(wait_sites, 6),
    TABLE(wait_spans, 8),
    TABLE(samples, 6),
    TABLE(counters, 5),
    TABLE(readings, 2),
    TABLE(increments, 2),
    TABLE(inlined_calls, 6),
    TABLE(locations, 5),
    TABLE(frames, 5),
    TABLE(location_counts, 4),
    TABLE(source_files, 3),
    TABLE(heap_frames, 2),
    TABLE(allocations, 12),
    TABLE(heap_points, 2),
    TABLE(heap_increments, 5),
};
// clang-format on

const TtFileTable *tt_file_tables(guint *count) {
    *count = G_N_ELEMENTS(tables);
    return tables;
}

TtFileRows tt_file_rows(const TtSession *session, guint table) {
    if (table == TT_TABLE_INFO)
        return (TtFileRows){(char *)&session->info, sizeof session->info, 1};
    if (table == TT_TABLE_WARNINGS)
        return (TtFileRows){(char *)session->warnings->pdata, sizeof(gpointer),
                            session->warnings->len};
    GArray *array = G_STRUCT_MEMBER(GArray *, session, tables[table].offset);
    return (TtFileRows){array->data, g_array_get_element_size(array), array->len};
}
