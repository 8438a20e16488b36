#include "collector/host/sample/roster.h"

enum { OWN_ROWS = 256, NAMED_ROWS = 1024 };

typedef struct {
    char *name; // Valid UTF-8, or NULL.
    GPid id;
    TtId owner; // A process's parent, or a thread's process.
    guint32 count;
} Row;

typedef struct {
    GArray *rows;
    GHashTable *shared; // Name → row plus 1.
} Table;

struct TtRoster {
    Table processes, threads;
};

static void clear_row(gpointer row) {
    g_free(((Row *)row)->name);
}

static void init_table(Table *table) {
    table->rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_array_set_clear_func(table->rows, clear_row);
    table->shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

TtRoster *tt_roster_new(void) {
    TtRoster *roster = g_new(TtRoster, 1);
    init_table(&roster->processes);
    init_table(&roster->threads);
    return roster;
}

void tt_roster_free(TtRoster *roster) {
    g_array_unref(roster->processes.rows);
    g_array_unref(roster->threads.rows);
    g_hash_table_unref(roster->processes.shared);
    g_hash_table_unref(roster->threads.shared);
    g_free(roster);
}

static char *make_text(const char *bytes) {
    return bytes ? g_utf8_make_valid(bytes, -1) : NULL;
}

static TtId append(Table *table, const char *name, GPid id, TtId owner) {
    g_array_append_vals(table->rows, &(Row){make_text(name), id, owner, 1}, 1);
    return table->rows->len - 1;
}

// When even the names are too many, the rest share one row for each `group`.
static TtId share(Table *table, TtId group, const char *name, GPid id, TtId owner) {
    g_autofree char *key = g_strdup_printf("%u %s", group, name ? name : "");
    if (table->rows->len >= NAMED_ROWS && !g_hash_table_contains(table->shared, key)) {
        *strchr(key, ' ') = '\0';
        name = NULL;
    }
    TtId row = GPOINTER_TO_UINT(g_hash_table_lookup(table->shared, key)) - 1;
    if (row != TT_NO_ID) {
        g_array_index(table->rows, Row, row).count++;
        return row;
    }
    row = append(table, name, id, owner);
    g_hash_table_insert(table->shared, g_steal_pointer(&key), GUINT_TO_POINTER(row + 1));
    return row;
}

TtId tt_roster_add_process(TtRoster *roster, GPid pid, TtId parent, const char *name,
                           const char *command) {
    if (roster->processes.rows->len < OWN_ROWS)
        return append(&roster->processes, command ? command : name, pid, parent);
    return share(&roster->processes, 0, name, pid, parent);
}

TtId tt_roster_add_thread(TtRoster *roster, TtId process, GPid tid, const char *name) {
    if (roster->threads.rows->len < OWN_ROWS)
        return append(&roster->threads, name, tid, process);
    return share(&roster->threads, process, name, tid, process);
}

void tt_roster_rename_thread(TtRoster *roster, TtId thread, const char *name) {
    if (thread >= OWN_ROWS)
        return;
    Row *row = &g_array_index(roster->threads.rows, Row, thread);
    g_free(row->name);
    row->name = make_text(name);
}

void tt_roster_build(const TtRoster *roster, TtBuilder *builder, TtId program, int status) {
    TtSession *draft = tt_builder_draft(builder);
    for (TtId id = 0; id < roster->processes.rows->len; id++) {
        const Row *row = &g_array_index(roster->processes.rows, Row, id);
        TtProcess process = {tt_builder_intern(builder, row->name), row->id, row->owner,
                             id == program ? status : -1, row->count};
        g_array_append_val(draft->processes, process);
    }
    for (TtId id = 0; id < roster->threads.rows->len; id++) {
        const Row *row = &g_array_index(roster->threads.rows, Row, id);
        TtThread thread = {tt_builder_intern(builder, row->name),
                           row->owner,
                           row->id,
                           row->count,
                           .user = TT_UNKNOWN,
                           .system = TT_UNKNOWN};
        g_array_append_val(draft->threads, thread);
    }
}
