#include "collector/host/sample/process-set.h"

#include "collector/host/process/process-table.h"

#include <glib/gi18n.h>

enum { OWN_ROWS = 256 };

typedef struct {
    TtProcessSet *set;
    GPid pid, parent;
    char *name, *command;
    gboolean is_copy; // It was forked, and has executed no program since.
    TtId row;
    TtAddressSpace *space;
    GHashTable *threads; // By id.
} Process;

typedef struct {
    Process *process;
    GPid tid;
    char *name;
    TtId row;
    TtThreadAccount *account;
} Thread;

struct TtProcessSet {
    const TtSamplerHost *host;
    TtModuleSet *modules;
    TtSampleTotals *totals;
    TtProcessTable *table;
    GHashTable *processes; // By id.
    GPid program;
    TtId program_row;
    guint32 serial; // Of the last process that got a row.
    gint64 began;
    char *refused;
};

static void free_thread(gpointer data) {
    Thread *thread = data;
    tt_thread_account_free(thread->account);
    g_free(thread->name);
    g_free(thread);
}

static void free_process(gpointer data) {
    Process *process = data;
    tt_address_space_free(process->space);
    g_hash_table_unref(process->threads);
    g_free(process->name);
    g_free(process->command);
    g_free(process);
}

TtProcessSet *tt_process_set_new(const TtSamplerHost *host, TtModuleSet *modules,
                                 TtSampleTotals *totals) {
    TtProcessSet *set = g_new(TtProcessSet, 1);
    *set = (TtProcessSet){host,
                          modules,
                          totals,
                          tt_process_table_new(OWN_ROWS),
                          g_hash_table_new_full(NULL, NULL, NULL, free_process),
                          .program_row = TT_NO_ID,
                          .began = totals->now.time};
    return set;
}

void tt_process_set_free(TtProcessSet *set) {
    g_hash_table_unref(set->processes);
    tt_process_table_free(set->table);
    g_free(set->refused);
    g_free(set);
}

static Process *look_up(TtProcessSet *set, GPid pid) {
    return g_hash_table_lookup(set->processes, GINT_TO_POINTER(pid));
}

static Process *start_process(TtProcessSet *set, GPid pid, const Process *parent) {
    if (!set->program)
        set->program = pid;
    Process *process = g_new(Process, 1);
    *process = (Process){
        .set = set,
        .pid = pid,
        .parent = parent ? parent->pid : 0,
        .name = parent ? g_strdup(parent->name) : NULL,
        .command = parent ? g_strdup(parent->command) : NULL,
        .is_copy = TRUE,
        .row = TT_NO_ID,
        .space = tt_address_space_new(set->modules, pid, pid == set->program,
                                      parent ? parent->space : NULL),
        .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
    };
    g_hash_table_insert(set->processes, GINT_TO_POINTER(pid), process);
    return process;
}

static Process *find_process(TtProcessSet *set, GPid pid) {
    Process *process = look_up(set, pid);
    return process ? process : start_process(set, pid, NULL);
}

static void add_process_row(TtProcessSet *set, Process *process) {
    TtProcessEntry row = {
        process->pid,
        process->parent,
        ++set->serial,
        process->command,
        process->name,
        set->host->is_repeat &&
            set->host->is_repeat(set->host->data, process->pid,
                                 process->command ? process->command : process->name)};
    process->row = tt_process_table_add_process(set->table, &row, process->pid != set->program);
    if (process->pid == set->program)
        set->program_row = process->row;
}

// Gives the ancestors that still run their rows first, so that the family tree holds together.
static TtId find_process_row(Process *process) {
    TtProcessSet *set = process->set;
    g_autoptr(GPtrArray) line = g_ptr_array_new();
    for (Process *at = process; at && at->row == TT_NO_ID && !g_ptr_array_find(line, at, NULL);
         at = look_up(set, at->parent))
        g_ptr_array_add(line, at);
    for (guint i = line->len; i-- > 0;)
        add_process_row(set, line->pdata[i]);
    return process->row;
}

static TtId find_thread_row(gpointer data) {
    Thread *thread = data;
    if (thread->row == TT_NO_ID) {
        TtThread row = {thread->name, find_process_row(thread->process), thread->tid, .count = 1};
        thread->row = tt_process_table_add_thread(thread->process->set->table, &row, TRUE);
    }
    return thread->row;
}

static Thread *find_thread(Process *process, GPid tid) {
    Thread *thread = g_hash_table_lookup(process->threads, GINT_TO_POINTER(tid));
    if (!thread) {
        thread = g_new(Thread, 1);
        *thread = (Thread){process, tid, g_strdup(process->name), TT_NO_ID,
                           tt_thread_account_new(process->set->totals, find_thread_row, thread)};
        g_hash_table_insert(process->threads, GINT_TO_POINTER(tid), thread);
    }
    return thread;
}

static Thread *thread_of(TtProcessSet *set, const TtSourceEvent *event) {
    return find_thread(find_process(set, event->pid), event->tid);
}

TtThreadAccount *tt_process_set_account(TtProcessSet *set, const TtSourceEvent *event) {
    return thread_of(set, event)->account;
}

TtAddressSpace *tt_process_set_space(TtProcessSet *set, const TtSourceEvent *event) {
    return find_process(set, event->pid)->space;
}

static void replace_text(char **text, const char *by) {
    g_free(*text);
    *text = g_strdup(by);
}

static void rename_thread(Thread *thread, const char *name) {
    if (!name || g_strcmp0(thread->name, name) == 0)
        return;
    replace_text(&thread->name, name);
    if (thread->row != TT_NO_ID)
        tt_process_table_rename_thread(thread->process->set->table, thread->row, name);
}

static void on_start(TtProcessSet *set, const TtSourceEvent *event) {
    Process *parent = look_up(set, event->parent_pid);
    Thread *maker =
        parent ? g_hash_table_lookup(parent->threads, GINT_TO_POINTER(event->parent_tid)) : NULL;
    Process *process = look_up(set, event->pid);
    if (!process)
        process = start_process(set, event->pid, parent);
    rename_thread(find_thread(process, event->tid), maker ? maker->name : NULL);
}

// The moment between a fork and an exec counts toward the program that follows.
static void on_exec(TtProcessSet *set, const TtSourceEvent *event) {
    Process *process = find_process(set, event->pid);
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, process->threads);
    for (Thread *thread; g_hash_table_iter_next(&threads, NULL, (gpointer *)&thread);) {
        if (!process->is_copy)
            tt_thread_account_close(thread->account);
        thread->row = TT_NO_ID;
        rename_thread(thread, thread->tid == process->pid ? event->text : NULL);
    }
    tt_address_space_free(process->space);
    process->space =
        tt_address_space_new(set->modules, event->pid, event->pid == set->program, NULL);
    process->row = TT_NO_ID;
    process->is_copy = FALSE;
    replace_text(&process->name, event->text);
    replace_text(&process->command, NULL);
}

static void on_clocks(TtProcessSet *set, const TtSourceEvent *event) {
    Thread *thread = thread_of(set, event);
    double share;
    gint64 cpu_time = tt_thread_account_settle(thread->account, &event->times, &share);
    gint64 system =
        (gint64)((double)cpu_time * (event->system_share < 0 ? share : event->system_share));
    if (cpu_time > 0)
        tt_process_table_add_cpu_time(set->table, find_thread_row(thread), cpu_time - system,
                                      system);
}

static void on_thread_exit(TtProcessSet *set, const TtSourceEvent *event) {
    Thread *thread = thread_of(set, event);
    Process *process = thread->process;
    tt_thread_account_close(thread->account);
    g_hash_table_remove(process->threads, GINT_TO_POINTER(event->tid));
    if (g_hash_table_size(process->threads) > 0)
        return;
    if (process->pid == set->program)
        find_process_row(process);
    g_hash_table_remove(set->processes, GINT_TO_POINTER(event->pid));
}

static TtId find_unseen_row(gpointer data) {
    TtProcessSet *set = data;
    TtThread row = {"[short-lived]", set->program_row, .count = 1, TT_UNKNOWN, TT_UNKNOWN};
    return tt_process_table_add_thread(set->table, &row, FALSE);
}

// When they ran is unknown, so they count as much as the recording was not paused.
static void on_unseen(TtProcessSet *set, const TtSourceEvent *event) {
    const TtSampleTotals *totals = set->totals;
    if (set->program_row == TT_NO_ID || totals->now.time <= set->began)
        return;
    double share = (double)(totals->now.measured - totals->reset.measured) /
                   (double)(totals->now.time - set->began);
    TtThreadAccount *account = tt_thread_account_new(set->totals, find_unseen_row, set);
    tt_thread_account_add_unsampled(account, (double)event->amount * share);
    tt_thread_account_free(account);
}

void tt_process_set_handle(TtProcessSet *set, const TtSourceEvent *event) {
    switch (event->kind) {
    case TT_SOURCE_WAKE:
        tt_thread_account_end_wait(thread_of(set, event)->account, event->time);
        break;
    case TT_SOURCE_CLOCKS:
        on_clocks(set, event);
        break;
    case TT_SOURCE_MAP:
        tt_address_space_map(find_process(set, event->pid)->space, event->mappings);
        break;
    case TT_SOURCE_START:
        on_start(set, event);
        break;
    case TT_SOURCE_EXEC:
        on_exec(set, event);
        break;
    case TT_SOURCE_COMMAND:
        replace_text(&find_process(set, event->pid)->command, event->text);
        break;
    case TT_SOURCE_RENAME:
        rename_thread(thread_of(set, event), event->text);
        break;
    case TT_SOURCE_EXIT:
        on_thread_exit(set, event);
        break;
    case TT_SOURCE_UNSEEN:
        on_unseen(set, event);
        break;
    case TT_SOURCE_REFUSED:
        if (!set->refused)
            set->refused = g_strdup(find_process(set, event->pid)->name);
        break;
    default:
        g_assert_not_reached();
    }
}

static void for_each_thread(TtProcessSet *set, void (*visit)(Thread *thread)) {
    GHashTableIter processes, threads;
    g_hash_table_iter_init(&processes, set->processes);
    for (Process *process; g_hash_table_iter_next(&processes, NULL, (gpointer *)&process);) {
        g_hash_table_iter_init(&threads, process->threads);
        for (Thread *thread; g_hash_table_iter_next(&threads, NULL, (gpointer *)&thread);)
            visit(thread);
    }
}

static void catch_up(Thread *thread) {
    tt_thread_account_catch_up(thread->account);
}

void tt_process_set_catch_up(TtProcessSet *set) {
    for_each_thread(set, catch_up);
}

static void forget(Thread *thread) {
    tt_thread_account_forget(thread->account);
    thread->row = thread->process->row = TT_NO_ID;
}

void tt_process_set_reset(TtProcessSet *set) {
    for_each_thread(set, forget);
    tt_process_table_free(set->table);
    set->table = tt_process_table_new(OWN_ROWS);
    set->program_row = TT_NO_ID;
}

void tt_process_set_build(TtProcessSet *set, TtBuilder *builder, int status) {
    tt_process_table_build(set->table, builder);
    if (set->program_row != TT_NO_ID)
        g_array_index(tt_builder_session(builder)->processes, TtProcess, set->program_row).status =
            status;
    g_autofree char *name = set->refused ? g_utf8_make_valid(set->refused, -1) : NULL;
    if (name)
        tt_builder_warn(
            builder,
            _("“%s” could not be sampled while it ran, since it is privileged, or a debugger "
              "was at work in the program. That time stands under “[not sampled]”."),
            name);
}
