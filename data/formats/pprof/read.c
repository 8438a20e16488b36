// Reads a pprof profile, one of its measures at a time.
#include "data/formats/common/codecs.h"
#include "data/formats/common/import.h"
#include "data/formats/io/limits.h"
#include "data/formats/io/varint.h"
#include "data/formats/pprof/pprof.pb-c.h"
#include "data/formats/pprof/prune.h"
#include "data/model/locations.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>
#include <string.h>

// Inlining lets one byte of a sample stand for many frames; real code has a few.
enum { FRAMES_PER_BYTE = 8 };

// A function is added to the session when a sample first has it, since some are dropped from all.
typedef struct {
    const Tt__Pprof__Location *location;
    const Tt__Pprof__Function *source; // NULL for an address that has no name.
    TtId function, place;              // The session's function and location.
    guint32 line;
    gboolean dropped, inlined;
} Frame;

// A run of `frames`.
typedef struct {
    guint first, count;
} Run;

typedef struct {
    TtInput *input;
    TtBuilder *builder;
    const Tt__Pprof__Profile *profile;
    GPtrArray *strings;
    GHashTable *mappings, *functions, *locations; // From a pointer to an id, to an index plus 1.
    GArray *frames;                               // Frame: those of each location in turn.
    guint8 *dropped;                              // By function: it matches drop_frames.
    Run *runs;                                    // By location.
    guint64 frames_left;
    gboolean has_lines;
} Reader;

// The format has no magic number, so the head must be a run of its fields, the last perhaps cut.
// Later versions may add fields.
gboolean tt_pprof_recognise(const char *head, gsize size) {
    enum { NUMBER = 0, WITH_LENGTH = 2, MEASURE = 1 };
    // By field. Field 13 repeats a number, and may be packed.
    static const char kinds[] = "-LLLLLLNNNNLN?NN";
    const guint8 *at = (const guint8 *)head, *end = at + size;
    guint fields = 0;
    gboolean has_measure = FALSE, all_known = TRUE;
    for (guint64 tag, value; tt_varint_take(&at, end, &tag); fields++) {
        guint64 field = tag >> 3, type = tag & 7;
        int kind = field < strlen(kinds) ? kinds[field] : '?';
        all_known = all_known && field < strlen(kinds);
        if ((type != NUMBER && type != WITH_LENGTH) ||
            (kind != '?' && kind != (type == NUMBER ? 'N' : 'L')))
            return FALSE;
        if (!tt_varint_take(&at, end, &value))
            break;
        gsize length = type == NUMBER ? 0 : MIN(value, (guint64)(end - at));
        // A measure starts with its name or its unit, which as text would be control characters.
        has_measure |= field == MEASURE && length > 0 && (*at == 1 << 3 || *at == 2 << 3);
        at += length;
    }
    return fields >= 2 && (has_measure || (all_known && fields >= 100));
}

// gperftools starts a CPU profile with the words 0 and 3 and then a version, 0 or 1.
static gboolean is_legacy_cpu_profile(const char *head, gsize size, gsize word,
                                      gboolean big_endian) {
    gsize low = big_endian ? word - 1 : 0;
    for (gsize i = 0; i < 3 * word && size >= 5 * word; i++)
        if (i == 2 * word + low ? (guint8)head[i] > 1 : head[i] != (i == word + low ? 3 : 0))
            return FALSE;
    return size >= 5 * word;
}

gboolean tt_pprof_is_legacy(const char *head, gsize size) {
    for (gsize word = 4; word <= 8; word += 4)
        if (is_legacy_cpu_profile(head, size, word, FALSE) ||
            is_legacy_cpu_profile(head, size, word, TRUE))
            return TRUE;
    return g_regex_match_simple("\\s*+(heap profile: *\\d|\\S++ profile: total \\d|"
                                "--- (heapz|contention|mutex|threadz|Thread [[:xdigit:]]+ \\())",
                                head, G_REGEX_RAW | G_REGEX_ANCHORED, 0);
}

// An empty message is two bytes in the file and a hundred in memory, so the total is capped.
static void *allocate(void *data, size_t size) {
    guint64 *left = data;
    guint64 cost = (guint64)size + 16;
    *left -= MIN(cost, *left);
    void *memory = *left > 0 ? g_try_malloc(MAX(size, 1)) : NULL;
    if (!memory)
        *left = 0;
    return memory;
}

static void release(void *data, void *memory) {
    g_free(memory);
}

// `field` is named as in the format's schema, in any language.
static gboolean damaged(Reader *reader, const char *field) {
    return tt_input_fail(
        reader->input, TT_ERROR_DAMAGED,
        _("The pprof profile is damaged: an entry of the field “%s” is missing or refers to "
          "something that is not there. Make the profile again."),
        field);
}

static gboolean take_strings(Reader *reader) {
    for (gsize i = 0; i < reader->profile->n_strings; i++) {
        ProtobufCBinaryData bytes = reader->profile->strings[i];
        if (!tt_input_check_name(reader->input, bytes.len))
            return FALSE;
        g_autofree char *string = g_strndup(bytes.len ? (const char *)bytes.data : "", bytes.len);
        g_ptr_array_add(reader->strings, (gpointer)tt_builder_intern(reader->builder, string));
    }
    return TRUE;
}

// Empty, with an error, if there is no such string.
static const char *string_at(Reader *reader, gint64 index) {
    if ((guint64)index >= reader->strings->len) {
        damaged(reader, "string_table");
        return "";
    }
    const char *string = reader->strings->pdata[index];
    return tt_input_reuse(reader->input, string) ? string : "";
}

static void remember(GHashTable *table, guint64 *id, gsize index) {
    g_hash_table_insert(table, id, GSIZE_TO_POINTER(index + 1));
}

static gboolean look_up(GHashTable *table, guint64 id, gsize *index) {
    *index = GPOINTER_TO_SIZE(g_hash_table_lookup(table, &id));
    return (*index)-- > 0;
}

static TtId module_of(Reader *reader, const Tt__Pprof__Mapping *mapping) {
    const char *path = mapping ? string_at(reader, mapping->path) : "";
    if (!*path)
        return TT_NO_ID;
    TtId id = tt_builder_module(reader->builder, path);
    const char *build_id = string_at(reader, mapping->build_id);
    if (*build_id)
        g_array_index(tt_builder_session(reader->builder)->modules, TtModule, id).build_id =
            tt_intern_text(reader->builder, build_id);
    return id;
}

static TtId function_of(Reader *reader, const Tt__Pprof__Function *source, TtId module) {
    const char *name = string_at(reader, source->name), *file = string_at(reader, source->file);
    const char *symbol = string_at(reader, source->symbol);
    if (!*name && !*symbol)
        return tt_unknown_function(reader->builder, module);
    guint known = tt_builder_session(reader->builder)->functions->len;
    TtId id =
        tt_builder_function(reader->builder, *symbol ? symbol : name, module, *file ? file : NULL);
    TtFunction *function = tt_builder_edit_function(reader->builder, id);
    const char *shown = *name && *symbol ? tt_intern_text(reader->builder, name) : NULL;
    // Only their names tell apart the static functions that several files have from one header.
    if (id < known && shown && name != symbol && !g_str_equal(shown, function->name)) {
        TtFunction like = *function;
        like.compile_unit = strrchr(shown, '@') ? strrchr(shown, '@') + 1 : shown;
        id = tt_builder_function_like(reader->builder, &like, module);
        function = tt_builder_edit_function(reader->builder, id);
    }
    if (shown && name != symbol)
        function->name = shown;
    function->line = source->line > 0 && source->line <= G_MAXINT32 ? (guint32)source->line : 0;
    return id;
}

// A profile that pprof has yet to symbolise has addresses alone.
static TtId nameless_function(Reader *reader, const Tt__Pprof__Location *location,
                              const Tt__Pprof__Mapping *mapping, TtId module) {
    g_autofree char *symbol = NULL;
    if (module == TT_NO_ID)
        symbol = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", location->address);
    else
        symbol =
            g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x",
                            tt_session_module_name(tt_builder_session(reader->builder), module),
                            location->address - mapping->start + mapping->file_offset);
    tt_builder_warn(reader->builder, _("Some addresses have no names. “pprof -proto PROGRAM FILE” "
                                       "writes a profile that has them."));
    return tt_builder_function(reader->builder, symbol, module, NULL);
}

static TtId function_in(Reader *reader, Frame *frame) {
    if (frame->function != TT_NO_ID)
        return frame->function;
    gsize found;
    const Tt__Pprof__Mapping *mapping = look_up(reader->mappings, frame->location->mapping, &found)
                                            ? reader->profile->mappings[found]
                                            : NULL;
    TtId module = module_of(reader, mapping);
    frame->function = frame->source ? function_of(reader, frame->source, module)
                                    : nameless_function(reader, frame->location, mapping, module);
    return frame->function;
}

static gboolean take_location(Reader *reader, gsize index) {
    Tt__Pprof__Location *location = reader->profile->locations[index];
    remember(reader->locations, &location->id, index);
    reader->runs[index] = (Run){reader->frames->len, MAX(location->n_lines, 1)};
    for (gsize i = 0, found; i < reader->runs[index].count; i++) {
        Frame frame = {.location = location,
                       .function = TT_NO_ID,
                       .place = TT_NO_ID,
                       .inlined = i + 1 < location->n_lines};
        gint64 line = i < location->n_lines ? location->lines[i]->line : 0;
        frame.line = line > 0 && line <= G_MAXINT32 ? (guint32)line : 0;
        reader->has_lines |= frame.line > 0;
        guint64 id = i < location->n_lines ? location->lines[i]->function : 0;
        if (look_up(reader->functions, id, &found)) {
            frame.source = reader->profile->functions[found];
            frame.dropped = reader->dropped[found];
        } else if (id != 0) {
            return damaged(reader, "function");
        }
        g_array_append_val(reader->frames, frame);
    }
    return tt_input_proceed(reader->input);
}

static gboolean find_dropped(Reader *reader) {
    const Tt__Pprof__Profile *profile = reader->profile;
    g_autoptr(TtPprofPruner) pruner =
        tt_pprof_pruner_new(string_at(reader, profile->drop_frames),
                            string_at(reader, profile->keep_frames), reader->builder);
    for (gsize i = 0; pruner && i < profile->n_functions && tt_input_proceed(reader->input); i++) {
        const Tt__Pprof__Function *function = profile->functions[i];
        reader->dropped[i] = tt_pprof_pruner_drops(pruner, string_at(reader, function->name),
                                                   string_at(reader, function->symbol));
    }
    return tt_input_proceed(reader->input);
}

static gboolean take_locations(Reader *reader) {
    for (gsize i = 0; i < reader->profile->n_mappings; i++)
        remember(reader->mappings, &reader->profile->mappings[i]->id, i);
    for (gsize i = 0; i < reader->profile->n_functions; i++)
        remember(reader->functions, &reader->profile->functions[i]->id, i);
    for (gsize i = 0; i < reader->profile->n_locations; i++)
        if (!take_location(reader, i))
            return FALSE;
    return TRUE;
}

// Turns indexes of frames into functions. The outermost dropped frame goes with all that it calls.
// As in pprof, those at the root stay, or nothing would be left.
static void name_stack(Reader *reader, GArray *stack) {
    gboolean below_kept = FALSE;
    for (guint i = stack->len; i-- > 0;) {
        TtId *entry = &g_array_index(stack, TtId, i);
        Frame *frame = &g_array_index(reader->frames, Frame, *entry);
        if (frame->dropped && below_kept) {
            g_array_remove_range(stack, 0, i + 1);
            return;
        }
        below_kept |= !frame->dropped;
        *entry = function_in(reader, frame);
    }
}

// `indexes` has the sample's frames from the leaf on, of which the outermost `kept` were named.
static void add_lines(Reader *reader, const GArray *indexes, guint kept, gint64 weight) {
    TtBuilder *builder = reader->builder;
    TtId node = TT_NO_ID, parent = TT_NO_ID;
    for (guint i = 1; i <= kept; i++) {
        Frame *frame =
            &g_array_index(reader->frames, Frame, g_array_index(indexes, TtId, indexes->len - i));
        const char *file =
            frame->line ? tt_builder_edit_function(builder, frame->function)->file : NULL;
        if (frame->place == TT_NO_ID)
            frame->place = tt_builder_location(
                builder, &(TtLocation){frame->function, TT_NO_ID, 0, file, frame->line});
        node = tt_builder_add_node(builder, node, frame->function, TT_NO_ID, TT_UNKNOWN, 0);
        parent = tt_builder_add_frame(
            builder, &(TtFrame){parent, node, frame->place, .func = i == kept ? weight : 0});
    }
}

// A function has one row, which counts as inlined if it is so in every sample.
static void mark_inlined(Reader *reader) {
    for (int inlined = 1; inlined >= 0; inlined--)
        for (guint i = 0; i < reader->frames->len; i++) {
            const Frame *frame = &g_array_index(reader->frames, Frame, i);
            if (frame->function == TT_NO_ID || frame->inlined != inlined)
                continue;
            guint32 *flags = &tt_builder_edit_function(reader->builder, frame->function)->flags;
            *flags = inlined ? *flags | TT_FUNCTION_INLINED : *flags & ~TT_FUNCTION_INLINED;
        }
}

static gboolean take_stack(Reader *reader, const Tt__Pprof__Sample *sample, GArray *stack,
                           GArray *indexes) {
    g_array_set_size(stack, 0);
    for (gsize i = 0, found; i < sample->n_locations; i++) {
        if (!look_up(reader->locations, sample->locations[i], &found))
            return damaged(reader, "location");
        Run run = reader->runs[found];
        if (!tt_input_check_depth(reader->input, (gsize)stack->len + run.count))
            return FALSE;
        for (TtId frame = run.first; frame < run.first + run.count; frame++)
            g_array_append_val(stack, frame);
    }
    if (stack->len > reader->frames_left)
        return tt_input_fail(reader->input, TT_ERROR_LIMIT,
                             _("The stacks expand beyond the limit of %d frames for each byte."),
                             FRAMES_PER_BYTE);
    reader->frames_left -= stack->len;
    g_array_append_vals(g_array_set_size(indexes, 0), stack->data, stack->len);
    name_stack(reader, stack);
    return tt_input_proceed(reader->input);
}

// `calls` is the measure that counts calls, or -1. Which caller made them is not recorded.
static gboolean take_samples(Reader *reader, gint measure, gint64 scale, gint calls) {
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(TtId));
    g_autoptr(GArray) indexes = g_array_new(FALSE, FALSE, sizeof(TtId));
    // Each frame brings one function at most, and samples with no stack one more.
    g_autofree gint64 *counts = g_new0(gint64, reader->frames->len + 1);
    for (gsize i = 0; i < reader->profile->n_samples; i++) {
        const Tt__Pprof__Sample *sample = reader->profile->samples[i];
        if (sample->n_values != reader->profile->n_measures)
            return damaged(reader, "value");
        if (!take_stack(reader, sample, stack, indexes))
            return FALSE;
        tt_add_sample(reader->builder, stack, TT_NO_ID,
                      tt_measure_scale(sample->values[measure], scale));
        if (reader->has_lines)
            add_lines(reader, indexes, stack->len,
                      tt_measure_scale(sample->values[measure], scale));
        if (calls >= 0 && stack->len > 0) {
            gint64 *sum = &counts[g_array_index(stack, TtId, 0)];
            *sum = tt_figure_add(*sum, sample->values[calls]);
        }
    }
    tt_builder_derive_from_nodes(reader->builder);
    for (TtId id = 0; id < tt_builder_session(reader->builder)->functions->len; id++)
        tt_builder_edit_function(reader->builder, id)->calls =
            counts[id] > 0 ? counts[id] : TT_UNKNOWN;
    return TRUE;
}

// Returns the factor from the measure's unit to the session's.
static gint64 describe(Reader *reader, const Tt__Pprof__Measure *measure) {
    const Tt__Pprof__Profile *profile = reader->profile;
    TtInfo *info = &tt_builder_session(reader->builder)->info;
    const char *unit = string_at(reader, measure->unit), *name = string_at(reader, measure->name);
    gint64 scale = 1, period_scale = 1;
    const char *known = tt_measure_unit(unit, &scale);
    if (known)
        unit = known;
    else if (!*unit || g_str_equal(unit, "count"))
        unit = *name ? name : TT_UNIT_SAMPLES;
    info->unit = tt_intern_text(reader->builder, unit);
    const char *period_unit =
        profile->period > 0 && profile->period_measure
            ? tt_measure_unit(string_at(reader, profile->period_measure->unit), &period_scale)
            : NULL;
    if (g_str_equal(unit, TT_UNIT_SAMPLES) && g_strcmp0(period_unit, TT_UNIT_NS) == 0)
        info->ticks_per_second = 1e9 / (double)profile->period / (double)period_scale;
    info->started = MAX(profile->started_ns / 1000, 0);
    info->elapsed = profile->elapsed_ns > 0 ? profile->elapsed_ns : TT_UNKNOWN;
    return scale;
}

static gboolean take_profile(Reader *reader, const char *wanted) {
    const Tt__Pprof__Profile *profile = reader->profile;
    if (!take_strings(reader))
        return FALSE;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    guint count = MIN(profile->n_measures, TT_MAX_EVENTS), usual = count - 1;
    gint calls = -1;
    for (guint i = 0; i < count; i++) {
        g_ptr_array_add(names, (gpointer)string_at(reader, profile->measures[i]->name));
        if (profile->default_measure != 0 &&
            g_str_equal(names->pdata[i], string_at(reader, profile->default_measure)))
            usual = i;
        if (g_str_equal(names->pdata[i], "calls"))
            calls = (gint)i;
    }
    gint measure = tt_events_choose(reader->input, names, wanted, usual);
    if (measure < 0 || !find_dropped(reader) || !take_locations(reader))
        return FALSE;
    gint64 scale = describe(reader, profile->measures[measure]);
    if (!take_samples(reader, measure, scale, calls))
        return FALSE;
    // Beside a count of calls or of samples, a single measure leaves nothing to choose.
    if (count > 2 || (calls < 0 && !g_str_equal(names->pdata[0], "samples")))
        tt_events_mention(reader->builder, names, measure, wanted);
    mark_inlined(reader);
    tt_keep_local_only_namesakes(reader->builder);
    return tt_input_proceed(reader->input);
}

gboolean tt_pprof_read(TtInput *input, TtBuilder *builder, const TtReadOptions *options) {
    gsize size;
    const guint8 *file = tt_input_all(input, &size);
    if (!file)
        return FALSE;
    guint64 memory_left = MIN(64 * TT_MIB + (guint64)size * 32, 4 * TT_LIMIT_BINARY);
    ProtobufCAllocator allocator = {allocate, release, &memory_left};
    Tt__Pprof__Profile *profile = tt__pprof__profile__unpack(&allocator, size, file);
    if (!profile && memory_left == 0)
        return tt_input_fail(input, TT_ERROR_LIMIT,
                             _("The pprof profile needs more memory than is free, or than the "
                               "limit for a file of its size."));
    if (!profile)
        return tt_input_fail(input, TT_ERROR_DAMAGED,
                             _("The pprof profile is cut short or damaged. Copy it again."));
    g_autoptr(GPtrArray) strings = g_ptr_array_new();
    g_autoptr(GHashTable) mappings = g_hash_table_new(tt_hash_int64, g_int64_equal);
    g_autoptr(GHashTable) functions = g_hash_table_new(tt_hash_int64, g_int64_equal);
    g_autoptr(GHashTable) locations = g_hash_table_new(tt_hash_int64, g_int64_equal);
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(Frame));
    g_autofree guint8 *dropped = g_new0(guint8, profile->n_functions + 1);
    g_autofree Run *runs = g_new0(Run, profile->n_locations + 1);
    guint64 frames_left = TT_LIMIT_DEPTH + (guint64)size * FRAMES_PER_BYTE;
    Reader reader = {input,     builder, profile, strings, mappings,    functions,
                     locations, frames,  dropped, runs,    frames_left, FALSE};
    gboolean whole = take_profile(&reader, options->event);
    tt__pprof__profile__free_unpacked(profile, &allocator);
    return whole;
}
