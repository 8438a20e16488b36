// Reads the format of Callgrind and Cachegrind, one event at a time.
#include "data/formats/callgrind.h"
#include "data/formats/codecs.h"
#include "data/formats/foreign.h"
#include "data/formats/text.h"
#include "data/hash.h"

#include <glib/gi18n.h>

enum { MAX_POSITIONS = 3 }; // instr, bb and line.
enum { BATCH = 128 };       // Edges.

typedef struct {
    const char *object, *file;
} Place;

// What the number in "fn=(7)" stands for, with the function that it last turned out to be.
typedef struct {
    guint64 number;
    const char *path; // The session's copy of the text, once it has served as a path.
    Place place;
    TtId function;
    gboolean inner; // A level of recursion below the first.
    char text[];
} Name;

// Writers count their names up from 1, which suits an array. The format allows any number.
typedef struct {
    GPtrArray *low;
    GHashTable *high;
    guint64 count;
} Names;

typedef struct {
    TtInput *input;
    TtBuilder *builder;
    TtSession *session;
    const char *wanted_event;
    Names objects, files, names;
    GArray *edges;       // TtEdge: those that the builder has yet to get.
    Name *plain;         // The last name that had no number.
    GArray *outer_costs; // gint64 by function: its own cost and its calls', in its outermost level.
    gint event, line_position; // Columns; -1 if there is none.
    guint position_count;
    guint64 positions[MAX_POSITIONS];
    Place place, callee_place;
    const char *source; // The file of the next lines, which inlining changes.
    TtId function, callee;
    gboolean inner, callee_inner;
    gint64 calls; // Of the next cost line; TT_UNKNOWN unless that is a call's.
    gint64 total, stated_total;
    gboolean by_valgrind, by_ticktree, counts_unknown, totals_seen;
} Reader;

gboolean tt_callgrind_recognise(const char *head, gsize size) {
    TtText rest = tt_text_of(head, size), line;
    for (gboolean has_events = FALSE; tt_text_take_line(&rest, &line);) {
        if (tt_text_take_prefix(&line, TT_CALLGRIND_MARK) ||
            (has_events && tt_text_take_prefix(&line, "fn=")))
            return TRUE;
        has_events |= tt_text_take_prefix(&line, "events:");
    }
    return FALSE;
}

static gboolean parse_number(TtText word, guint64 *value) {
    guint base = tt_text_take_prefix(&word, "0x") ? 16 : 10;
    return tt_text_unsigned(word, base, value) && (base == 16 || *value <= G_MAXINT64);
}

static gboolean parse_figure(TtText word, gint64 *figure) {
    guint64 value;
    // cg_diff writes negative costs.
    if (tt_text_signed(word, figure))
        return TRUE;
    if (!parse_number(word, &value) || value > G_MAXINT64)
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
        if (!parse_number(word, &value))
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
    return tt_text_is_empty(word) || tt_text_is(word, ".") || parse_figure(word, cost);
}

static guint32 line_of(const Reader *reader, const guint64 *positions) {
    guint64 line = reader->line_position < 0 ? 0 : positions[reader->line_position];
    return line <= G_MAXINT32 ? (guint32)line : 0;
}

static Name *find_name(const Names *names, guint64 number) {
    Name *name = number < names->low->len ? names->low->pdata[number] : NULL;
    return name ? name : g_hash_table_lookup(names->high, &number);
}

static void define_name(Names *names, Name *name) {
    if (name->number > 2 * ++names->count + 1024) {
        g_hash_table_add(names->high, name);
        return;
    }
    if (name->number >= names->low->len)
        g_ptr_array_set_size(names->low, (int)name->number + 1);
    g_free(names->low->pdata[name->number]);
    names->low->pdata[name->number] = name;
}

// Takes "(7) name", "(7)" or "name".
static Name *take_name(Reader *reader, Names *table, TtText text) {
    text = tt_text_trim(text);
    char *close = tt_text_find(text, ')');
    guint64 number = 0;
    gboolean numbered =
        close && *text.start == '(' && parse_number((TtText){text.start + 1, close}, &number);
    if (numbered)
        text = tt_text_trim((TtText){close + 1, text.end});
    if (numbered && tt_text_is_empty(text)) {
        Name *known = find_name(table, number);
        if (!known && !tt_input_line_is_open(reader->input))
            tt_input_fail(reader->input, TT_ERROR_DAMAGED,
                          _("Name number %lu is used before it is defined, so lines are missing "
                            "above. Copy the file again."),
                          (gulong)number);
        return known;
    }
    if (!tt_input_check_name(reader->input, tt_text_length(text)))
        return NULL;
    Name *name = g_malloc0(sizeof *name + tt_text_length(text) + 1);
    name->number = number;
    name->function = TT_NO_ID;
    memcpy(name->text, text.start, tt_text_length(text));
    if (numbered) {
        define_name(table, name);
    } else {
        g_free(reader->plain);
        reader->plain = name;
    }
    return name;
}

static const char *take_path(Reader *reader, Names *table, TtText text) {
    Name *name = take_name(reader, table, text);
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
static void remove_context(const Reader *reader, Name *name) {
    for (char *quote = name->text; *quote && (quote = strchr(quote + 1, '\''));) {
        gsize digits = strspn(quote + 1, "0123456789");
        name->inner = digits > 0 && (!quote[digits + 1] || quote[digits + 1] == '\'');
        if (name->inner || (reader->by_valgrind && quote[1] && !strchr("<&(,+ ", quote[-1])))
            *quote = '\0';
    }
}

static TtId take_function(Reader *reader, TtText text, Place place, gboolean *inner) {
    Name *name = take_name(reader, &reader->names, text);
    if (!name)
        return TT_NO_ID;
    if (name->function == TT_NO_ID && !reader->by_ticktree)
        remove_context(reader, name);
    if (name->function == TT_NO_ID || name->place.object != place.object ||
        name->place.file != place.file) {
        if (!tt_input_reuse(reader->input, name->text) ||
            !tt_input_reuse(reader->input, place.object) ||
            !tt_input_reuse(reader->input, place.file))
            return TT_NO_ID;
        TtId module =
            known_path(place.object) ? tt_builder_module(reader->builder, place.object) : TT_NO_ID;
        name->function =
            tt_builder_function(reader->builder, name->text, module, known_path(place.file));
        name->place = place;
        g_array_set_size(reader->outer_costs, reader->session->functions->len);
    }
    *inner = name->inner;
    return name->function;
}

static void add(gint64 *sum, gint64 figure) {
    *sum = tt_figure_add(*sum, figure);
}

static void hand_over_edges(Reader *reader) {
    tt_builder_add_edges(reader->builder, (TtEdge *)reader->edges->data, reader->edges->len);
    g_array_set_size(reader->edges, 0);
}

static void add_call(Reader *reader, gint64 cost, guint32 line) {
    gint64 time = reader->callee_inner || reader->callee == reader->function ? 0 : cost;
    gint64 calls = reader->counts_unknown ? TT_UNKNOWN : reader->calls;
    g_array_append_vals(reader->edges, &(TtEdge){reader->function, reader->callee, calls, time, 0},
                        1);
    if (reader->edges->len == BATCH)
        hand_over_edges(reader);
    add(&tt_builder_edit_function(reader->builder, reader->callee)->calls, calls);
    add(&tt_builder_edit_function(reader->builder, reader->callee)->tree, time);
    if (line > 0 && known_path(reader->source) && tt_input_reuse(reader->input, reader->source))
        tt_builder_add_site(reader->builder, &(TtSite){reader->function, reader->callee,
                                                       reader->source, line, calls, time, 0});
}

static gboolean take_cost_line(Reader *reader, TtText text) {
    gint64 cost;
    if (reader->function == TT_NO_ID || reader->event < 0 ||
        !take_positions(reader, &text, reader->positions) || !take_cost(reader, text, &cost))
        return FALSE;
    guint32 line = line_of(reader, reader->positions);
    gboolean is_call = reader->calls != TT_UNKNOWN;
    gboolean counted_again = is_call && reader->callee == reader->function && !reader->callee_inner;
    if (!reader->inner && !counted_again)
        add(&g_array_index(reader->outer_costs, gint64, reader->function), cost);
    if (is_call) {
        add_call(reader, cost, line);
        reader->calls = TT_UNKNOWN;
        return TRUE;
    }
    TtFunction *function = tt_builder_edit_function(reader->builder, reader->function);
    add(&function->func, cost);
    add(&reader->total, cost);
    if (line > 0 && reader->source == function->file && (!function->line || line < function->line))
        function->line = line;
    return TRUE;
}

static gboolean take_body_line(Reader *reader, TtText key, TtText value) {
    if (tt_text_is(key, "calls")) {
        gint64 calls;
        if (reader->callee == TT_NO_ID || !parse_figure(tt_text_take_word(&value), &calls) ||
            calls < 0)
            return FALSE;
        reader->calls = calls;
    } else if (tt_text_is(key, "cfn")) {
        Place named = reader->callee_place;
        Place place = {named.object ? named.object : reader->place.object,
                       named.file ? named.file : reader->source};
        reader->callee = take_function(reader, value, place, &reader->callee_inner);
        reader->callee_place = (Place){0};
    } else if (tt_text_is(key, "fn")) {
        reader->function = take_function(reader, value, reader->place, &reader->inner);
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
        take_name(reader, tt_text_is(key, "jfi") ? &reader->files : &reader->names, value);
    } else {
        return tt_text_is(key, "jump") || tt_text_is(key, "jcnd");
    }
    return TRUE;
}

static void take_events(Reader *reader, TtText text) {
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);
    for (TtText word;
         events->len < TT_MAX_EVENTS && !tt_text_is_empty(word = tt_text_take_word(&text));)
        g_ptr_array_add(events, g_utf8_make_valid(word.start, (gssize)tt_text_length(word)));
    // A later part must have the event that the first part settled on.
    gboolean first_part = reader->event < 0;
    reader->event = tt_events_choose(
        reader->input, events, first_part ? reader->wanted_event : reader->session->info.unit, 0);
    if (reader->event >= 0 && first_part) {
        reader->session->info.unit =
            tt_builder_intern(reader->builder, events->pdata[reader->event]);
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

// A function's tree time is what its callers paid, or else what it spent.
static void settle_functions(Reader *reader) {
    gboolean has_calls = reader->session->edges->len > 0 || reader->by_ticktree;
    for (TtId id = 0; id < reader->session->functions->len; id++) {
        TtFunction *function = tt_builder_edit_function(reader->builder, id);
        if (!has_calls || reader->counts_unknown) {
            function->calls = TT_UNKNOWN;
        } else if (function->calls == 0) {
            function->calls = 1;
            function->flags |= TT_FUNCTION_ROOT;
        }
        if (!has_calls)
            function->tree = TT_UNKNOWN;
        else if (function->tree == 0 || function->tree < function->func)
            function->tree = MAX(g_array_index(reader->outer_costs, gint64, id), function->func);
        // Unmarked recursion counts twice. A call that never returned only overshoots a little.
        if (function->tree > tt_figure_add(reader->total, reader->total / 100))
            function->flags |= TT_FUNCTION_SUSPECT;
        function->tree = MIN(function->tree, reader->total);
    }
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
}

// A Name begins with its number.
static Names new_names(void) {
    return (Names){g_ptr_array_new_with_free_func(g_free),
                   g_hash_table_new_full(tt_hash_int64, g_int64_equal, g_free, NULL), 0};
}

static void clear_names(Names *names) {
    g_ptr_array_unref(names->low);
    g_hash_table_unref(names->high);
}

gboolean tt_callgrind_read(TtInput *input, TtBuilder *builder, const TtReadOptions *options) {
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(TtEdge));
    g_autoptr(GArray) outer_costs = g_array_new(FALSE, TRUE, sizeof(gint64));
    Reader reader = {
        .input = input,
        .builder = builder,
        .session = tt_builder_draft(builder),
        .wanted_event = options->event,
        .objects = new_names(),
        .files = new_names(),
        .names = new_names(),
        .edges = edges,
        .outer_costs = outer_costs,
        .event = -1,
        .position_count = 1,
        .function = TT_NO_ID,
        .callee = TT_NO_ID,
        .calls = TT_UNKNOWN,
    };
    for (TtText line; tt_input_line(input, &line);)
        if (!take_line(&reader, line))
            tt_input_skip_line(input);
    hand_over_edges(&reader);
    clear_names(&reader.objects);
    clear_names(&reader.files);
    clear_names(&reader.names);
    g_free(reader.plain);
    settle_functions(&reader);
    tt_keep_local_only_namesakes(builder);
    check_total(&reader);
    return tt_input_proceed(input);
}
