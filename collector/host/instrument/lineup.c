#include "collector/host/instrument/lineup.h"

enum { DISTINCT_PROCESSES = 64 };

typedef struct {
    guint32 serial;
    GPid parent_pid;
} Origin;

struct TtLineup {
    GArray *origins; // Origin, for each process row.
    GHashTable
        *shared; // Rows that ended ones share: processes by "program", threads by "row name".
    guint32 current_serial; // Of the image whose threads are being added.
    TtId current_row;
    gboolean current_shares;
};

TtLineup *tt_lineup_new(void) {
    TtLineup *lineup = g_new0(TtLineup, 1);
    lineup->origins = g_array_new(FALSE, FALSE, sizeof(Origin));
    lineup->shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return lineup;
}

static void copy_entry(gpointer key, gpointer value, gpointer into) {
    g_hash_table_insert(into, g_strdup(key), value);
}

TtLineup *tt_lineup_copy(const TtLineup *lineup) {
    TtLineup *copy = tt_lineup_new();
    g_array_append_vals(copy->origins, lineup->origins->data, lineup->origins->len);
    g_hash_table_foreach(lineup->shared, copy_entry, copy->shared);
    return copy;
}

void tt_lineup_free(TtLineup *lineup) {
    g_array_unref(lineup->origins);
    g_hash_table_unref(lineup->shared);
    g_free(lineup);
}

// Whether `key` has a row. If not, it gets `*row`.
static gboolean find_shared(TtLineup *lineup, const char *key, TtId *row) {
    gpointer found;
    if (!g_hash_table_lookup_extended(lineup->shared, key, NULL, &found)) {
        g_hash_table_insert(lineup->shared, g_strdup(key), GUINT_TO_POINTER(*row));
        return FALSE;
    }
    *row = GPOINTER_TO_UINT(found);
    return TRUE;
}

static void add_process(TtLineup *lineup, TtBuilder *builder, const TtImage *image,
                        gboolean ended) {
    GArray *processes = tt_builder_draft(builder)->processes;
    const char *command = image->command ? image->command : "";
    g_autofree char *program = g_strndup(command, strcspn(command, " "));
    lineup->current_serial = image->serial;
    lineup->current_row = processes->len;
    lineup->current_shares = ended && processes->len >= DISTINCT_PROCESSES;
    if (lineup->current_shares && find_shared(lineup, program, &lineup->current_row)) {
        TtProcess *row = &g_array_index(processes, TtProcess, lineup->current_row);
        row->command = tt_builder_intern(builder, program);
        row->count++;
        return;
    }
    TtProcess row = {tt_builder_intern(builder, image->command), MAX(image->pid, 0), TT_NO_ID, -1,
                     1};
    g_array_append_val(processes, row);
    g_array_append_vals(lineup->origins, &(Origin){image->serial, image->parent_pid}, 1);
}

TtId tt_lineup_add(TtLineup *lineup, TtBuilder *builder, const TtImage *image, gboolean ended,
                   const TtThreadCopy *thread) {
    if (lineup->current_serial != image->serial)
        add_process(lineup, builder, image, ended);
    GArray *threads = tt_builder_draft(builder)->threads;
    g_autofree char *name = g_utf8_make_valid(thread->name, -1);
    g_autofree char *key = g_strdup_printf("%u %s", lineup->current_row, name);
    TtId id = threads->len;
    if (lineup->current_shares && find_shared(lineup, key, &id)) {
        TtThread *row = &g_array_index(threads, TtThread, id);
        row->count += thread->count;
        row->user = tt_figure_add(row->user, thread->user);
        row->system = tt_figure_add(row->system, thread->system);
        return id;
    }
    TtThread row = {tt_builder_intern(builder, name),
                    lineup->current_row,
                    thread->tid,
                    thread->count,
                    thread->user,
                    thread->system};
    g_array_append_val(threads, row);
    return id;
}

// A pid has a row for each program that it ran; the parent is the last one begun before the child.
void tt_lineup_link(const TtLineup *lineup, TtBuilder *builder) {
    GArray *processes = tt_builder_draft(builder)->processes;
    TtProcess *rows = (TtProcess *)processes->data;
    const Origin *origins = (const Origin *)lineup->origins->data;
    for (TtId child = 0; child < processes->len; child++)
        for (TtId id = 0; id < processes->len; id++)
            if (rows[id].pid == origins[child].parent_pid &&
                origins[id].serial < origins[child].serial &&
                (rows[child].parent == TT_NO_ID ||
                 origins[id].serial > origins[rows[child].parent].serial))
                rows[child].parent = id;
}
