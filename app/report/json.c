#include "app/report/report.h"

#include "data/analysis/findings/process-tree.h"
#include "data/analysis/lines/line-times.h"
#include "data/model/events.h"
#include "data/model/timeline.h"
#include "data/presentation/units.h"

#include <sys/wait.h>

typedef struct {
    TtJson *json;
    const TtSession *session;
    const TtId *order;      // Functions by their place in the report,
    const TtId *places;     // and the other way round.
    const TtTimes *threads; // Their times.
    const TtColumn *sampling_error;
} Writer;

typedef void RowWriter(const Writer *writer, TtId id);

static void write_id(TtJson *json, const char *key, TtId id) {
    tt_json_int(json, key, id == TT_NO_ID ? TT_UNKNOWN : id);
}

// For the fields in which 0 stands for unknown.
static void write_known(TtJson *json, const char *key, gint64 value) {
    tt_json_int(json, key, value ? value : TT_UNKNOWN);
}

static void write_rate(TtJson *json, const char *key, double value) {
    tt_json_double(json, key, value > 0 ? value : NAN);
}

static void write_waiting(const Writer *writer, const char *key, gint64 waiting) {
    tt_json_int(writer->json, key, writer->session->info.has_waiting ? waiting : TT_UNKNOWN);
}

static void write_range(const Writer *writer, const char *key, const TtRange *range, gint64 sum) {
    guint32 runs = writer->session->info.runs;
    tt_json_open(writer->json, key, '{');
    tt_json_int(writer->json, "min", range->min);
    tt_json_double(writer->json, "mean", tt_figure_value(sum) / runs);
    tt_json_int(writer->json, "max", range->max);
    tt_json_double(writer->json, "stddev", sqrt(tt_range_variance(range, sum, runs)));
    tt_json_close(writer->json, '}');
}

static void write_spread(const Writer *writer, TtId id) {
    const TtSpread *spread = &g_array_index(writer->session->spreads, TtSpread, id);
    const TtFunction *function = tt_session_function(writer->session, id);
    tt_json_open(writer->json, "spread", '{');
    write_range(writer, "calls", &spread->calls, function->calls);
    write_range(writer, "tree", &spread->tree[writer->session->info.event], function->tree);
    write_range(writer, "func", &spread->func[writer->session->info.event], function->func);
    tt_json_close(writer->json, '}');
}

static void write_durations(const Writer *writer, const TtDurations *durations) {
    TtJson *json = writer->json;
    const TtSession *session = writer->session;
    tt_json_open(json, "durations", '{');
    tt_json_int(json, "timed", durations->timed);
    tt_json_int(json, "min", durations->min);
    tt_json_int(json, "median", tt_session_percentile(session, durations->function, 0.5));
    tt_json_int(json, "p90", tt_session_percentile(session, durations->function, 0.9));
    tt_json_int(json, "p99", tt_session_percentile(session, durations->function, 0.99));
    tt_json_int(json, "max", durations->max);
    tt_json_open(json, "histogram", '[');
    for (guint i = 0; i < durations->bucket_count; i++) {
        TtBucket bucket = g_array_index(session->buckets, TtBucket, durations->first_bucket + i);
        tt_json_open(json, NULL, '{');
        tt_json_int(json, "from", tt_histogram_floor(bucket.index));
        tt_json_int(json, "below", tt_histogram_floor(bucket.index + 1));
        tt_json_int(json, "calls", bucket.calls);
        tt_json_close(json, '}');
    }
    tt_json_close(json, ']');
    tt_json_close(json, '}');
}

static void write_function(const Writer *writer, TtId place) {
    TtJson *json = writer->json;
    TtId id = writer->order[place];
    const TtFunction *function = tt_session_function(writer->session, id);
    tt_json_string(json, "symbol", function->symbol);
    tt_json_string(json, "name", function->name);
    tt_json_int(json, "calls", function->calls);
    tt_json_int(json, "tree", function->tree);
    tt_json_int(json, "func", function->func);
    write_waiting(writer, "waiting_tree", function->waiting_tree);
    write_waiting(writer, "waiting_func", function->waiting_func);
    tt_json_bool(json, "library", (function->flags & TT_FUNCTION_LIBRARY) != 0);
    tt_json_open(json, "flags", '[');
    for (guint bit = 0; tt_function_flag_names[bit]; bit++)
        if (function->flags >> bit & 1)
            tt_json_string(json, NULL, tt_function_flag_names[bit]);
    tt_json_close(json, ']');
    tt_json_int(json, "raw_tree", function->raw_tree);
    tt_json_int(json, "raw_func", function->raw_func);
    write_id(json, "module", function->module);
    tt_json_string(json, "file", function->file);
    tt_json_string(json, "compile_unit", function->compile_unit);
    write_known(json, "line", function->line);
    // As text, since many readers of JSON keep only 53 bits of a number.
    char address[sizeof "0x" + 16];
    g_snprintf(address, sizeof address, "0x%" G_GINT64_MODIFIER "x", function->address);
    tt_json_string(json, "address", function->address ? address : NULL);
    write_known(json, "size", function->size);
    tt_json_double(json, "error", tt_column_value(writer->sampling_error, writer->session, id));
    const TtDurations *durations = tt_session_durations(writer->session, id);
    if (durations)
        write_durations(writer, durations);
    else
        tt_json_string(json, "durations", NULL);
    if (writer->session->spreads->len)
        write_spread(writer, id);
    else
        tt_json_string(json, "spread", NULL);
}

static void write_edge(const Writer *writer, TtId id) {
    const TtEdge *edge = tt_session_edge(writer->session, id);
    write_id(writer->json, "caller", writer->places[edge->caller]);
    write_id(writer->json, "callee", writer->places[edge->callee]);
    tt_json_int(writer->json, "calls", edge->calls);
    tt_json_int(writer->json, "time", edge->time);
    write_waiting(writer, "waiting", edge->waiting);
}

static void write_site(const Writer *writer, TtId id) {
    const TtSite *site = &g_array_index(writer->session->sites, TtSite, id);
    write_id(writer->json, "caller", writer->places[site->caller]);
    write_id(writer->json, "callee", writer->places[site->callee]);
    tt_json_string(writer->json, "file", site->file);
    write_known(writer->json, "line", site->line);
    tt_json_int(writer->json, "calls", site->calls);
    tt_json_int(writer->json, "time", site->time);
    write_waiting(writer, "waiting", site->time == TT_UNKNOWN ? TT_UNKNOWN : site->waiting);
}

static void write_node(const Writer *writer, TtId id) {
    const TtNode *node = tt_session_node(writer->session, id);
    write_id(writer->json, "parent", node->parent);
    write_id(writer->json, "function", writer->places[node->function]);
    write_id(writer->json, "thread", node->thread);
    tt_json_int(writer->json, "calls", node->calls);
    tt_json_int(writer->json, "tree", node->tree);
    tt_json_int(writer->json, "func", node->func);
    write_waiting(writer, "waiting_tree", node->waiting_tree);
    write_waiting(writer, "waiting_func", node->waiting_func);
}

static void write_count(const Writer *writer, TtId id) {
    const TtCount *count = &g_array_index(writer->session->counts, TtCount, id);
    write_id(writer->json, "thread", count->thread);
    write_id(writer->json, "caller",
             count->caller == TT_NO_ID ? TT_NO_ID : writer->places[count->caller]);
    write_id(writer->json, "callee", writer->places[count->callee]);
    tt_json_int(writer->json, "calls", count->calls);
}

static void write_link(const Writer *writer, TtId id) {
    const TtLink *link = &g_array_index(writer->session->links, TtLink, id);
    write_id(writer->json, "caller", link->caller);
    write_id(writer->json, "callee", link->callee);
    tt_json_int(writer->json, "calls", link->calls);
}

static void write_slow_call(const Writer *writer, TtId id) {
    TtJson *json = writer->json;
    const TtSlowCall *call = &g_array_index(writer->session->slow_calls, TtSlowCall, id);
    write_id(json, "function", writer->places[call->function]);
    write_id(json, "thread", call->thread);
    tt_json_int(json, "start", call->start);
    tt_json_int(json, "duration", call->duration);
    tt_json_bool(json, "unfinished", call->unfinished);
    write_id(json, "node", call->node);
    TtId path[TT_REPORT_PATH_STEPS];
    guint steps = tt_report_path(writer->session, call->node, path);
    tt_json_open(json, "path", '[');
    for (guint i = 0; i < steps; i++)
        write_id(json, NULL, writer->places[tt_session_node(writer->session, path[i])->function]);
    tt_json_close(json, ']');
}

static void write_module(const Writer *writer, TtId id) {
    const TtModule *module = tt_session_module(writer->session, id);
    tt_json_string(writer->json, "path", module->path);
    tt_json_string(writer->json, "build_id", module->build_id);
    tt_json_string(writer->json, "method", module->method);
    tt_json_string(writer->json, "note", module->note);
    write_known(writer->json, "modified", module->modified);
    write_known(writer->json, "functions_found", module->functions_found);
    tt_json_int(writer->json, "functions_covered",
                module->functions_found ? module->functions_covered : TT_UNKNOWN);
}

static void write_skipped(const Writer *writer, TtId id) {
    const TtSkipped *skipped = &g_array_index(writer->session->skipped, TtSkipped, id);
    tt_json_string(writer->json, "symbol", skipped->symbol);
    write_id(writer->json, "module", skipped->module);
    tt_json_string(writer->json, "reason", skipped->reason);
}

static void write_crash(TtJson *json, const TtCrash *crash) {
    if (!crash->signal) {
        tt_json_string(json, "crash", NULL);
        return;
    }
    tt_json_open(json, "crash", '{');
    tt_json_int(json, "signal", crash->signal);
    tt_json_string(json, "function", crash->function);
    tt_json_string(json, "callee", crash->callee);
    tt_json_string(json, "file", crash->file);
    write_known(json, "line", crash->line);
    tt_json_close(json, '}');
}

static void write_process(const Writer *writer, TtId id) {
    const TtProcess *process = &g_array_index(writer->session->processes, TtProcess, id);
    int status = process->status;
    tt_json_string(writer->json, "command", process->command);
    write_known(writer->json, "pid", process->pid);
    write_id(writer->json, "parent", process->parent);
    tt_json_int(writer->json, "exit_status",
                status != -1 && WIFEXITED(status) ? WEXITSTATUS(status) : TT_UNKNOWN);
    tt_json_int(writer->json, "signal",
                status != -1 && WIFSIGNALED(status) ? WTERMSIG(status) : TT_UNKNOWN);
    tt_json_int(writer->json, "count", MAX(process->count, 1));
    write_crash(writer->json, &process->crash);
}

static void write_thread(const Writer *writer, TtId id) {
    const TtThread *thread = &g_array_index(writer->session->threads, TtThread, id);
    tt_json_string(writer->json, "name", thread->name);
    write_known(writer->json, "tid", thread->tid);
    write_id(writer->json, "process", thread->process);
    tt_json_int(writer->json, "count", MAX(thread->count, 1));
    tt_json_int(writer->json, "total", writer->threads[id].time);
    write_waiting(writer, "waiting", writer->threads[id].waiting);
    tt_json_int(writer->json, "user", thread->user);
    tt_json_int(writer->json, "system", thread->system);
}

static void write_lines(const Writer *writer) {
    TtJson *json = writer->json;
    g_autoptr(GArray) lines = tt_line_times_new(writer->session, NULL, TT_BY_FUNCTION_LINE);
    tt_json_open(json, "lines", '[');
    for (guint i = 0; i < lines->len; i++) {
        const TtLineTime *line = &g_array_index(lines, TtLineTime, i);
        tt_json_open(json, NULL, '{');
        write_id(json, "function", writer->places[line->function]);
        tt_json_string(json, "file", line->file);
        tt_json_int(json, "line", line->line);
        tt_json_int(json, "func", line->func);
        tt_json_int(json, "tree", line->tree);
        write_waiting(writer, "waiting_func", line->waiting_func);
        write_waiting(writer, "waiting_tree", line->waiting_tree);
        tt_json_close(json, '}');
    }
    tt_json_close(json, ']');
}

static void write_table(const Writer *writer, const char *key, GArray *table, RowWriter *row) {
    tt_json_open(writer->json, key, '[');
    for (TtId id = 0; id < table->len; id++) {
        tt_json_open(writer->json, NULL, '{');
        row(writer, id);
        tt_json_close(writer->json, '}');
    }
    tt_json_close(writer->json, ']');
}

static void write_sampling(TtJson *json, const TtSampling *sampling) {
    if (!sampling->source) {
        tt_json_string(json, "sampling", NULL);
        return;
    }
    tt_json_open(json, "sampling", '{');
    tt_json_string(json, "source", sampling->source);
    tt_json_int(json, "samples", sampling->count);
    write_rate(json, "running_period", sampling->running_period);
    write_rate(json, "waiting_period", sampling->waiting_period);
    tt_json_close(json, '}');
}

static void write_info(const Writer *writer) {
    TtJson *json = writer->json;
    const TtInfo *info = &writer->session->info;
    tt_json_open(json, "info", '{');
    tt_json_string(json, "title", info->title);
    tt_json_string(json, "format", info->format);
    tt_json_string(json, "method", info->method);
    tt_json_string(json, "clock", info->clock);
    write_rate(json, "clock_frequency", info->clock_frequency);
    tt_json_string(json, "host", info->host);
    write_known(json, "started", info->started);
    tt_json_int(json, "elapsed", info->elapsed);
    gboolean has_timeline = tt_timeline_exists(writer->session);
    tt_json_int(json, "from", has_timeline ? info->timeline.extent.from : TT_UNKNOWN);
    tt_json_int(json, "to", has_timeline ? info->timeline.extent.to : TT_UNKNOWN);
    tt_json_int(json, "overhead", info->overhead);
    write_rate(json, "call_overhead", info->call_overhead);
    tt_json_int(json, "stack_repairs", info->stack_repairs);
    write_known(json, "path_cap", info->path_cap);
    tt_json_int(json, "lost", info->lost);
    tt_json_int(json, "runs", info->runs);
    tt_json_bool(json, "every_call", info->every_call);
    tt_json_bool(json, "paths_estimated", info->paths_estimated);
    tt_json_string(json, "times",
                   info->times_sampled                                   ? "samples"
                   : info->method && g_str_equal(info->unit, TT_UNIT_NS) ? "timers"
                                                                         : NULL);
    write_sampling(json, &info->sampling);
    if (writer->session->spreads->len)
        write_range(writer, "spread", &info->totals[info->event], writer->session->total);
    else
        tt_json_string(json, "spread", NULL);
    tt_json_close(json, '}');
}

void tt_report_json(const TtReport *report) {
    const TtSession *session = report->session;
    g_autofree TtId *places = g_new0(TtId, session->functions->len + 1);
    for (TtId place = 0; place < report->functions.count; place++)
        places[report->functions.ids[place]] = place;
    g_autofree TtTimes *threads = tt_thread_times(session);
    TtJson *json = &(TtJson){.out = report->out};
    const Writer writer = {json,   session, report->functions.ids,
                           places, threads, tt_columns_find("error", NULL)};

    tt_json_open(json, NULL, '{');
    tt_json_string(json, "unit", session->info.unit);
    write_rate(json, "ticks_per_second", session->info.ticks_per_second);
    tt_json_string(json, "event", tt_event_name(&session->info));
    tt_json_int(json, "total", session->total);
    write_waiting(&writer, "waiting", session->waiting);
    tt_json_open(json, "warnings", '[');
    for (guint i = 0; i < session->warnings->len; i++)
        tt_json_string(json, NULL, session->warnings->pdata[i]);
    tt_json_close(json, ']');
    write_info(&writer);
    write_table(&writer, "functions", session->functions, write_function);
    write_table(&writer, "edges", session->edges, write_edge);
    write_table(&writer, "counts", session->counts, write_count);
    write_table(&writer, "sites", session->sites, write_site);
    write_lines(&writer);
    write_table(&writer, "nodes", session->nodes, write_node);
    write_table(&writer, "links", session->links, write_link);
    write_table(&writer, "slow_calls", session->slow_calls, write_slow_call);
    tt_report_json_waits(json, session, places);
    write_table(&writer, "processes", session->processes, write_process);
    write_table(&writer, "threads", session->threads, write_thread);
    write_table(&writer, "modules", session->modules, write_module);
    write_table(&writer, "skipped", session->skipped, write_skipped);
    tt_report_json_heap(json, session, places);
    tt_json_close(json, '}');
}
