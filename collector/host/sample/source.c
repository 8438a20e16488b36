#include "collector/host/sample/source.h"

#include "collector/host/processes.h"

GArray *tt_source_list_threads(GPid pid) {
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(GPid));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        GPid tid = (GPid)g_ascii_strtoll(name, NULL, 10);
        g_array_append_val(threads, tid);
    }
    return threads;
}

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
    if (tt_processes_status(pid, tid, &status))
        event.name = g_strdup(status.name);
    if (kind == TT_EVENT_EXEC)
        event.command = tt_processes_command(pid);
    tt_profile_submit(profile, &event);
}
