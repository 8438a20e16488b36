#include "collector/host/process/thread-match.h"

#include "data/model/command-line.h"

#include <string.h>

static const char *file_name_of(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

// The sampler names a shared row as the kernel does, which keeps 15 bytes of the file's name.
static gboolean runs_same_program(const TtProcess *one, const TtProcess *other) {
    enum { KEPT_BYTES = 15 };
    g_autofree char *first = tt_process_program(one->command);
    g_autofree char *second = tt_process_program(other->command);
    return first && second ? strncmp(file_name_of(first), file_name_of(second), KEPT_BYTES) == 0
                           : first == second;
}

// A process has a row for each program that it ran, and many that ended may share one.
static TtId find_process(TtBuilder *builder, const TtProcess *wanted) {
    GArray *rows = tt_builder_session(builder)->processes;
    TtId best = TT_NO_ID;
    guint best_merit = 0;
    for (TtId id = 0; id < rows->len; id++) {
        const TtProcess *row = &g_array_index(rows, TtProcess, id);
        gboolean shared = row->count > 1 || wanted->count > 1;
        guint merit = row->pid == wanted->pid && !shared ? 2 : 0;
        if ((merit || shared) && runs_same_program(row, wanted))
            merit += 1 + (row->count > 1 && wanted->count > 1);
        else if (row->command)
            merit = 0;
        if (merit > best_merit) {
            best = id;
            best_merit = merit;
        }
    }
    if (best != TT_NO_ID)
        return best;
    TtProcess row = *wanted;
    row.command = tt_builder_intern(builder, row.command);
    row.parent = TT_NO_ID;
    g_array_append_val(rows, row);
    return rows->len - 1;
}

static TtId find_thread(TtBuilder *builder, TtThread wanted) {
    GArray *rows = tt_builder_session(builder)->threads;
    TtId shared = TT_NO_ID;
    for (TtId id = 0; id < rows->len; id++) {
        const TtThread *row = &g_array_index(rows, TtThread, id);
        if (row->process != wanted.process)
            continue;
        if (row->count == 1 && wanted.count == 1 && row->tid == wanted.tid)
            return id;
        if (row->count > 1 && g_strcmp0(row->name, wanted.name) == 0)
            shared = id;
    }
    if (shared != TT_NO_ID)
        return shared;
    wanted.name = tt_builder_intern(builder, wanted.name);
    g_array_append_val(rows, wanted);
    return rows->len - 1;
}

TtId *tt_threads_match(TtBuilder *builder, const TtSession *other) {
    TtId *threads = tt_ids_new_absent(other->threads->len);
    const GArray *rows = other->processes;
    guint known = tt_builder_session(builder)->processes->len;
    g_autofree TtId *processes = tt_ids_new_absent(rows->len);
    for (TtId id = 0; id < rows->len; id++)
        processes[id] = find_process(builder, &g_array_index(rows, TtProcess, id));
    for (TtId id = 0; id < rows->len; id++) {
        TtId parent = g_array_index(rows, TtProcess, id).parent;
        if (processes[id] >= known && parent != TT_NO_ID && processes[parent] != processes[id])
            g_array_index(tt_builder_session(builder)->processes, TtProcess, processes[id]).parent =
                processes[parent];
    }
    for (TtId id = 0; id < other->threads->len; id++) {
        TtThread thread = g_array_index(other->threads, TtThread, id);
        thread.process = processes[thread.process];
        threads[id] = find_thread(builder, thread);
    }
    return threads;
}
