#include "ui/presentation/elide.h"

#include <string.h>

static int width_of(PangoLayout *layout) {
    int width;
    pango_layout_get_pixel_size(layout, &width, NULL);
    return width;
}

char *tt_elide_text(const char *text, glong characters) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    if (g_utf8_strlen(valid, -1) <= characters)
        return g_steal_pointer(&valid);
    g_autofree char *start = g_utf8_substring(valid, 0, characters);
    return g_strconcat(start, "…", NULL);
}

// A path says most at its end.
int tt_elide_name(PangoLayout *layout, int room) {
    gboolean is_path = *pango_layout_get_text(layout) == '/';
    pango_layout_set_ellipsize(layout, is_path ? PANGO_ELLIPSIZE_START : PANGO_ELLIPSIZE_END);
    pango_layout_set_width(layout, room * PANGO_SCALE);
    return width_of(layout);
}

static double measure(const char *text, gpointer layout) {
    pango_layout_set_text(layout, text, -1);
    return width_of(layout);
}

char *tt_elide_function(PangoLayout *layout, TtLabels *labels, TtId function, TtLabelStyle style,
                        double room) {
    return tt_labels_fit(labels, function, &(TtLabelSpace){style, room, measure, layout});
}

void tt_elide_mark(PangoLayout *layout, const char *search, PangoColor colour) {
    g_autoptr(PangoAttrList) marks = pango_attr_list_new();
    g_auto(GStrv) words = g_strsplit_set(search, " \t", -1);
    for (char **word = words; *word; word++) {
        g_autofree char *pattern = g_regex_escape_string(*word, -1);
        g_autoptr(GRegex) regex = **word ? g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL) : NULL;
        g_autoptr(GMatchInfo) match = NULL;
        if (!regex)
            continue;
        g_regex_match(regex, pango_layout_get_text(layout), 0, &match);
        for (int start, end;
             g_match_info_matches(match) && g_match_info_fetch_pos(match, 0, &start, &end);
             g_match_info_next(match, NULL)) {
            PangoAttribute *mark = pango_attr_background_new(colour.red, colour.green, colour.blue);
            mark->start_index = (guint)start;
            mark->end_index = (guint)end;
            pango_attr_list_insert(marks, mark);
        }
    }
    pango_layout_set_attributes(layout, marks);
}
