#include "ui/presentation/elide.h"

#include <string.h>

#define SEPARATORS ".:/"

static int width_of(PangoLayout *layout) {
    int width;
    pango_layout_get_pixel_size(layout, &width, NULL);
    return width;
}

// What a compiler appends to its copy of a function, and a file's extension, name nothing.
static gboolean is_suffix(const char *part) {
    static const char *const clones[] = {"part", "isra",     "constprop",  "cold",
                                         "llvm", "lto_priv", "localalias", NULL};
    g_autofree char *word = g_strndup(part, strcspn(part, SEPARATORS));
    const char *rest = part + strlen(word);
    return strlen(part) <= 2 ||
           (g_strv_contains(clones, word) && (!*rest || g_ascii_isdigit(rest[1])));
}

// The part after the one at `part`, or NULL.
static const char *next_part(const char *part) {
    part += strcspn(part, SEPARATORS);
    part += strspn(part, SEPARATORS);
    return is_suffix(part) ? NULL : part;
}

static gboolean fits(PangoLayout *layout, int room, const char *text, int head, const char *tail) {
    g_autofree char *brief = g_strdup_printf("%.*s…%s", head, text, tail);
    pango_layout_set_text(layout, brief, -1);
    return width_of(layout) <= room;
}

// The last parts name the function and the first its package, so those between them go first.
// Leaves the last part alone in the layout if even that is too wide.
static void drop_parts(PangoLayout *layout, int room) {
    g_autofree char *text = g_strdup(pango_layout_get_text(layout));
    int head = (int)strspn(text, SEPARATORS), visible;
    head += (int)strcspn(text + head, SEPARATORS);
    pango_layout_xy_to_index(layout, (width_of(layout) - room) * PANGO_SCALE, 0, &visible, NULL);
    const char *last = NULL;
    for (const char *part = next_part(text + head); part; part = next_part(part)) {
        last = part;
        if (part >= text + visible && fits(layout, room, text, head, part))
            return;
    }
    if (last)
        fits(layout, room, text, 0, last);
}

char *tt_elide_text(const char *text, glong characters) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    if (g_utf8_strlen(valid, -1) <= characters)
        return g_steal_pointer(&valid);
    g_autofree char *start = g_utf8_substring(valid, 0, characters);
    return g_strconcat(start, "…", NULL);
}

int tt_elide_name(PangoLayout *layout, int room) {
    const char *text = pango_layout_get_text(layout);
    gboolean has_words = strchr(text, ' ') != NULL;
    if (!has_words || strstr(text, "::"))
        drop_parts(layout, room);
    text = pango_layout_get_text(layout);
    gboolean starts_with_name = has_words || g_str_has_prefix(text, "…") || strchr(text, '.');
    pango_layout_set_ellipsize(layout,
                               starts_with_name ? PANGO_ELLIPSIZE_END : PANGO_ELLIPSIZE_MIDDLE);
    pango_layout_set_width(layout, room * PANGO_SCALE);
    return width_of(layout);
}
