// Reads the text of "perf script": a line for each sample, then its stack from the leaf up.
//
//   work 27834  1780.128402:    5000000 cpu-clock:ppp:
//               1169 leaf+0x30 (/tmp/work)
//
// Without stacks, the one frame ends the sample's own line. With few fields, or without their
// indentation, the two kinds of line look alike, so the start of the file is scanned first.
#include "data/formats/common/codecs.h"
#include "data/formats/common/import.h"
#include "data/formats/io/text.h"
#include "data/formats/perf-script/line.h"
#include "data/formats/perf-script/moments.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>

enum { SCANNED_LINES = 200 };

typedef struct {
    gboolean tabbed;   // Tabs indent the frames, as perf writes them.
    gboolean labelled; // Each sample has a time or an event.
    gboolean spaced;   // Blank lines end the samples.
    gboolean taskless; // The samples have no ids of threads.
    gboolean is_perf;
} Layout;

typedef struct {
    TtInput *input;
    TtBuilder *builder;
    TtSession *session;
    Layout layout;
    const char *wanted_event;
    GPtrArray *events;
    gint event;
    GHashTable *threads, *processes; // From the system's number, or else a name, to an id plus 1.
    gint64 period;                   // What all samples had; 0 at first, and -1 if they differ.
    gboolean weighted, has_modules, has_symbols, has_headers, after_blank;
    GArray *moments;      // TtPerfMoment
    gboolean lacks_times; // Some sample has none.
    // The open sample.
    enum { OUTSIDE, IGNORED, SAMPLE } state;
    TtId thread;
    gint64 weight, time;
    GArray *frames;
    // The frame on the sample's own line, which a stack replaces. `symbol` is NULL for none.
    struct {
        char *symbol, *module;
    } own;
    GPtrArray *inlined; // Names that wait for the frame that they were inlined into.
    guint64 inlined_at;
} Reader;

static gboolean is_labelled(const TtPerfSample *sample) {
    return sample->has_time || !tt_text_is_empty(sample->event);
}

// A word that ends in a colon is common in any text.
static gboolean has_label_and_number(const TtPerfSample *sample) {
    return sample->has_time ||
           (is_labelled(sample) && (sample->tid != TT_UNKNOWN || sample->period >= 0));
}

static gboolean is_remark(TtText line) {
    return *line.start == '#' || tt_perf_line_is_source(line);
}

// --show-task-events and its like print records that are no samples.
static gboolean is_other_record(TtText line) {
    return memmem(line.start, tt_text_length(line), "PERF_RECORD_", strlen("PERF_RECORD_")) != NULL;
}

// The weight of a folded stack can be as wide as an address, but has only one blank before it.
static gboolean ends_in_a_frame(TtText line, const TtPerfSample *sample) {
    const TtPerfFrame *frame = &sample->frame;
    if (!sample->has_frame || !(frame->is_clear || (frame->is_likely && is_labelled(sample))))
        return FALSE;
    if (!tt_text_is_empty(frame->symbol) || !tt_text_is_empty(frame->module))
        return TRUE;
    tt_text_take_last_word(&line);
    return !tt_text_find(line, ';') && tt_text_take_suffix(&line, "  ");
}

// Notes the fields of a line that has shown itself to start a sample.
static void scan_sample(Layout *layout, const TtPerfSample *sample) {
    layout->labelled |= is_labelled(sample);
    layout->taskless |= sample->tid == TT_UNKNOWN;
}

static Layout scan(const char *head, gsize size) {
    Layout layout = {0};
    TtText rest = tt_text_of(head, size), line;
    TtPerfSample header = {0}; // The last line that was no frame.
    guint lines = 0, fitting = 0, likely = 0;
    gboolean after_frame = FALSE;
    while (lines < SCANNED_LINES && tt_text_take_line(&rest, &line)) {
        layout.spaced |= after_frame && tt_perf_line_is_gap(line);
        if (tt_perf_line_is_gap(line) || is_remark(line) || is_other_record(line))
            continue;
        lines++;
        TtPerfFrame frame;
        TtPerfSample sample;
        tt_perf_sample_parse(line, TRUE, &sample);
        after_frame = !sample.has_time && tt_perf_frame_parse(line, &frame) &&
                      !frame.is_ambiguous && (frame.is_clear || !tt_text_is_empty(frame.symbol));
        if (!after_frame) {
            header = sample;
            if (ends_in_a_frame(line, &sample) ||
                (sample.tid != TT_UNKNOWN && sample.has_time && !tt_text_is_empty(sample.event))) {
                fitting++;
                scan_sample(&layout, &sample);
            }
            continue;
        }
        likely += (guint)frame.is_likely;
        if (frame.is_clear || (has_label_and_number(&header) && !tt_text_is_empty(frame.symbol))) {
            fitting++;
            layout.tabbed |= *line.start == '\t';
            scan_sample(&layout, &header);
        }
    }
    layout.is_perf = lines > 0 && MAX(fitting, layout.spaced ? likely : 0) * 4 >= lines;
    return layout;
}

gboolean tt_perf_script_recognise(const char *head, gsize size) {
    return scan(head, size).is_perf;
}

static gboolean is_chosen_event(Reader *reader, TtText text) {
    if (reader->event >= 0 && tt_text_is(text, reader->events->pdata[reader->event]))
        return TRUE;
    g_autofree char *event = g_strndup(text.start, tt_text_length(text));
    if (reader->events->len == TT_MAX_EVENTS ||
        g_ptr_array_find_with_equal_func(reader->events, event, g_str_equal, NULL))
        return FALSE;
    gboolean chosen =
        reader->event < 0 && (!reader->wanted_event || g_str_equal(reader->wanted_event, event) ||
                              tt_text_is(tt_perf_event_name(text), reader->wanted_event));
    if (chosen)
        reader->event = (gint)reader->events->len;
    g_ptr_array_add(reader->events, g_steal_pointer(&event));
    return chosen;
}

// The row for the system's `number`, or for an interned `name` unless that is NULL.
// It is `fresh` if there was none.
static TtId row_for(GHashTable *ids, GArray *table, gint32 number, const char *name,
                    gconstpointer fresh) {
    gint64 key = name ? (gint64)(guintptr)name : (guint32)number - ((gint64)1 << 32);
    guint id_plus_one = GPOINTER_TO_UINT(g_hash_table_lookup(ids, &key));
    if (id_plus_one == 0) {
        id_plus_one = g_array_append_vals(table, fresh, 1)->len;
        g_hash_table_insert(ids, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(id_plus_one));
    }
    return id_plus_one - 1;
}

// Without their ids, the threads of one name are one row.
static TtId thread_of(Reader *reader, const TtPerfSample *sample) {
    gboolean numbered = sample->tid != TT_UNKNOWN;
    if (!tt_input_check_name(reader->input, tt_text_length(sample->command)) ||
        (!numbered && tt_text_is_empty(sample->command)))
        return TT_NO_ID;
    // The last name wins: a thread starts with its parent's, or with perf's own.
    g_autofree char *command = g_strndup(sample->command.start, tt_text_length(sample->command));
    const char *name = *command ? tt_intern_text(reader->builder, command) : NULL;
    TtThread thread = {.name = name,
                       .process = TT_NO_ID,
                       .tid = numbered ? (gint32)sample->tid : 0,
                       .count = 1,
                       .user = TT_UNKNOWN,
                       .system = TT_UNKNOWN};
    if (sample->pid != TT_UNKNOWN) {
        TtProcess process = {name, (gint32)sample->pid, TT_NO_ID, -1, .count = 1};
        GArray *processes = reader->session->processes;
        thread.process = row_for(reader->processes, processes, process.pid, NULL, &process);
        if (sample->pid == sample->tid)
            g_array_index(processes, TtProcess, thread.process).command = name;
    }
    TtId id = row_for(reader->threads, reader->session->threads, thread.tid, numbered ? NULL : name,
                      &thread);
    g_array_index(reader->session->threads, TtThread, id).name = name;
    return id;
}

static void push_function(Reader *reader, const char *symbol, TtId module) {
    TtId function = !*symbol || g_str_equal(symbol, "[unknown]")
                        ? tt_unknown_function(reader->builder, module)
                        : tt_builder_function(reader->builder, symbol, module, NULL);
    g_array_append_val(reader->frames, function);
}

static void push_inlined(Reader *reader, TtId module) {
    for (guint i = 0; i < reader->inlined->len; i++)
        push_function(reader, reader->inlined->pdata[i], module);
    g_ptr_array_set_size(reader->inlined, 0);
}

static void push_frame(Reader *reader, guint64 address, const char *symbol, const char *path) {
    if (!tt_input_check_name(reader->input, MAX(strlen(symbol), strlen(path))) ||
        !tt_input_check_depth(reader->input, reader->frames->len + reader->inlined->len + 1))
        return;
    reader->has_modules |= *path != '\0';
    reader->has_symbols |= *symbol != '\0';
    if (address != reader->inlined_at)
        push_inlined(reader, TT_NO_ID);
    // With -F srcline, the word "inlined" is on the next line, and nothing stands for the module.
    if (!*path || g_str_equal(path, "inlined")) {
        g_ptr_array_add(reader->inlined, g_strdup(symbol));
        reader->inlined_at = address;
        return;
    }
    TtId module =
        g_str_equal(path, "[unknown]") ? TT_NO_ID : tt_builder_module(reader->builder, path);
    push_inlined(reader, module);
    push_function(reader, symbol, module);
}

static void forget_own_frame(Reader *reader) {
    g_clear_pointer(&reader->own.symbol, g_free);
    g_clear_pointer(&reader->own.module, g_free);
}

static void close_sample(Reader *reader) {
    if (reader->own.symbol)
        push_frame(reader, 0, reader->own.symbol, reader->own.module);
    forget_own_frame(reader);
    push_inlined(reader, TT_NO_ID);
    if (reader->state == SAMPLE) {
        TtId node = tt_add_sample(reader->builder, reader->frames, reader->thread, reader->weight);
        reader->lacks_times |= reader->time < 0;
        if (!reader->lacks_times)
            g_array_append_vals(reader->moments,
                                &(TtPerfMoment){reader->thread, node, reader->time, reader->weight},
                                1);
    }
    g_array_set_size(reader->frames, 0);
    reader->state = OUTSIDE;
}

static void open_sample(Reader *reader, const TtPerfSample *sample) {
    close_sample(reader);
    reader->state = is_chosen_event(reader, sample->event) ? SAMPLE : IGNORED;
    if (reader->state == IGNORED)
        return;
    reader->weighted |= sample->period >= 0;
    reader->weight = sample->period >= 0 ? sample->period : 1;
    reader->period = reader->period == 0 || reader->period == reader->weight ? reader->weight : -1;
    reader->time = sample->has_time ? sample->time : -1;
    reader->thread = thread_of(reader, sample);
    if (sample->has_frame) {
        const TtPerfFrame *frame = &sample->frame;
        reader->own.symbol = g_strndup(frame->symbol.start, tt_text_length(frame->symbol));
        reader->own.module = g_strndup(frame->module.start, tt_text_length(frame->module));
    }
}

// With no field but the frames, a blank line is all that lies between two stacks.
static void take_frame(Reader *reader, TtText line, const TtPerfFrame *frame) {
    TtText none = {line.end, line.end};
    if (!reader->has_headers && !reader->layout.labelled &&
        (reader->state == OUTSIDE || reader->after_blank))
        open_sample(reader,
                    &(TtPerfSample){none, none, TT_UNKNOWN, TT_UNKNOWN, .period = TT_UNKNOWN});
    forget_own_frame(reader);
    const char *path = tt_input_take_name(reader->input, frame->module);
    const char *symbol = tt_input_take_name(reader->input, frame->symbol);
    if (reader->state == SAMPLE && path && symbol)
        push_frame(reader, frame->address, symbol, path);
}

// `sample` is the same line, read as the start of a sample.
static gboolean is_untabbed_frame(const Reader *reader, TtText line, const TtPerfSample *sample,
                                  TtPerfFrame *frame) {
    const Layout *layout = &reader->layout;
    if (layout->tabbed || !(layout->spaced || layout->labelled) || sample->has_time ||
        !tt_perf_frame_parse(line, frame) || frame->is_ambiguous)
        return FALSE;
    // A thread's id or a command such as "cc1" can be all of a sample's line.
    gboolean opens = reader->after_blank || reader->state == OUTSIDE;
    return frame->is_clear || !opens ||
           (layout->labelled ? !is_labelled(sample)
                             : !reader->has_headers && !tt_text_is_empty(frame->symbol));
}

// Unlike a title above the samples, or a line that is damaged.
static gboolean is_sample(const Reader *reader, const TtPerfSample *sample) {
    if (reader->layout.labelled)
        return has_label_and_number(sample) ||
               (is_labelled(sample) && (sample->has_frame || reader->after_blank));
    return sample->has_frame || sample->tid != TT_UNKNOWN || reader->layout.tabbed ||
           reader->layout.spaced;
}

// A last line with no newline is whole if it has its module, as the others do.
static gboolean is_cut(const Reader *reader, const TtPerfFrame *frame) {
    gboolean has_modules = reader->has_modules || (reader->own.module && *reader->own.module);
    return tt_input_line_is_open(reader->input) && has_modules && tt_text_is_empty(frame->module);
}

static void drop_cut_sample(Reader *reader, gboolean in_stack) {
    if (!in_stack)
        close_sample(reader);
    reader->state = OUTSIDE;
    tt_builder_warn(reader->builder,
                    _("The file is cut short within a sample, so later samples are "
                      "missing. Run “perf script” again."));
}

static void take_line(Reader *reader, TtText line) {
    TtPerfFrame frame;
    TtPerfSample sample = {0};
    gboolean tabbed = *line.start == '\t' && reader->layout.tabbed;
    if (!tabbed)
        tt_perf_sample_parse(line, !reader->layout.taskless, &sample);
    gboolean is_frame = tabbed ? tt_perf_frame_parse(line, &frame)
                               : is_untabbed_frame(reader, line, &sample, &frame);
    if (!is_frame && is_other_record(line)) {
        close_sample(reader);
        reader->state = IGNORED;
    } else if (is_cut(reader, is_frame ? &frame : &sample.frame)) {
        drop_cut_sample(reader, is_frame || tabbed);
    } else if (is_frame) {
        take_frame(reader, line, &frame);
    } else if (!tabbed && is_sample(reader, &sample)) {
        reader->has_headers = TRUE;
        open_sample(reader, &sample);
    } else if (reader->events->len > 0 && !tt_is_blank(*line.start)) {
        tt_input_skip_line(reader->input);
    }
}

static void take_lines(Reader *reader) {
    for (TtText line; tt_input_line(reader->input, &line);) {
        if (tt_perf_line_is_gap(line)) {
            reader->after_blank = TRUE;
        } else if (!is_remark(line)) {
            take_line(reader, line);
            reader->after_blank = FALSE;
        }
    }
    close_sample(reader);
}

static gboolean check_symbols(Reader *reader) {
    const char *advice = _("The samples name no functions. Run “perf script” with ip and sym among "
                           "the fields of -F.");
    if (!reader->has_symbols && !reader->has_modules)
        return tt_input_fail(reader->input, TT_ERROR_UNSUPPORTED, "%s", advice);
    if (!reader->has_symbols)
        tt_builder_warn(reader->builder, "%s", advice);
    return TRUE;
}

// A clock's samples all have one period, and are counted as perf counts them. Other events are
// weighted by their periods, which perf varies to keep its rate.
static void settle_unit(Reader *reader) {
    const char *chosen = reader->events->pdata[reader->event];
    TtText name = tt_perf_event_name(tt_text_of(chosen, strlen(chosen)));
    g_autofree char *event = g_strndup(name.start, tt_text_length(name));
    gboolean clock = g_str_equal(event, "cpu-clock") || g_str_equal(event, "task-clock");
    if (reader->weighted && clock && reader->period > 0) {
        for (TtId id = 0; id < reader->session->nodes->len; id++)
            g_array_index(reader->session->nodes, TtNode, id).func /= reader->period;
        reader->session->info.ticks_per_second = 1e9 / (double)reader->period;
    } else if (reader->weighted) {
        reader->session->info.unit = tt_intern_text(reader->builder, clock    ? TT_UNIT_NS
                                                                     : *event ? event
                                                                              : "events");
    }
}

gboolean tt_perf_script_read(TtInput *input, TtBuilder *builder, const TtReadOptions *options) {
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) inlined = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) threads =
        g_hash_table_new_full(tt_hash_int64, g_int64_equal, g_free, NULL);
    g_autoptr(GHashTable) processes =
        g_hash_table_new_full(tt_hash_int64, g_int64_equal, g_free, NULL);
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(TtId));
    g_autoptr(GArray) moments = g_array_new(FALSE, FALSE, sizeof(TtPerfMoment));
    gsize size;
    const char *head = tt_input_head(input, &size);
    Reader reader = {
        .input = input,
        .builder = builder,
        .session = tt_builder_session(builder),
        .layout = scan(head, size),
        .wanted_event = options->event,
        .events = events,
        .event = -1,
        .after_blank = TRUE,
        .threads = threads,
        .processes = processes,
        .frames = frames,
        .inlined = inlined,
        .moments = moments,
    };
    take_lines(&reader);
    if (reader.event < 0) {
        tt_events_choose(input, events, options->event, 0);
        return FALSE;
    }
    if (!check_symbols(&reader))
        return FALSE;
    tt_events_mention(builder, events, reader.event, options->event);
    settle_unit(&reader);
    if (!reader.lacks_times)
        tt_perf_moments_write(
            moments, reader.session->info.ticks_per_second > 0 ? reader.period : 1, reader.session);
    tt_builder_derive_from_nodes(builder);
    return tt_input_proceed(input);
}
