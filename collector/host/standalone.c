#include "collector/host/standalone.h"

#include "collector/host/instrument/instrument.h"
#include "collector/host/process/task.h"

#include <unistd.h>

TtRecording *tt_standalone_begin(GPid pid, TtGreeting *greeting, GError **error) {
    g_autofree char *runtime = tt_preload_find_runtime(error);
    const TtRecordOptions options = {.method = TT_METHOD_HOOKS,
                                     .time_every_call = TRUE,
                                     .no_library_calls = TRUE,
                                     .standalone = TRUE};
    TtInstrument *self =
        runtime ? tt_instrument_new(sizeof *self, &options, geteuid(), error) : NULL;
    if (!self)
        return NULL;
    self->base.pid = pid;
    self->base.title = tt_task_command(pid);
    greeting->segment = self->segment.id;
    g_strlcpy(greeting->runtime, runtime, sizeof greeting->runtime);
    return &self->base;
}

static void add_signed(TtBuilder *builder, const TtSession *session, int sign) {
    g_autofree TtId *ids = g_new(TtId, session->functions->len + 1);
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *from = tt_session_function(session, id);
        const char *path = from->module == TT_NO_ID
                               ? NULL
                               : g_array_index(session->modules, TtModule, from->module).path;
        ids[id] = tt_builder_function_like(builder, from,
                                           path ? tt_builder_module(builder, path) : TT_NO_ID);
        // Overhead is taken off as calls end, so a later snapshot may have less time.
        TtFunction *to = tt_builder_edit_function(builder, ids[id]);
        to->calls += sign * from->calls;
        to->func = MAX(to->func + sign * from->func, 0);
        to->tree = MAX(to->tree + sign * from->tree, to->func);
    }
    for (TtId id = 0; id < session->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(session, id);
        tt_builder_add_edge(builder, ids[edge->caller], ids[edge->callee], sign * edge->calls,
                            TT_UNKNOWN);
    }
}

TtSession *tt_standalone_remainder(const TtSession *now, const TtSession *earlier) {
    TtBuilder *builder = tt_builder_new(now->info.unit);
    add_signed(builder, now, 1);
    add_signed(builder, earlier, -1);
    return tt_builder_finish(builder);
}

gboolean tt_standalone_has_several(TtRecording *recording) {
    return tt_segment_users(&((TtInstrument *)recording)->segment) > 1;
}
