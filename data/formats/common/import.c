#include "data/formats/common/import.h"

#include "data/formats/common/unique-names.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>

static char *list_events(const GPtrArray *events) {
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < events->len; i++)
        g_string_append_printf(list, "%s%.60s", i > 0 ? ", " : "", (const char *)events->pdata[i]);
    return g_string_free(list, FALSE);
}

gint tt_events_choose(TtInput *input, const GPtrArray *events, const char *wanted, guint usual) {
    if (events->len == 0) {
        tt_input_fail(input, TT_ERROR_DAMAGED, _("The file does not say what it measures."));
        return -1;
    }
    if (!wanted ||
        g_ptr_array_find_with_equal_func((GPtrArray *)events, wanted, g_str_equal, &usual))
        return (gint)usual;
    g_autofree char *list = list_events(events);
    tt_input_fail(input, TT_ERROR_USAGE, _("The file has no event “%.60s”. Choose one of: %s."),
                  wanted, list);
    return -1;
}

void tt_events_mention(TtBuilder *builder, const GPtrArray *events, gint chosen,
                       const char *wanted) {
    if (wanted || events->len < 2)
        return;
    g_autofree char *list = list_events(events);
    tt_builder_warn(builder,
                    _("The file has several events (%s), and these figures are for %.60s. The "
                      "option --event chooses another."),
                    list, (const char *)events->pdata[chosen]);
}

const char *tt_measure_unit(const char *unit, gint64 *scale) {
    const gint64 second = 1000000000;
    const struct {
        const char *names[4], *unit;
        gint64 scale;
    } units[] = {
        {{"nanosecond", "ns", "nsec"}, TT_UNIT_NS, 1},
        {{"microsecond", "us", "usec"}, TT_UNIT_NS, 1000},
        {{"\u00b5s", "\u03bcs"}, TT_UNIT_NS, 1000}, // The micro sign, and the Greek letter.
        {{"millisecond", "ms", "msec"}, TT_UNIT_NS, 1000000},
        {{"second", "s", "sec"}, TT_UNIT_NS, second},
        {{"minute", "min"}, TT_UNIT_NS, 60 * second},
        {{"hour", "hr"}, TT_UNIT_NS, 3600 * second},
        {{"byte", "b"}, "bytes", 1},
        {{"kilobyte", "kb", "kbyte"}, "bytes", (gint64)1 << 10},
        {{"megabyte", "mb", "mbyte"}, "bytes", (gint64)1 << 20},
        {{"gigabyte", "gb", "gbyte"}, "bytes", (gint64)1 << 30},
        {{"terabyte", "tb", "tbyte"}, "bytes", (gint64)1 << 40},
    };
    char *name = (char *)unit;
    gint64 multiple = g_ascii_isdigit(*unit) ? g_ascii_strtoll(unit, &name, 10) : 1;
    for (gsize i = 0; i < G_N_ELEMENTS(units) && multiple > 0; i++) {
        for (const char *const *known = units[i].names; *known; known++) {
            gsize length = strlen(*known);
            if (g_ascii_strncasecmp(name, *known, length) == 0 &&
                (!name[length] || (length > 1 && g_ascii_strcasecmp(name + length, "s") == 0))) {
                *scale = tt_measure_scale(multiple, units[i].scale);
                return units[i].unit;
            }
        }
    }
    return NULL;
}

const char *tt_intern_text(TtBuilder *builder, const char *bytes) {
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    return tt_builder_intern(builder, text);
}

TtId tt_unknown_function(TtBuilder *builder, TtId module) {
    TtId id = tt_builder_function(builder, "[unknown]", module, NULL);
    tt_builder_edit_function(builder, id)->flags |= TT_FUNCTION_SYNTHETIC;
    return id;
}

TtId tt_add_sample(TtBuilder *builder, const GArray *frames, TtId thread, gint64 weight) {
    if (frames->len == 0)
        return tt_builder_add_node(builder, TT_NO_ID, tt_unknown_function(builder, TT_NO_ID),
                                   thread, TT_UNKNOWN, weight);
    TtId node = TT_NO_ID;
    for (guint i = frames->len; i-- > 0;)
        node = tt_builder_add_node(builder, node, g_array_index(frames, TtId, i), thread,
                                   TT_UNKNOWN, i == 0 ? weight : 0);
    return node;
}

void tt_keep_local_only_namesakes(TtBuilder *builder) {
    guint count = tt_builder_session(builder)->functions->len;
    g_autoptr(GHashTable) seen = g_hash_table_new(tt_hash_text, g_str_equal);
    g_autoptr(GHashTable) shared = g_hash_table_new(tt_hash_text, g_str_equal);
    for (TtId id = 0; id < count; id++) {
        gpointer symbol = (gpointer)tt_builder_edit_function(builder, id)->symbol;
        if (!g_hash_table_add(seen, symbol))
            g_hash_table_add(shared, symbol);
    }
    for (TtId id = 0; id < count; id++) {
        TtFunction *function = tt_builder_edit_function(builder, id);
        if (!g_hash_table_contains(shared, function->symbol))
            function->flags &= ~(guint32)TT_FUNCTION_LOCAL;
    }
}

void tt_mark_inlined_by_suffix(TtBuilder *builder) {
    TtSession *draft = tt_builder_session(builder);
    for (TtId id = 0; id < draft->functions->len; id++) {
        TtFunction *function = tt_builder_edit_function(builder, id);
        if (!g_str_has_suffix(function->symbol, TT_INLINED_SUFFIX))
            continue;
        gssize length = (gssize)(strlen(function->symbol) - strlen(TT_INLINED_SUFFIX));
        function->symbol = g_string_chunk_insert_len(draft->strings, function->symbol, length);
        function->flags |= TT_FUNCTION_INLINED;
        function->calls = TT_UNKNOWN;
    }
    for (TtId id = 0; id < draft->edges->len; id++)
        if (tt_session_function(draft, tt_session_edge(draft, id)->callee)->flags &
            TT_FUNCTION_INLINED)
            g_array_index(draft->edges, TtEdge, id).calls = TT_UNKNOWN;
    for (guint i = 0; i < draft->sites->len; i++) {
        TtSite *site = &g_array_index(draft->sites, TtSite, i);
        if (tt_session_function(draft, site->callee)->flags & TT_FUNCTION_INLINED)
            site->calls = TT_UNKNOWN;
    }
}
