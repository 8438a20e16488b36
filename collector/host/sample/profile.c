#include "collector/host/sample/profile.h"

#include "collector/host/process/process-table.h"
#include "collector/host/sample/tree.h"

#include <glib/gi18n.h>

// Events wait while a large program's symbols are read. Beyond this, samples are lost.
enum { MAX_WAITING_BYTES = 96 << 20, OWN_ROWS = 256 };

// Waking the worker costs more than unwinding a sample, so samples reach it in batches.
enum { BATCH_MICROSECONDS = 100000, BATCH_SIZE = 256 };

// Rows are made at the first sample, so that idle threads and processes take none.
typedef struct {
    char *name;
    TtId row;
} Thread;

typedef struct {
    GPid pid, parent;
    char *name, *command;
    TtId row;
    TtAddressSpace *space;
    GHashTable *threads; // By id.
} Process;

struct TtProfile {
    GThreadPool *worker;
    gint waiting_bytes; // Atomic.
    GMutex batch_lock;
    GArray *batch; // TtEvent, not yet with the worker; or NULL.

    GMutex lock; // Guards the rest.
    guint max_paths;
    TtCode *code;
    TtTree *tree;
    TtProcessTable *process_table;
    GHashTable *processes; // By id.
    GArray *frames;
    GPid program;
    TtId program_row;
    guint32 serial; // Of the last process that got a row.
    char *refused;
    TtSamplerHost host;
    TtSampleExtent extent;
    gint64 period, progress, lost, elapsed;
    gint64 cut_stacks;
    gboolean paused, closed;
    gint64 since, switched; // When it was last reset, and when last paused or resumed.
};

static void free_thread(gpointer data) {
    Thread *thread = data;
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

static Process *look_up(TtProfile *profile, GPid pid) {
    return g_hash_table_lookup(profile->processes, GINT_TO_POINTER(pid));
}

static Process *start_process(TtProfile *profile, GPid pid, const Process *parent) {
    Process *process = g_new(Process, 1);
    *process = (Process){
        .pid = pid,
        .parent = parent ? parent->pid : 0,
        .name = parent ? g_strdup(parent->name) : NULL,
        .command = parent ? g_strdup(parent->command) : NULL,
        .row = TT_NO_ID,
        .space = tt_address_space_new(profile->code, pid, parent ? parent->space : NULL),
        .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
    };
    g_hash_table_insert(profile->processes, GINT_TO_POINTER(pid), process);
    if (!profile->program)
        profile->program = pid;
    return process;
}

static Process *find_process(TtProfile *profile, GPid pid) {
    Process *process = look_up(profile, pid);
    return process ? process : start_process(profile, pid, NULL);
}

static Thread *find_thread(Process *process, GPid tid) {
    Thread *thread = g_hash_table_lookup(process->threads, GINT_TO_POINTER(tid));
    if (!thread) {
        thread = g_memdup2(&(Thread){g_strdup(process->name), TT_NO_ID}, sizeof *thread);
        g_hash_table_insert(process->threads, GINT_TO_POINTER(tid), thread);
    }
    return thread;
}

static void rename_thread(TtProfile *profile, Thread *thread, const char *name) {
    if (!name || g_strcmp0(thread->name, name) == 0)
        return;
    g_free(thread->name);
    thread->name = g_strdup(name);
    if (thread->row != TT_NO_ID)
        tt_process_table_rename_thread(profile->process_table, thread->row, name);
}

static void add_process_row(TtProfile *profile, Process *process) {
    TtProcessEntry row = {process->pid, process->parent, ++profile->serial, process->command,
                          process->name};
    process->row = tt_process_table_add_process(profile->process_table, &row, TRUE);
    if (process->pid == profile->program)
        profile->program_row = process->row;
}

// Gives the ancestors that still run their rows first, so that the family tree holds together.
static TtId find_process_row(TtProfile *profile, Process *process) {
    g_autoptr(GPtrArray) line = g_ptr_array_new();
    for (Process *at = process; at && at->row == TT_NO_ID && !g_ptr_array_find(line, at, NULL);
         at = look_up(profile, at->parent))
        g_ptr_array_add(line, at);
    for (guint i = line->len; i-- > 0;)
        add_process_row(profile, line->pdata[i]);
    return process->row;
}

// An event may be older than the latest pause or reset, having waited in a buffer.
static gboolean is_measured(const TtProfile *profile, gint64 time) {
    if (profile->host.is_paused_at)
        return time >= profile->since && !profile->host.is_paused_at(profile->host.data, time);
    return time >= profile->since && profile->paused == (time < profile->switched);
}

static void on_sample(TtProfile *profile, const TtEvent *event) {
    if (!is_measured(profile, event->time))
        return;
    Process *process = find_process(profile, event->pid);
    Thread *thread = find_thread(process, event->tid);
    rename_thread(profile, thread, event->name);
    if (thread->row == TT_NO_ID) {
        TtThread row = {thread->name,       find_process_row(profile, process),
                        event->tid,         1,
                        .user = TT_UNKNOWN, .system = TT_UNKNOWN};
        thread->row = tt_process_table_add_thread(profile->process_table, &row, TRUE);
    }
    TtWalkResult result = tt_address_space_walk(process->space, &event->state, &profile->host,
                                                event->time, profile->frames);
    if (result == TT_WALK_OVERHEAD) {
        profile->extent.overhead += profile->period;
        return;
    }
    profile->cut_stacks += result == TT_WALK_CUT;
    tt_tree_add(profile->tree, thread->row, profile->frames, profile->period);
    profile->extent.running_samples++;
    profile->extent.running += profile->period;
    profile->extent.running_squares += (double)profile->period * (double)profile->period;
}

static void on_map(TtProfile *profile, const TtEvent *event) {
    Process *process = find_process(profile, event->pid);
    for (guint i = 0; i < event->mappings->len; i++)
        tt_address_space_map(process->space, &g_array_index(event->mappings, TtMapping, i),
                             event->pid == profile->program);
}

static void on_start(TtProfile *profile, const TtEvent *event) {
    Process *parent = look_up(profile, event->parent_pid);
    Thread *maker =
        parent ? g_hash_table_lookup(parent->threads, GINT_TO_POINTER(event->parent_tid)) : NULL;
    gboolean forked = event->pid == event->tid && event->pid != event->parent_pid;
    Process *process =
        forked ? start_process(profile, event->pid, parent) : find_process(profile, event->pid);
    rename_thread(profile, find_thread(process, event->tid), maker ? maker->name : NULL);
}

static void on_exec(TtProfile *profile, const TtEvent *event) {
    Process *process = find_process(profile, event->pid);
    tt_address_space_free(process->space);
    process->space = tt_address_space_new(profile->code, event->pid, NULL);
    process->row = TT_NO_ID;
    g_free(process->name);
    g_free(process->command);
    process->name = g_strdup(event->name);
    process->command = g_strdup(event->command);
    // The thread that executed the program has taken over the id of the first.
    if (!event->late)
        g_hash_table_remove_all(process->threads);
    g_hash_table_remove(process->threads, GINT_TO_POINTER(event->tid));
    find_thread(process, event->tid);
}

static void on_rename(TtProfile *profile, const TtEvent *event) {
    rename_thread(profile, find_thread(find_process(profile, event->pid), event->tid), event->name);
}

static void on_thread_exit(TtProfile *profile, const TtEvent *event) {
    Process *process = look_up(profile, event->pid);
    if (!process)
        return;
    g_hash_table_remove(process->threads, GINT_TO_POINTER(event->tid));
    if (g_hash_table_size(process->threads) > 0)
        return;
    if (process->pid == profile->program)
        find_process_row(profile, process);
    g_hash_table_remove(profile->processes, GINT_TO_POINTER(event->pid));
}

static void on_cpu_time(TtProfile *profile, const TtEvent *event) {
    profile->progress = event->time;
}

static void on_lost(TtProfile *profile, const TtEvent *event) {
    if (is_measured(profile, event->time))
        profile->lost += event->amount;
}

static void on_refused(TtProfile *profile, const TtEvent *event) {
    if (!profile->refused)
        profile->refused = g_strdup(event->name);
}

static void (*const handlers[])(TtProfile *profile, const TtEvent *event) = {
    [TT_EVENT_SAMPLE] = on_sample,     [TT_EVENT_MAP] = on_map,
    [TT_EVENT_START] = on_start,       [TT_EVENT_EXEC] = on_exec,
    [TT_EVENT_RENAME] = on_rename,     [TT_EVENT_EXIT] = on_thread_exit,
    [TT_EVENT_CPU_TIME] = on_cpu_time, [TT_EVENT_LOST] = on_lost,
    [TT_EVENT_REFUSED] = on_refused,
};

static void take_in(gpointer data, gpointer profile_data) {
    TtProfile *profile = profile_data;
    g_autoptr(GArray) batch = data;
    for (guint i = 0; i < batch->len; i++) {
        TtEvent *event = &g_array_index(batch, TtEvent, i);
        g_mutex_lock(&profile->lock);
        handlers[event->kind](profile, event);
        g_mutex_unlock(&profile->lock);
        g_atomic_int_add(&profile->waiting_bytes, -(gint)event->state.stack_size);
        g_free(event->state.stack);
        g_free(event->name);
        g_free(event->command);
        g_clear_pointer(&event->mappings, g_array_unref);
    }
}

// A mapping is urgent, because its file may be gone soon.
static gboolean is_due(const GArray *batch) {
    const TtEvent *last = &g_array_index(batch, TtEvent, batch->len - 1);
    return last->kind == TT_EVENT_MAP || batch->len >= BATCH_SIZE ||
           last->time - g_array_index(batch, TtEvent, 0).time >= BATCH_MICROSECONDS;
}

void tt_profile_submit(TtProfile *profile, const TtEvent *event) {
    TtEvent copy = *event;
    if (!copy.time)
        copy.time = g_get_monotonic_time();
    if (copy.state.stack && g_atomic_int_get(&profile->waiting_bytes) > MAX_WAITING_BYTES) {
        g_free(copy.state.stack);
        copy = (TtEvent){TT_EVENT_LOST, .time = copy.time, .amount = 1, .name = copy.name};
    }
    g_atomic_int_add(&profile->waiting_bytes, (gint)copy.state.stack_size);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->batch_lock);
    if (!profile->batch)
        profile->batch = g_array_new(FALSE, FALSE, sizeof copy);
    g_array_append_val(profile->batch, copy);
    if (is_due(profile->batch))
        g_thread_pool_push(profile->worker, g_steal_pointer(&profile->batch), NULL);
}

static void hand_over(TtProfile *profile) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->batch_lock);
    if (profile->batch)
        g_thread_pool_push(profile->worker, g_steal_pointer(&profile->batch), NULL);
}

TtProfile *tt_profile_new(const TtRecordOptions *options, const TtSamplerHost *host,
                          GError **error) {
    TtCode *code = tt_code_new(options, error);
    if (!code)
        return NULL;
    TtProfile *profile = g_new0(TtProfile, 1);
    g_mutex_init(&profile->lock);
    g_mutex_init(&profile->batch_lock);
    profile->code = code;
    profile->host = *host;
    profile->max_paths = options->max_paths ? options->max_paths : TT_DEFAULT_MAX_PATHS;
    profile->tree = tt_tree_new(profile->max_paths);
    profile->process_table = tt_process_table_new(OWN_ROWS);
    profile->processes = g_hash_table_new_full(NULL, NULL, NULL, free_process);
    profile->frames = g_array_new(FALSE, FALSE, sizeof(TtFrame));
    profile->program_row = TT_NO_ID;
    profile->paused = options->start_paused;
    profile->since = profile->switched = g_get_monotonic_time();
    profile->worker = g_thread_pool_new(take_in, profile, 1, TRUE, error);
    if (!profile->worker)
        g_clear_pointer(&profile, tt_profile_free);
    return profile;
}

void tt_profile_close(TtProfile *profile) {
    if (!profile->worker)
        return;
    gint64 elapsed = (g_get_monotonic_time() - profile->since) * 1000;
    hand_over(profile);
    g_thread_pool_free(g_steal_pointer(&profile->worker), FALSE, TRUE);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->lock);
    profile->elapsed = elapsed;
    profile->closed = TRUE;
}

void tt_profile_free(TtProfile *profile) {
    tt_profile_close(profile);
    g_hash_table_unref(profile->processes);
    tt_tree_free(profile->tree);
    tt_process_table_free(profile->process_table);
    tt_code_free(profile->code);
    g_array_unref(profile->frames);
    g_free(profile->refused);
    g_mutex_clear(&profile->lock);
    g_mutex_clear(&profile->batch_lock);
    g_free(profile);
}

void tt_profile_set_paused(TtProfile *profile, gboolean paused) {
    hand_over(profile); // Only the latest switch is remembered.
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->lock);
    if (profile->paused != !!paused)
        profile->switched = g_get_monotonic_time();
    profile->paused = !!paused;
}

void tt_profile_reset(TtProfile *profile) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->lock);
    tt_tree_free(profile->tree);
    profile->tree = tt_tree_new(profile->max_paths);
    profile->extent = (TtSampleExtent){0};
    profile->lost = 0;
    profile->cut_stacks = 0;
    profile->since = g_get_monotonic_time();
}

static void warn(TtProfile *profile, TtBuilder *builder) {
    double cut = (double)profile->cut_stacks / (double)MAX(profile->extent.running_samples, 1);
    if (cut >= 0.02 && profile->cut_stacks >= 5)
        tt_builder_warn(builder,
                        _("In %.0f%% of the samples the stack was too deep to copy or ran through "
                          "code without unwind tables. They stand under “[unknown callers]”, and "
                          "the tree times of their outer callers are too low."),
                        100 * cut);
    if (profile->refused)
        tt_builder_warn(builder,
                        _("The system did not allow sampling “%s”, which is privileged, under a "
                          "debugger or no longer a descendant. Its time is missing."),
                        profile->refused);
    tt_code_warn(profile->code, builder);
}

void tt_profile_set_rate(TtProfile *profile, guint rate) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->lock);
    profile->period = 1000000000 / rate;
}

gint64 tt_profile_progress(TtProfile *profile) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->lock);
    return profile->closed ? G_MAXINT64 : profile->progress;
}

TtSampleExtent tt_profile_extent(TtProfile *profile) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->lock);
    return profile->extent;
}

void tt_profile_build(TtProfile *profile, TtBuilder *builder, int status) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->lock);
    tt_process_table_build(profile->process_table, builder);
    if (profile->program_row != TT_NO_ID)
        g_array_index(tt_builder_draft(builder)->processes, TtProcess, profile->program_row)
            .status = status;
    tt_tree_build(profile->tree, profile->code, builder);
    warn(profile, builder);
    TtInfo *info = &tt_builder_draft(builder)->info;
    info->has_waiting = info->times_sampled = TRUE;
    info->sampling.count = profile->extent.running_samples;
    info->sampling.running_period = (double)profile->period;
    info->overhead = profile->extent.overhead;
    info->lost = profile->lost;
    info->elapsed =
        profile->closed ? profile->elapsed : (g_get_monotonic_time() - profile->since) * 1000;
}
