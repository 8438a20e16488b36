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
    {N_("Own Time"), N_("Own Blocks"), N_("Own Bytes")},
    {N_("Calls: %s · Tree time: %s · Func time: %s"),
     N_("Calls: %s · Tree blocks: %s · Func blocks: %s"),
     N_("Calls: %s · Tree bytes: %s · Func bytes: %s")},
    {N_("Self time %s (%s), total time %s (%s)"), N_("Own blocks %s (%s), all blocks %s (%s)"),
     N_("Own bytes %s (%s), all bytes %s (%s)")},
    {N_("By func time: the time in the function itself"),
     N_("By the blocks that each allocates itself"), N_("By the bytes that each allocates itself")},
    {N_("Where the time divides, from the start of the program down"),
     N_("Where the blocks divide, from the start of the program down"),
     N_("Where the bytes divide, from the start of the program down")},
    {N_("Width is tree time, and callees stand on their callers"),
     N_("Width is blocks, and callees stand on their callers"),
     N_("Width is bytes, and callees stand on their callers")},
    {N_("Func time along the top, and its callers below"),
     N_("Blocks along the top, and their callers below"),
     N_("Bytes along the top, and their callers below")},
    {N_("No time has been measured"), N_("There are no such blocks"),
     N_("There are no such bytes")},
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
