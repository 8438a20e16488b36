#include "collector/host/attach/attach.h"

#include "data/util/error.h"

#include <glib/gi18n.h>

TtRecording *tt_attach(GPid pid, uid_t user, const TtRecordOptions *options, GError **error) {
    g_set_error(error, TT_ERROR, TT_ERROR_UNSUPPORTED,
                _("Ticktree counts the calls of a running process only on x86-64. Start it with "
                  "“ticktree record” instead."));
    return NULL;
}
