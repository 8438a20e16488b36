// Reads the format of Callgrind and Cachegrind, one event at a time.
#include "data/formats/callgrind/callgrind.h"
#include "data/formats/callgrind/graph.h"
#include "data/formats/callgrind/names.h"
#include "data/formats/common/codecs.h"
#include "data/formats/common/import.h"
#include "data/formats/io/text.h"
#include "data/model/locations.h"

#include <glib/gi18n.h>

enum { MAX_POSITIONS = 3 }; // instr, bb and line.
enum { BATCH = 128 };       // Edges.

// The function of the next cost lines or calls. Its name may come before its place, or only define
// a number, so the function is looked up at its first use.
typedef struct {
    TtCallgrindName *name; // Owned; NULL once it is looked up.
    TtId id;
    gboolean inner;
} Target;

typedef struct {
    TtInput *input;
    TtBuilder *builder;
    TtSession *session;
    TtBuilder *graph;      // Where the functions go: `builder`, or else `unresolved`.
    TtBuilder *unresolved; // For a writer whose calls may not say where the callee is.
    GByteArray *facts;     // TtCallgrindFacts, by function.
    const char *wanted_event;
    char *event_name;
    gint64 scale; // From the event's unit to the session's.
    TtCallgrindNames objects, files, names;
    GArray *edges;             // TtEdge: those that the builder has yet to get.
    gint event, line_position; // Columns; -1 if there is none.
    guint position_count;
    guint64 positions[MAX_POSITIONS];
    TtCallgrindPlace place, callee_place;
    const char *source; // The file of the next lines, which inlining changes.
    Target function, callee;
    gint64 calls; // Of the next cost line; TT_UNKNOWN unless that is a call's.
    gint64 total, stated_total;
    gboolean by_valgrind, by_ticktree, counts_unknown, calls_seen, counts_seen, totals_seen;
} Reader;

static gboolean is_header_line(TtText line) {
    static const char *const starts[] = {
        "#",     "version:", "creator:", "cmd:",    "pid:",       "thread:",  "part:",
        "desc:", "event:",   "events:",  "totals:", "positions:", "summary:",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(starts); i++)
        if (tt_text_take_prefix(&line, starts[i]))
            return TRUE;
    return tt_text_is_empty(tt_text_trim(line));
}

// A dump with no costs is all header.
gboolean tt_callgrind_recognise(const char *head, gsize size) {
    TtText rest = tt_text_of(head, size), line;
    gboolean has_events = FALSE, all_header = TRUE;
    while (tt_text_take_line(&rest, &line)) {
        line = tt_text_trim(line);
        all_header = all_header && is_header_line(line);
        if (tt_text_take_prefix(&line, TT_CALLGRIND_MARK) ||
            (has_events && tt_text_take_prefix(&line, "fn=")))
            return TRUE;
        has_events |= tt_text_take_prefix(&line, "events:") && !tt_text_is_empty(line);
    }
    return has_events && all_header;
}

static gboolean parse_figure(TtText word, gint64 *figure) {
    guint64 value;
    // cg_diff writes negative costs.
    if (tt_text_signed(word, figure))
        return TRUE;
    if (!tt_callgrind_number(word, &value) || value > G_MAXINT64)
        return FALSE;
    *figure = (gint64)value;
    return TRUE;
}

// Positions may be relative to the last cost line's, which `positions` holds at first.
static gboolean take_positions(const Reader *reader, TtText *text, guint64 *positions) {
    for (guint i = 0; i < reader->position_count; i++) {
        TtText word = tt_text_take_word(text);
        if (tt_text_is(word, "*"))
            continue;
        gboolean up = tt_text_take_prefix(&word, "+"), down = tt_text_take_prefix(&word, "-");
        guint64 value;
        if (!tt_callgrind_number(word, &value))
            return FALSE;
        positions[i] = down ? positions[i] - value : up ? positions[i] + value : value;
    }
    return TRUE;
}

// Costs that are left off the end of a line are 0.
static gboolean take_cost(const Reader *reader, TtText text, gint64 *cost) {
    TtText word = tt_text_take_word(&text);
    for (gint i = 0; i < reader->event && !tt_text_is_empty(word); i++)
        word = tt_text_take_word(&text);
    *cost = 0;
    if (!tt_text_is_empty(word) && !tt_text_is(word, ".") && !parse_figure(word, cost))
        return FALSE;
    *cost = tt_measure_scale(*cost, reader->scale);
    return TRUE;
}

static guint32 line_of(const Reader *reader, const guint64 *positions) {
    guint64 line = reader->line_position < 0 ? 0 : positions[reader->line_position];
    return line <= G_MAXINT32 ? (guint32)line : 0;
}

static const char *take_path(Reader *reader, TtCallgrindNames *table, TtText text) {
    TtCallgrindName *name = tt_callgrind_names_take(table, reader->input, text);
    if (!name || !tt_input_reuse(reader->input, name->text))
        return NULL;
    if (!name->path)
        name->path = tt_builder_intern(reader->builder, name->text);
    return name->path;
}

static const char *known_path(const char *path) {
    return path && *path && !g_str_equal(path, "???") ? path : NULL;
}

// Callgrind appends "'2" for recursion and "'caller" for each caller that it tells apart. A quote
// that belongs to the name, as in Rust's "Iter<'a>", never follows a whole word.
static void remove_context(const Reader *reader, TtCallgrindName *name) {
    for (char *quote = name->text; *quote && (quote = strchr(quote + 1, '\''));) {
        gsize digits = strspn(quote + 1, "0123456789");
        name->inner = digits > 0 && (!quote[digits + 1] || quote[digits + 1] == '\'');
        if (name->inner || (reader->by_valgrind && quote[1] && !strchr("<&(,+ ", quote[-1])))
            *quote = '\0';
    }
}

// "pprof -call_tree" numbers a callee's contexts, as in "work [2/3]", but only where it is called.
static void remove_context_number(TtCallgrindName *name) {
    char *open = strrchr(name->text, '['), *slash = open ? strchr(open, '/') : NULL;
    TtText count = {slash ? slash + 1 : NULL, slash ? strchr(slash, '\0') : NULL};
    if (slash && open > name->text && open[-1] == ' ' && tt_text_take_suffix(&count, "]") &&
        tt_text_unsigned((TtText){open + 1, slash}, 10, &(guint64){0}) &&
        tt_text_unsigned(count, 10, &(guint64){0}))
        open[-1] = '\0';
}

static gboolean refuse_dialect(Reader *reader, const char *option) {
    return tt_input_fail(reader->input, TT_ERROR_UNSUPPORTED,
                         _("The option %s of Callgrind writes names in a way that is not part of "
                           "the format. Run it again without that option."),
                         option);
}

static void take_target(Reader *reader, Target *target, TtText text) {
    TtCallgrindName *name = tt_callgrind_names_take(&reader->names, reader->input, text);
    g_clear_pointer(&target->name, g_rc_box_release);
    *target = (Target){name ? g_rc_box_acquire(name) : NULL, TT_NO_ID, FALSE};
    if (name && reader->by_valgrind && name->text[0] == '(' && g_ascii_isdigit(name->text[1]))
        refuse_dialect(reader, "--compress-mangled=yes");
}

static gboolean look_up(Reader *reader, TtCallgrindName *name, TtCallgrindPlace place) {
    if (!reader->graph)
        reader->graph =
            reader->by_valgrind || reader->by_ticktree ? reader->builder : reader->unresolved;
    if (name->function == TT_NO_ID && !reader->by_ticktree) {
        remove_context(reader, name);
        remove_context_number(name);
    }
    if (!tt_input_reuse(reader->input, name->text) ||
        !tt_input_reuse(reader->input, place.object) || !tt_input_reuse(reader->input, place.file))
        return FALSE;
    TtId module =
        known_path(place.object) ? tt_builder_module(reader->graph, place.object) : TT_NO_ID;
    name->function =
        *name->text ? tt_builder_function(reader->graph, name->text, module, known_path(place.file))
                    : tt_unknown_function(reader->graph, module);
    name->place = place;
    if (name->function == reader->facts->len)
        g_byte_array_append(reader->facts, &(guint8){0}, 1);
    return TRUE;
}

// FALSE if the file has named no function.
static gboolean use_target(Reader *reader, Target *target, TtCallgrindPlace place, guint facts) {
    TtCallgrindName *name = target->name;
    if (!name)
        return target->id != TT_NO_ID;
    gboolean cached = name->function != TT_NO_ID && name->place.object == place.object &&
                      name->place.file == place.file;
    if (!cached && !look_up(reader, name, place))
        return FALSE;
    *target = (Target){NULL, name->function, name->inner};
    reader->facts->data[target->id] |= facts;
    g_rc_box_release(name);
    return TRUE;
}

static void add(gint64 *sum, gint64 figure) {
    *sum = tt_figure_add(*sum, figure);
}

static void hand_over_edges(Reader *reader) {
    if (reader->edges->len > 0)
        tt_builder_add_edges(reader->graph, (TtEdge *)reader->edges->data, reader->edges->len);
    g_array_set_size(reader->edges, 0);
}

static void add_call(Reader *reader, gint64 cost, guint32 line) {
    TtEdge edge = {
        .caller = reader->function.id, .callee = reader->callee.id, .calls = reader->calls};
    edge.time = reader->callee.inner || edge.callee == edge.caller ? 0 : cost;
    g_array_append_val(reader->edges, edge);
    if (reader->edges->len == BATCH)
        hand_over_edges(reader);
    if (line > 0 && known_path(reader->source) && tt_input_reuse(reader->input, reader->source))
        tt_builder_add_site(reader->graph, &(TtSite){.caller = edge.caller,
                                                     .callee = edge.callee,
                                                     .file = reader->source,
                                                     .line = line,
                                                     .calls = edge.calls,
                                                     .time = edge.time});
}

static gboolean take_cost_line(Reader *reader, TtText text) {
    gint64 cost;
    if (reader->event < 0 || !take_positions(reader, &text, reader->positions) ||
        !take_cost(reader, text, &cost) ||
        !use_target(reader, &reader->function, reader->place, TT_CALLGRIND_HAS_COSTS))
        return FALSE;
    guint32 line = line_of(reader, reader->positions);
    TtFunction *function = tt_builder_edit_function(reader->graph, reader->function.id);
    gboolean is_call = reader->calls != TT_UNKNOWN;
    gboolean counted_again =
        is_call && reader->callee.id == reader->function.id && !reader->callee.inner;
    if (!reader->function.inner && !counted_again)
        add(&function->tree, cost);
    if (is_call) {
        add_call(reader, cost, line);
        reader->calls = TT_UNKNOWN;
        return TRUE;
    }
    add(&function->func, cost);
    add(&reader->total, cost);
    if (cost > 0 && line > 0 && known_path(reader->source) &&
        tt_input_reuse(reader->input, reader->source)) {
        TtId location = tt_builder_location(
            reader->graph, &(TtLocation){reader->function.id, TT_NO_ID, 0, reader->source, line});
        tt_builder_add_frame(reader->graph, &(TtFrame){TT_NO_ID, TT_NO_ID, location, .func = cost});
    }
    if (line > 0 && (!function->line || line < function->line) && function->file &&
        reader->source == reader->place.file)
        function->line = line;
    return TRUE;
}

static gboolean take_calls(Reader *reader, TtText text) {
    TtCallgrindPlace stated = reader->callee_place;
    TtCallgrindPlace place = {stated.object ? stated.object : reader->place.object,
                              stated.file ? stated.file : reader->source};
    guint facts = (stated.object ? TT_CALLGRIND_OBJECT_STATED : 0) |
                  (stated.file ? TT_CALLGRIND_FILE_STATED : 0);
    reader->callee_place = (TtCallgrindPlace){0};
    gint64 calls;
    if (!parse_figure(tt_text_take_word(&text), &calls) || calls < 0 ||
        !use_target(reader, &reader->callee, place, facts))
        return FALSE;
    reader->calls = calls;
    reader->calls_seen = TRUE;
    reader->counts_seen |= calls > 0;
    return TRUE;
}

static gboolean take_body_line(Reader *reader, TtText key, TtText value) {
    if (tt_text_is(key, "calls"))
        return take_calls(reader, value);
    if (tt_text_is(key, "cfn")) {
        take_target(reader, &reader->callee, value);
        reader->calls = TT_UNKNOWN;
    } else if (tt_text_is(key, "fn")) {
        take_target(reader, &reader->function, value);
        reader->source = reader->place.file;
        reader->calls = TT_UNKNOWN;
    } else if (tt_text_is(key, "cfi") || tt_text_is(key, "cfl")) {
        reader->callee_place.file = take_path(reader, &reader->files, value);
    } else if (tt_text_is(key, "cob")) {
        reader->callee_place.object = take_path(reader, &reader->objects, value);
    } else if (tt_text_is(key, "fi") || tt_text_is(key, "fe")) {
        reader->source = take_path(reader, &reader->files, value);
    } else if (tt_text_is(key, "fl")) {
        reader->source = reader->place.file = take_path(reader, &reader->files, value);
    } else if (tt_text_is(key, "ob")) {
        reader->place.object = take_path(reader, &reader->objects, value);
    } else if (tt_text_is(key, "jfi") || tt_text_is(key, "jfn")) {
        // A jump is of no interest, but it may be the first to define a name.
        tt_callgrind_names_take(tt_text_is(key, "jfi") ? &reader->files : &reader->names,
                                reader->input, value);
    } else if (tt_text_is(key, "frfn") || tt_text_is(key, "rec")) {
        refuse_dialect(reader, "--mangle-names=no");
    } else {
        return tt_text_is(key, "jump") || tt_text_is(key, "jcnd") || tt_text_is(key, "bb") ||
               tt_text_is(key, "ln");
    }
    return TRUE;
}

// pprof gives an event its unit, as in "cpu(ms)", and so does Xdebug.
static void take_unit(Reader *reader) {
    g_autofree char *name = g_strdup(reader->event_name);
    char *open = strrchr(name, '(');
    const char *unit = NULL;
    if (open && g_str_has_suffix(open, ")")) {
        open[strlen(open) - 1] = '\0';
        *open = '\0';
        unit = g_str_equal(open + 1, "count") && *name ? name
                                                       : tt_measure_unit(open + 1, &reader->scale);
    }
    reader->session->info.unit =
        tt_builder_intern(reader->builder, unit ? unit : reader->event_name);
}

static void take_events(Reader *reader, TtText text) {
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);
    for (TtText word;
         events->len < TT_MAX_EVENTS && !tt_text_is_empty(word = tt_text_take_word(&text));)
        g_ptr_array_add(events, g_utf8_make_valid(word.start, (gssize)tt_text_length(word)));
    // A later part must have the event that the first part settled on.
    gboolean first_part = !reader->event_name;
    reader->event = tt_events_choose(reader->input, events,
                                     first_part ? reader->wanted_event : reader->event_name, 0);
    if (reader->event >= 0 && first_part) {
        reader->event_name = g_strdup(events->pdata[reader->event]);
        take_unit(reader);
        tt_events_mention(reader->builder, events, reader->event, reader->wanted_event);
    }
}

static void take_position_names(Reader *reader, TtText text) {
    reader->position_count = 0;
    reader->line_position = -1;
    for (TtText word; reader->position_count < MAX_POSITIONS &&
                      !tt_text_is_empty(word = tt_text_take_word(&text));
         reader->position_count++)
        if (tt_text_is(word, "line"))
            reader->line_position = (gint)reader->position_count;
}

// The format allows keys that a reader does not know.
static void take_header_line(Reader *reader, TtText key, TtText value) {
    gint64 figure;
    if (tt_text_is(key, "events")) {
        take_events(reader, value);
    } else if (tt_text_is(key, "positions")) {
        take_position_names(reader, value);
    } else if (tt_text_is(key, "totals") && take_cost(reader, value, &figure)) {
        add(&reader->stated_total, figure);
        reader->totals_seen = TRUE;
    } else if (tt_text_is(key, "cmd") && tt_input_take_name(reader->input, value)) {
        reader->session->info.title = tt_intern_text(reader->builder, value.start);
        reader->session->info.public_title = NULL;
    } else if (tt_text_is(key, "creator")) {
        reader->by_valgrind = tt_text_take_prefix(&value, "callgrind-");
        reader->by_ticktree = tt_text_take_prefix(&value, "ticktree");
    } else if (tt_text_is(key, "desc")) {
        reader->counts_unknown |= tt_text_is(value, TT_CALLGRIND_NO_COUNTS);
        if (tt_text_take_prefix(&value, TT_CALLGRIND_FREQUENCY) && tt_text_signed(value, &figure))
            reader->session->info.ticks_per_second = (double)MAX(figure, 0);
    } else if (tt_text_is(key, "version") && tt_text_signed(value, &figure) && figure > 1) {
        tt_input_fail(reader->input, TT_ERROR_UNSUPPORTED,
                      _("Ticktree reads version 1 of the callgrind format, and this is newer."));
    }
}

static gboolean take_line(Reader *reader, TtText line) {
    line = tt_text_trim(line);
    if (tt_text_is_empty(line) || *line.start == '#')
        return TRUE;
    if (!g_ascii_isalpha(*line.start))
        return take_cost_line(reader, line);
    TtText key = {line.start, line.start};
    while (key.end < line.end && g_ascii_isalpha(*key.end))
        key.end++;
    TtText value = {key.end, line.end};
    if (tt_text_take_prefix(&value, "="))
        return take_body_line(reader, key, value);
    if (!tt_text_take_prefix(&value, ":"))
        return reader->event < 0; // A title does no harm.
    take_header_line(reader, key, tt_text_trim(value));
    return TRUE;
}

// Samplers, such as pprof, and Valgrind's allocation trees write "calls=0" for every call.
static void settle(Reader *reader) {
    hand_over_edges(reader);
    if (reader->graph == reader->unresolved)
        tt_callgrind_resolve_callees(tt_builder_session(reader->unresolved), reader->facts->data,
                                     reader->builder);
    gboolean exact = reader->by_valgrind || reader->by_ticktree;
    TtCallgrindGraph graph = {
        .has_calls = exact || reader->calls_seen,
        .has_counts = (exact || reader->counts_seen) && !reader->counts_unknown,
        .marks_recursion = exact,
        .total = reader->total,
    };
    tt_callgrind_settle(reader->builder, &graph);
    tt_keep_local_only_namesakes(reader->builder);
    tt_mark_inlined_by_suffix(reader->builder);
}

static void check_total(Reader *reader) {
    if (!reader->totals_seen && (reader->by_valgrind || reader->by_ticktree))
        tt_builder_warn(reader->builder,
                        _("The file is cut short: it ends before its totals, so functions are "
                          "missing. Copy it again, or run the program again."));
    else if (reader->totals_seen && reader->stated_total != reader->total)
        tt_builder_warn(reader->builder,
                        _("The file is damaged: it states a total of %1$ld, but its costs add up "
                          "to %2$ld. Copy it again, or run the program again."),
                        (glong)reader->stated_total, (glong)reader->total);
    else if (reader->session->functions->len == 0)
        tt_builder_warn(reader->builder,
                        _("The file holds no costs: nothing ran while they were being collected."));
}

gboolean tt_callgrind_read(TtInput *input, TtBuilder *builder, const TtReadOptions *options) {
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(TtEdge));
    g_autoptr(GByteArray) facts = g_byte_array_new();
    g_autoptr(TtBuilder) unresolved = tt_builder_new(TT_UNIT_SAMPLES);
    Reader reader = {
        .input = input,
        .builder = builder,
        .session = tt_builder_session(builder),
        .unresolved = unresolved,
        .facts = facts,
        .wanted_event = options->event,
        .scale = 1,
        .objects = tt_callgrind_names_new(),
        .files = tt_callgrind_names_new(),
        .names = tt_callgrind_names_new(),
        .edges = edges,
        .event = -1,
        .position_count = 1,
        .function.id = TT_NO_ID,
        .callee.id = TT_NO_ID,
        .calls = TT_UNKNOWN,
    };
    for (TtText line; tt_input_line(input, &line);)
        if (!take_line(&reader, line))
            tt_input_skip_line(input);
    tt_callgrind_names_clear(&reader.objects);
    tt_callgrind_names_clear(&reader.files);
    tt_callgrind_names_clear(&reader.names);
    g_clear_pointer(&reader.function.name, g_rc_box_release);
    g_clear_pointer(&reader.callee.name, g_rc_box_release);
    g_free(reader.event_name);
    if (reader.event < 0)
        tt_input_fail(input, TT_ERROR_DAMAGED, _("The file does not say what it measures."));
    settle(&reader);
    check_total(&reader);
    return tt_input_proceed(input);
}
