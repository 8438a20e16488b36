#include "collector/host/process/process-table.h"

#include "data/util/hash.h"

enum { NAMED_ROWS = 1024 };

typedef struct {
    char *name; // Valid UTF-8, or NULL.
    gboolean shared;
    GPid id;
    guint32 count;
    GPid parent_pid; // Of a process.
    guint32 serial;
    TtId process; // Of a thread.
    gint64 user, system;
} Row;

typedef struct {
    GArray *rows;
    GHashTable *shared; // A row plus 1, by its process and name.
} Table;

struct TtProcessTable {
    Table processes, threads;
    guint own_rows;
};

static Row *row_at(const Table *table, TtId id) {
    return &g_array_index(table->rows, Row, id);
}

static void set_name(Row *row, const char *bytes) {
    g_free(row->name);
    row->name = bytes ? g_utf8_make_valid(bytes, -1) : NULL;
}

static void clear_row(gpointer row) {
    set_name(row, NULL);
}

static Table new_table(void) {
    Table table = {g_array_new(FALSE, FALSE, sizeof(Row)),
                   g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL)};
    g_array_set_clear_func(table.rows, clear_row);
    return table;
}

static TtId append(Table *table, Row row, const char *name) {
    row.name = NULL;
    set_name(&row, name);
    g_array_append_val(table->rows, row);
    return table->rows->len - 1;
}

static void copy_entry(gpointer key, gpointer value, gpointer into) {
    g_hash_table_insert(into, g_strdup(key), value);
}

static Table copy_table(const Table *table) {
    Table copy = new_table();
    for (TtId id = 0; id < table->rows->len; id++)
        append(&copy, *row_at(table, id), row_at(table, id)->name);
    g_hash_table_foreach(table->shared, copy_entry, copy.shared);
    return copy;
}

TtProcessTable *tt_process_table_new(guint own_rows) {
    return g_memdup2(&(TtProcessTable){new_table(), new_table(), own_rows}, sizeof(TtProcessTable));
}

TtProcessTable *tt_process_table_copy(const TtProcessTable *process_table) {
    TtProcessTable copy = {copy_table(&process_table->processes),
                           copy_table(&process_table->threads), process_table->own_rows};
    return g_memdup2(&copy, sizeof copy);
}

void tt_process_table_free(TtProcessTable *process_table) {
    g_array_unref(process_table->processes.rows);
    g_array_unref(process_table->threads.rows);
    g_hash_table_unref(process_table->processes.shared);
    g_hash_table_unref(process_table->threads.shared);
    g_free(process_table);
}

// When even the names are too many, the rest share one row, or one for each process.
static TtId share(Table *table, Row row, const char *name) {
    g_autofree char *key = g_strdup_printf("%u %s", row.process, name ? name : "");
    if (g_hash_table_size(table->shared) >= NAMED_ROWS &&
        !g_hash_table_contains(table->shared, key)) {
        *strchr(key, ' ') = '\0';
        name = NULL;
    }
    TtId id = GPOINTER_TO_UINT(g_hash_table_lookup(table->shared, key)) - 1;
    if (id == TT_NO_ID) {
        row.shared = TRUE;
        id = append(table, row, name);
        g_hash_table_insert(table->shared, g_steal_pointer(&key), GUINT_TO_POINTER(id + 1));
        return id;
    }
    Row *sum = row_at(table, id);
    sum->count += MIN(row.count, G_MAXUINT32 - sum->count);
    sum->user = tt_figure_add(sum->user, row.user);
    sum->system = tt_figure_add(sum->system, row.system);
    return id;
}

TtId tt_process_table_add_process(TtProcessTable *process_table, const TtProcessEntry *process,
                                  gboolean may_share) {
    Row row = {.id = process->pid,
               .count = 1,
               .parent_pid = process->parent_pid,
               .serial = process->serial};
    if (may_share &&
        (process->is_repeat || process_table->processes.rows->len >= process_table->own_rows))
        return share(&process_table->processes, row, process->program);
    return append(&process_table->processes, row,
                  process->command ? process->command : process->program);
}

TtId tt_process_table_add_thread(TtProcessTable *process_table, const TtThread *thread,
                                 gboolean may_share) {
    Row row = {.id = thread->tid,
               .count = thread->count,
               .process = thread->process,
               .user = thread->user,
               .system = thread->system};
    if (row_at(&process_table->processes, row.process)->shared ||
        (may_share && process_table->threads.rows->len >= process_table->own_rows))
        return share(&process_table->threads, row, thread->name);
    return append(&process_table->threads, row, thread->name);
}

void tt_process_table_add_cpu_time(TtProcessTable *process_table, TtId thread, gint64 user,
                                   gint64 system) {
    Row *row = row_at(&process_table->threads, thread);
    row->user = tt_figure_add(row->user, user);
    row->system = tt_figure_add(row->system, system);
}

void tt_process_table_rename_thread(TtProcessTable *process_table, TtId thread, const char *name) {
    if (!row_at(&process_table->threads, thread)->shared)
        set_name(row_at(&process_table->threads, thread), name);
}

// A pid has a row for each program that it ran; the parent is the last one begun before the child.
static TtId parent_of(const Table *processes, const Row *child) {
    TtId parent = TT_NO_ID;
    for (TtId id = 0; id < processes->rows->len; id++) {
        const Row *row = row_at(processes, id);
        if (row->id == child->parent_pid && row->serial < child->serial &&
            (parent == TT_NO_ID || row->serial > row_at(processes, parent)->serial))
            parent = id;
    }
    return parent;
}

void tt_process_table_build(const TtProcessTable *process_table, TtBuilder *builder) {
    TtSession *draft = tt_builder_session(builder);
    for (TtId id = 0; id < process_table->processes.rows->len; id++) {
        const Row *row = row_at(&process_table->processes, id);
        TtProcess process = {tt_builder_intern(builder, row->name), row->id,
                             parent_of(&process_table->processes, row), -1, .count = row->count};
        g_array_append_val(draft->processes, process);
    }
    for (TtId id = 0; id < process_table->threads.rows->len; id++) {
        const Row *row = row_at(&process_table->threads, id);
        const char *name = tt_builder_intern(builder, row->name);
        TtThread thread = {name, row->process, row->id, row->count, row->user, row->system};
        g_array_append_val(draft->threads, thread);
    }
}
