// Reads the D runtime's trace.log, keeps what is intact in a damaged one, and names the cause.
//
// The log lists every edge twice, as fan-in and as fan-out. Until the end, an edge's `calls` holds
// the one and its `time` the other, so that comparing them costs no memory.
#include "data/formats/common/codecs.h"
#include "data/formats/trace-log/line.h"

#include <glib/gi18n.h>

// Until December 2017 the runtime printed this on every system but Windows, while counting cycles.
#define FALSE_FREQUENCY 3579545

typedef struct {
    TtId function;
    gint64 calls;
} Caller;

// Lines wait in a batch, so that the builder can look up all their names at once.
enum { BATCH = 128 };

typedef struct {
    TtLogLine lines[BATCH];
    guint count;
    GString *names; // Of its records and edges, each with its NUL.
    GArray *edges;  // TtEdge
} Batch;

typedef struct {
    Batch batch;
    TtInput *input;
    TtBuilder *builder;
    TtSession *session;
    GArray *callers;  // Caller: the fan-in of a block whose own name is still to come.
    GArray *found_in; // guint32 for each function: the last log with its block, from 1, or 0.
    guint32 logs;     // More than 1 where logs were joined end to end.
    TtId current;     // The function of the open block, once it is known.
    gboolean in_blocks;
    guint64 frequency;
    gboolean timer_seen, frequencies_differ;
    gboolean cut, wrapped;
    TtId open_record; // A function whose line ends the file with no newline.
    guint overwritten;
} Reader;

gboolean tt_trace_log_recognise(const char *head, gsize size) {
    TtText rest = tt_text_of(head, size), text;
    for (gboolean in_block = FALSE; tt_text_take_line(&rest, &text);) {
        TtLogLineKind kind = tt_log_line_parse(text).kind;
        if (kind == TT_LOG_TIMER || (in_block && (kind == TT_LOG_EDGE || kind == TT_LOG_RECORD)))
            return TRUE;
        // A name can be longer than the head.
        if (in_block && tt_text_is_empty(rest) && tt_text_length(text) > size / 2)
            return TRUE;
        in_block = kind == TT_LOG_BLOCK || (in_block && kind == TT_LOG_BLANK);
    }
    return FALSE;
}

static void suspect(Reader *reader, TtId id) {
    tt_builder_edit_function(reader->builder, id)->flags |= TT_FUNCTION_SUSPECT;
}

// Win32's compressed names are not UTF-8 either, but they start as any symbol does.
static gboolean is_garbage(const char *name) {
    gboolean ascii = TRUE;
    for (const char *at = name; *at; at++) {
        if (g_ascii_iscntrl(*at))
            return TRUE;
        ascii &= (guchar)*at < 0x80;
    }
    if (!ascii && name[0] != '_' && !g_utf8_validate(name, -1, NULL))
        return TRUE;
    return !*name || g_str_has_prefix(name, "====");
}

static void add_edge(Reader *reader, TtEdge edge) {
    g_array_append_val(reader->batch.edges, edge);
}

static void take_record(Reader *reader, const TtLogLine *line, TtId id) {
    TtFunction *function = tt_builder_edit_function(reader->builder, id);
    guint32 *found_in = &g_array_index(reader->found_in, guint32, id);
    if (*found_in == reader->logs || is_garbage(function->symbol)) {
        reader->overwritten++;
        suspect(reader, id);
    }
    if (line->wrapped)
        suspect(reader, id);
    *found_in = reader->logs;
    function->calls = tt_figure_add(function->calls, line->calls);
    function->tree = tt_figure_add(function->tree, line->tree);
    function->func = tt_figure_add(function->func, line->func);
    for (guint i = 0; i < reader->callers->len; i++) {
        Caller caller = g_array_index(reader->callers, Caller, i);
        add_edge(reader, (TtEdge){caller.function, id, caller.calls, 0, 0});
    }
    g_array_set_size(reader->callers, 0);
    reader->current = id;
}

// By the last line of a whole log every function has been named, so a new name there is half of
// one.
static gboolean is_known(const Reader *reader, TtText name) {
    for (TtId id = 0; id < reader->session->functions->len; id++)
        if (tt_text_is(name, tt_session_function(reader->session, id)->symbol))
            return TRUE;
    return FALSE;
}

static void take_edge(Reader *reader, const TtLogLine *line, TtId other) {
    if (reader->current == TT_NO_ID)
        g_array_append_vals(reader->callers, &(Caller){other, line->calls}, 1);
    else
        add_edge(reader, (TtEdge){reader->current, other, 0, line->calls, 0});
}

static void take_batch(Reader *reader) {
    Batch *batch = &reader->batch;
    const char *names[BATCH];
    TtId ids[BATCH] = {0};
    guint named = 0;
    for (const char *name = batch->names->str; name < batch->names->str + batch->names->len;
         name += strlen(name) + 1)
        names[named++] = name;
    tt_builder_functions(reader->builder, names, named, ids);
    g_array_set_size(reader->found_in, reader->session->functions->len);
    const TtId *id = ids;
    for (const TtLogLine *line = batch->lines; line < batch->lines + batch->count; line++) {
        if (line->kind == TT_LOG_BLOCK) {
            reader->current = TT_NO_ID;
            g_array_set_size(reader->callers, 0);
        } else {
            (line->kind == TT_LOG_RECORD ? take_record : take_edge)(reader, line, *id++);
        }
    }
    tt_builder_add_edges(reader->builder, (TtEdge *)batch->edges->data, batch->edges->len);
    g_array_set_size(batch->edges, 0);
    g_string_truncate(batch->names, 0);
    batch->count = 0;
}

static void queue_line(Reader *reader, const TtLogLine *line) {
    Batch *batch = &reader->batch;
    if (line->kind != TT_LOG_BLOCK) {
        const char *name = tt_input_take_name(reader->input, line->name);
        g_string_append_c(g_string_append(batch->names, name ? name : ""), '\0');
    }
    batch->lines[batch->count++] = *line;
    if (batch->count == BATCH)
        take_batch(reader);
}

// A record or an edge that ends the file with no newline.
static void take_open_line(Reader *reader, const TtLogLine *line) {
    take_batch(reader);
    if (line->kind == TT_LOG_EDGE && !is_known(reader, line->name)) {
        reader->cut = TRUE;
        return;
    }
    queue_line(reader, line);
    take_batch(reader);
    if (line->kind == TT_LOG_RECORD)
        reader->open_record = reader->current;
}

static void take_line(Reader *reader, TtText text) {
    TtLogLine line = tt_log_line_parse(text);
    if (line.kind == TT_LOG_BLOCK) {
        if (!reader->in_blocks)
            take_batch(reader);
        reader->logs += !reader->in_blocks;
        reader->in_blocks = TRUE;
        queue_line(reader, &line);
    } else if (line.kind == TT_LOG_TIMER) {
        reader->frequencies_differ |= reader->timer_seen && reader->frequency != line.frequency;
        reader->frequency = line.frequency;
        reader->timer_seen = TRUE;
        reader->in_blocks = FALSE;
    } else if (line.kind == TT_LOG_HEADING) {
        reader->in_blocks = FALSE; // Even without the timer line, its rows must not pass for edges.
    } else if (!reader->in_blocks || line.kind == TT_LOG_BLANK) {
        return; // A title, or the table, which only repeats the blocks.
    } else if (line.kind == TT_LOG_OTHER) {
        if (tt_input_line_is_open(reader->input))
            reader->cut = TRUE;
        else
            tt_input_skip_line(reader->input);
    } else {
        reader->wrapped |= line.wrapped;
        (tt_input_line_is_open(reader->input) ? take_open_line : queue_line)(reader, &line);
    }
}

static gboolean has_block(const Reader *reader, TtId id) {
    return g_array_index(reader->found_in, guint32, id) != 0;
}

// Gives each edge one count, and returns how many had two that nothing explains.
static guint settle_edges(Reader *reader) {
    guint disputed = 0;
    for (guint i = 0; i < reader->session->edges->len; i++) {
        TtEdge *edge = &g_array_index(reader->session->edges, TtEdge, i);
        if (edge->calls != edge->time && has_block(reader, edge->caller) &&
            has_block(reader, edge->callee)) {
            if (reader->in_blocks && edge->caller == reader->current && edge->time == 0)
                reader->cut = TRUE;
            else
                disputed++;
        }
        if (edge->calls == 0)
            edge->calls = edge->time;
        edge->time = TT_UNKNOWN;
    }
    return disputed;
}

// Returns how many functions are named only by others.
static guint settle_functions(Reader *reader) {
    guint missing = 0;
    for (TtId id = 0; id < reader->session->functions->len; id++) {
        TtFunction *function = tt_builder_edit_function(reader->builder, id);
        if (!has_block(reader, id)) {
            function->calls = function->tree = function->func = TT_UNKNOWN;
            missing++;
        } else if (function->calls == 0) {
            function->calls = 1;
            function->flags |= TT_FUNCTION_ROOT;
        }
    }
    return missing;
}

// The file ends in a func time, which may have lost digits. In a function that calls nothing, it
// should equal the tree time.
static void settle_open_record(Reader *reader) {
    TtFunction *function = tt_builder_edit_function(reader->builder, reader->open_record);
    for (gint64 digits = function->tree / 10; digits > 0; digits /= 10)
        reader->cut |= digits == function->func;
    if (reader->cut)
        function->func = TT_UNKNOWN;
}

static void report_damage(Reader *reader) {
    guint disputed = settle_edges(reader), missing = settle_functions(reader);
    if (reader->in_blocks && (missing > 0 || reader->current == TT_NO_ID))
        reader->cut = TRUE;
    if (reader->open_record != TT_NO_ID)
        settle_open_record(reader);
    if (reader->cut)
        tt_builder_warn(
            reader->builder,
            _("The log is cut short at line %lu, as happens when the disk fills up or "
              "a copy is interrupted. Functions are missing or have unknown figures, "
              "and the total is too low. Copy the log again, or run the program again."),
            (gulong)tt_input_line_number(reader->input));
    if (reader->overwritten > 0)
        tt_builder_warn(reader->builder,
                        _("The log is damaged: the D runtime merged a run into an older log, and "
                          "overwrote the names of functions that the new run did not call. What is "
                          "intact is shown. Delete trace.log between runs, or keep each run’s log "
                          "and let Ticktree merge them."));
    else if (disputed > 0 || (missing > 0 && !reader->cut))
        tt_builder_warn(reader->builder,
                        _("The log is damaged: its lists of callers and of callees disagree. "
                          "Either lines were lost, or the D runtime merged a run into an older "
                          "log. Delete trace.log between runs, or keep each run’s log and let "
                          "Ticktree merge them."));
    if (reader->wrapped)
        tt_builder_warn(reader->builder,
                        _("Some counts were negative, because D runtimes before May 2015 kept them "
                          "in 32 bits. They were restored, but may still be too low by a multiple "
                          "of 4,294,967,296."));
}

// A function that was still running at exit() has no time, though those it called do.
static gboolean flag_unfinished(Reader *reader) {
    gboolean found = FALSE;
    for (guint i = 0; i < reader->session->edges->len; i++) {
        const TtEdge *edge = tt_session_edge(reader->session, i);
        const TtFunction *caller = tt_session_function(reader->session, edge->caller);
        const TtFunction *callee = tt_session_function(reader->session, edge->callee);
        if (caller->tree == 0 && callee->tree > 0 && callee->calls == edge->calls) {
            suspect(reader, edge->caller);
            // Older runtimes write the log before C's main returns, on every run.
            found |= !g_str_equal(caller->symbol, "main");
        }
    }
    return found;
}

static void report_suspect_times(Reader *reader) {
    gint64 total = 0;
    for (TtId id = 0; id < reader->session->functions->len; id++)
        total = tt_figure_add(total, tt_session_function(reader->session, id)->func);
    gboolean negative = FALSE, above_total = FALSE, unfinished = flag_unfinished(reader);
    for (TtId id = 0; id < reader->session->functions->len; id++) {
        const TtFunction *function = tt_session_function(reader->session, id);
        if (function->func == TT_UNKNOWN)
            continue;
        if (function->func < 0 || function->tree < 0)
            negative = TRUE;
        else if (function->func > function->tree)
            unfinished = TRUE;
        else if (total != TT_UNKNOWN && function->tree > total)
            above_total = TRUE;
        else
            continue;
        suspect(reader, id);
    }
    if (negative)
        tt_builder_warn(reader->builder,
                        _("Some times are negative: the D runtime subtracted more overhead than it "
                          "measured. They are the log’s own figures, and are flagged."));
    if (unfinished)
        tt_builder_warn(reader->builder,
                        _("Some tree times are too low, as happens to functions that are still "
                          "running when the program calls exit. They are the log’s own figures, "
                          "and are flagged."));
    if (above_total)
        tt_builder_warn(reader->builder,
                        _("Some tree times exceed the total, as happens when a D runtime from "
                          "before March 2013 counts every level of recursion. They are the log’s "
                          "own figures, and are flagged."));
}

static void settle_frequency(Reader *reader, const TtReadOptions *options) {
    if (reader->logs > 1)
        tt_builder_warn(reader->builder,
                        _("The file holds several logs, one after another. They were summed."));
    if (reader->frequencies_differ)
        tt_input_fail(reader->input, TT_ERROR_MIXED_UNITS,
                      _("The file holds several logs whose timers differ, so their ticks cannot be "
                        "summed. Keep each log in a file of its own."));
    else if (reader->frequency != FALSE_FREQUENCY)
        reader->session->info.ticks_per_second = (double)reader->frequency;
    else if (options->ticks_per_second <= 0)
        tt_builder_warn(reader->builder,
                        _("The log claims 3579545 ticks a second, which D runtimes before December "
                          "2017 printed while counting processor cycles. Times are shown as ticks. "
                          "To see seconds, supply the frequency of the processor that ran it."));
}

gboolean tt_trace_log_read(TtInput *input, TtBuilder *builder, const TtReadOptions *options) {
    g_autoptr(GArray) callers = g_array_new(FALSE, FALSE, sizeof(Caller));
    g_autoptr(GArray) found_in = g_array_new(FALSE, TRUE, sizeof(guint32));
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(TtEdge));
    Reader reader = {{.names = names, .edges = edges},
                     input,
                     builder,
                     tt_builder_session(builder),
                     callers,
                     found_in,
                     .current = TT_NO_ID,
                     .open_record = TT_NO_ID};
    reader.session->info.unit = tt_builder_intern(builder, TT_UNIT_TICKS);
    for (TtText line; tt_input_line(input, &line);)
        take_line(&reader, line);
    take_batch(&reader);
    report_damage(&reader);
    report_suspect_times(&reader);
    settle_frequency(&reader, options);
    return tt_input_proceed(input);
}
