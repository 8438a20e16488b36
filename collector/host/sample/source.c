#include "collector/host/sample/source.h"

#include "collector/host/process/task.h"

void tt_source_submit_code(TtProfile *profile, GPid pid, const GArray *mappings) {
    GArray *code = tt_mappings_new();
    for (guint i = 0; i < mappings->len; i++)
        if (g_array_index(mappings, TtMapping, i).executable)
            tt_mappings_add(code, &g_array_index(mappings, TtMapping, i));
    tt_profile_submit(profile,
                      &(TtEvent){.kind = TT_EVENT_MAP, .pid = pid, .tid = pid, .mappings = code});
}

void tt_source_submit_name(TtProfile *profile, TtEventKind kind, GPid pid, GPid tid) {
    TtTaskStatus status;
    TtEvent event = {.kind = kind, .pid = pid, .tid = tid, .late = TRUE};
    if (tt_task_status(pid, tid, &status))
        event.name = g_strdup(status.name);
    if (kind == TT_EVENT_EXEC)
        event.command = tt_task_command(pid);
    tt_profile_submit(profile, &event);
}
