#include "data/formats/common/picture.h"

#include "data/presentation/units.h"

char *tt_picture_text(const char *text, glong max_characters) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *result = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        if (--max_characters <= 0 && *g_utf8_next_char(at)) {
            g_string_append(result, "…");
            break;
        }
        gunichar character = g_utf8_get_char(at);
        gboolean unfit = g_unichar_iscntrl(character) || (character | 1) == 0xFFFF;
        g_string_append_unichar(result, unfit ? 0xFFFD : character);
    }
    return g_string_free(result, FALSE);
}

char *tt_picture_time(const TtSession *session, gint64 time, gint64 total) {
    g_autofree char *figure = tt_units_spent(session, tt_figure_value(time), 1);
    if (time == TT_UNKNOWN || total <= 0 || (time == 0 && session->info.times_sampled))
        return g_steal_pointer(&figure);
    g_autofree char *share = tt_units_percent((double)time / (double)total);
    return g_strdup_printf("%s (%s)", figure, share);
}
