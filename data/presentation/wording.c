#include "data/presentation/wording.h"

#include <glib/gi18n.h>

static const struct {
    const char *time, *count, *bytes;
} titles[] = {
    {N_("Tree time"), N_("Tree blocks"), N_("Tree bytes")},
    {N_("Func time"), N_("Func blocks"), N_("Func bytes")},
    {N_("Tree Time"), N_("Tree blocks"), N_("Tree bytes")},
    {N_("Func Time"), N_("Func blocks"), N_("Func bytes")},
    {N_("Time"), N_("Blocks"), N_("Bytes")},
    {N_("Time on this path"), N_("Blocks on this path"), N_("Bytes on this path")},
};

const char *tt_wording(const TtSession *session, const char *text) {
    if (!session || !text || !tt_session_shows_heap(session))
        return text;
    for (gsize i = 0; i < G_N_ELEMENTS(titles); i++)
        if (g_str_equal(text, _(titles[i].time)))
            return _(g_str_equal(session->info.unit, TT_UNIT_BYTES) ? titles[i].bytes
                                                                    : titles[i].count);
    return text;
}
