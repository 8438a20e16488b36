// Takes samples through ptrace, where perf events are not allowed.
//
// One thread ticks at uneven intervals and looks for threads that are running. A pool of others
// probes those, so that a thread which is slow to stop delays no other.
#include "collector/host/process/child-tracker.h"
#include "collector/host/process/task.h"
#include "collector/host/ptrace/permission.h"
#include "collector/host/sample/probe.h"
#include "collector/host/sample/source.h"
#include "collector/library/cycles.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum {
    DEFAULT_RATE = 997,    // A stop costs the program several times what an interrupt does.
    LONGEST_TICK = 10000,  // Microseconds, so that short processes are noticed at any rate.
    WINDOW = 32,           // Sightings of a thread between corrections of its odds.
    DORMANT_TICKS = 256,   // A thread that has not run for this long
    DORMANT_STRIDE = 8,    // is looked at only this often.
    MAPS_COST_FACTOR = 50, // Reading a process's mappings takes at most a fiftieth of the time.
    MAX_REFUSALS = 8,
    CLOSE_MICROSECONDS = 2 * G_USEC_PER_SEC,
};

// Ticks come a quarter faster than samples are due, which leaves room to catch up.
#define TICK_SHARE 0.8

typedef struct {
    GPid pid;
    guint threads;
    GMutex lock; // Guards the rest.
    GArray *mappings;
    guint code_hash, image_hash;
    gint64 fresh_until;
} Process;

// While it is `busy`, it belongs to a probe.
typedef struct {
    GPid tid;
    Process *process;
    gboolean busy; // Atomic.
    TtTaskUsage usage;
    guint64 probed_turn;
    guint idle_ticks, refusals;
    // Being ready to run is not the same as running, so a sighting leads to a sample only at these
    // odds. They change slowly: following each sample would favour the start of a burst of work.
    double odds, due, debt, kernel_samples;
    guint sightings, samples;
} Thread;

typedef struct {
    TtSource source;
    TtChildTracker *family;
    GThreadPool *probes;
    GHashTable *threads, *processes; // By id.
    GRand *random;
    gint64 tick, next_tick;
    guint ticks;
    gint64 cpu_time, submitted_cpu_time;
    gboolean launching;

    GMutex lock; // Guards the rest, which probes use.
    GCond returned;
    guint out;
    TtRecording *recording; // NULL once closed.
    TtProfile *profile;
} Tracer;

static void free_process(gpointer data) {
    Process *process = data;
    g_clear_pointer(&process->mappings, g_array_unref);
    g_mutex_clear(&process->lock);
    g_free(process);
}

static void clear_tracer(gpointer data) {
    Tracer *tracer = data;
    g_hash_table_unref(tracer->threads);
    g_hash_table_unref(tracer->processes);
    tt_child_tracker_free(tracer->family);
    g_rand_free(tracer->random);
    g_mutex_clear(&tracer->lock);
    g_cond_clear(&tracer->returned);
}

static guint hash_code(const GArray *mappings) {
    guint hash = 0;
    for (guint i = 0; i < mappings->len; i++) {
        const TtMapping *mapping = &g_array_index(mappings, TtMapping, i);
        if (mapping->executable)
            hash = hash * 31 + g_str_hash(mapping->path) + (guint)mapping->inode * 7 +
                   (guint)(mapping->start >> 12) * 3 + (guint)(mapping->end >> 12);
    }
    return hash;
}

// The auxiliary vector changes when, and only when, the process executes a program.
static guint hash_image(GPid tid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/auxv", tid);
    char *vector;
    gsize size;
    if (!g_file_get_contents(path, &vector, &size, NULL))
        return 0;
    g_autoptr(GBytes) bytes = g_bytes_new_take(vector, size);
    return g_bytes_hash(bytes);
}

static void report_code(Tracer *tracer, Process *process, GPid tid) {
    guint image = hash_image(tid);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tracer->lock);
    if (!tracer->recording)
        return;
    if (image != process->image_hash) {
        tt_source_submit_name(tracer->profile, TT_EVENT_EXEC, process->pid, process->pid);
        process->image_hash = image;
    }
    tt_source_submit_code(tracer->profile, process->pid, process->mappings);
}

static GArray *refresh_mappings(Tracer *tracer, Process *process, GPid tid, gboolean now) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&process->lock);
    if (!now && g_get_monotonic_time() < process->fresh_until)
        return g_array_ref(process->mappings);
    gint64 start = (gint64)tt_read_system_clock(CLOCK_THREAD_CPUTIME_ID);
    g_clear_pointer(&process->mappings, g_array_unref);
    process->mappings = tt_mappings_read(tid);
    gint64 cost = ((gint64)tt_read_system_clock(CLOCK_THREAD_CPUTIME_ID) - start) / 1000;
    guint hash = hash_code(process->mappings);
    // Where the code has just changed, more change is likely.
    process->fresh_until =
        hash == process->code_hash ? g_get_monotonic_time() + MAPS_COST_FACTOR * cost : 0;
    if (hash != process->code_hash && process->mappings->len > 0)
        report_code(tracer, process, tid);
    process->code_hash = hash;
    return g_array_ref(process->mappings);
}

static void report_probe(Tracer *tracer, Thread *thread, TtProbe *probe, TtProbeResult result) {
    TtEvent event = {.pid = probe->pid, .tid = probe->tid};
    thread->refusals = result == TT_PROBE_REFUSED ? thread->refusals + 1 : 0;
    if (result == TT_PROBE_ENDED && tracer->launching && probe->tid == tracer->recording->pid)
        g_atomic_int_set(&tracer->recording->status, probe->status);
    // A thread that is ending refuses too.
    if (result != TT_PROBE_SAMPLED && thread->refusals != MAX_REFUSALS)
        return;
    event.kind = result == TT_PROBE_SAMPLED ? TT_EVENT_SAMPLE : TT_EVENT_REFUSED;
    event.name = g_strdup(probe->report.name);
    event.state = probe->state;
    probe->state.stack = NULL;
    tt_profile_submit(tracer->profile, &event);
}

static double due_in_kernel(const Tracer *tracer, const Thread *thread) {
    TtTaskStatus status;
    return tt_task_status(thread->process->pid, thread->tid, &status)
               ? status.system * tracer->source.rate
               : 0;
}

// The kernel's own account of system time settles which doubtful samples are real.
static gboolean is_owed_kernel_samples(const Tracer *tracer, Thread *thread) {
    double due = due_in_kernel(tracer, thread);
    thread->kernel_samples = MAX(thread->kernel_samples, due - WINDOW);
    return thread->kernel_samples < due;
}

static void run_probe(gpointer data, gpointer tracer_data) {
    Tracer *tracer = tracer_data;
    Thread *thread = data;
    g_autoptr(GArray) mappings = refresh_mappings(tracer, thread->process, thread->tid, FALSE);
    TtProbe probe = {thread->process->pid, thread->tid, .mappings = mappings};
    TtProbeResult result = tt_probe_run(&probe);
    if (result == TT_PROBE_DOUBTFUL)
        result = is_owed_kernel_samples(tracer, thread) ? TT_PROBE_SAMPLED : TT_PROBE_IDLE;
    if (result == TT_PROBE_SAMPLED && !tt_mappings_find(mappings, probe.state.pc))
        g_array_unref(refresh_mappings(tracer, thread->process, thread->tid, TRUE));
    thread->sightings += probe.report.state == 'R';
    thread->kernel_samples += result == TT_PROBE_SAMPLED && probe.state.in_kernel;
    thread->probed_turn = result == TT_PROBE_SAMPLED ? probe.usage.turns : 0;
    thread->samples += result == TT_PROBE_SAMPLED;
    g_mutex_lock(&tracer->lock);
    if (tracer->recording)
        report_probe(tracer, thread, &probe, result);
    g_atomic_int_set(&thread->busy, FALSE);
    tracer->out--;
    g_cond_signal(&tracer->returned);
    g_mutex_unlock(&tracer->lock);
    g_free(probe.state.stack);
    g_atomic_rc_box_release_full(tracer, clear_tracer);
}

static gboolean knows(GPid pid, gpointer tracer) {
    return g_hash_table_contains(((Tracer *)tracer)->processes, GINT_TO_POINTER(pid));
}

static void add_thread(GPid tid, const TtTaskReport *report, gpointer data) {
    Tracer *tracer = data;
    if (g_hash_table_contains(tracer->threads, GINT_TO_POINTER(tid)))
        return;
    Process *process = g_hash_table_lookup(tracer->processes, GINT_TO_POINTER(report->pid));
    TtEvent event = {TT_EVENT_START, report->pid, tid,
                     .parent_pid = process ? report->pid : report->parent};
    if (!process) {
        process = g_new0(Process, 1);
        process->pid = report->pid;
        g_mutex_init(&process->lock);
        g_hash_table_insert(tracer->processes, GINT_TO_POINTER(process->pid), process);
    }
    process->threads++;
    Thread thread = {tid, process, .odds = (double)tracer->tick * tracer->source.rate / 1e6};
    g_hash_table_insert(tracer->threads, GINT_TO_POINTER(tid), g_memdup2(&thread, sizeof thread));
    tt_profile_submit(tracer->profile, &event);
}

static void correct_odds(Thread *thread) {
    thread->debt = CLAMP(thread->debt + thread->due - thread->samples, -WINDOW, WINDOW);
    thread->odds = (thread->due + thread->debt / 2) / thread->sightings;
    thread->due = thread->samples = thread->sightings = 0;
}

// A probe looks for itself whether the thread is running. To demand that twice would hide threads
// that often sleep.
static void consider(Tracer *tracer, Thread *thread, gboolean running) {
    if (thread->sightings >= WINDOW)
        correct_odds(thread);
    if (g_rand_double(tracer->random) >= thread->odds) {
        thread->sightings += running;
        return;
    }
    g_atomic_int_set(&thread->busy, TRUE);
    g_mutex_lock(&tracer->lock);
    tracer->out++;
    g_mutex_unlock(&tracer->lock);
    g_atomic_rc_box_acquire(tracer);
    g_thread_pool_push(tracer->probes, thread, NULL);
}

// Returns FALSE if the thread has ended.
static gboolean watch(Tracer *tracer, Thread *thread) {
    if (g_atomic_int_get(&thread->busy) ||
        (++thread->idle_ticks > DORMANT_TICKS && (tracer->ticks + thread->tid) % DORMANT_STRIDE))
        return TRUE;
    TtTaskUsage usage;
    TtTaskReport report;
    if (!tt_task_usage(thread->tid, &usage) || !tt_task_report(thread->tid, &report))
        return FALSE;
    gint64 used = MAX((gint64)(usage.cpu_time - thread->usage.cpu_time), 0);
    thread->usage = usage;
    thread->due += (double)used * tracer->source.rate / 1e9;
    tracer->cpu_time += used;
    if (used > 0)
        thread->idle_ticks = 0;
    // One that has not had a turn since its last sample would never get one.
    if ((report.state == 'R' || used > 0) && usage.turns != thread->probed_turn)
        consider(tracer, thread, report.state == 'R');
    return report.pid == thread->process->pid && report.state != 'Z' && report.state != 'X';
}

static gboolean watch_or_drop(gpointer tid, gpointer value, gpointer data) {
    Tracer *tracer = data;
    Thread *thread = value;
    if (watch(tracer, thread) || g_atomic_int_get(&thread->busy))
        return FALSE;
    Process *process = thread->process;
    tt_profile_submit(tracer->profile, &(TtEvent){TT_EVENT_EXIT, process->pid, .tid = thread->tid});
    if (--process->threads == 0)
        g_hash_table_remove(tracer->processes, GINT_TO_POINTER(process->pid));
    return TRUE;
}

// Any thread of Ticktree that waited for the program could take a stop that a probe is waiting
// for, so this is done only once no thread of the program is left.
static void reap(Tracer *tracer) {
    TtRecording *recording = tracer->recording;
    struct rusage usage;
    int status;
    if (!tracer->launching || knows(recording->pid, tracer) ||
        g_atomic_int_get(&recording->status) != -1 ||
        wait4(recording->pid, &status, WNOHANG, &usage) != recording->pid)
        return;
    // This includes the children that came and went between two ticks.
    gint64 total = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * TT_NS_PER_SECOND +
                   (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
    tracer->cpu_time = MAX(tracer->cpu_time, total);
    g_atomic_int_set(&recording->status, status);
}

static gboolean step(TtSource *source) {
    Tracer *tracer = (Tracer *)source;
    gint64 now = g_get_monotonic_time();
    tracer->next_tick =
        MAX(tracer->next_tick, now - tracer->tick) +
        (gint64)((double)tracer->tick * g_rand_double_range(tracer->random, 0.5, 1.5));
    g_usleep(MAX(tracer->next_tick - now, 1));
    tracer->ticks++;
    tt_child_tracker_scan(tracer->family, FALSE);
    g_hash_table_foreach_remove(tracer->threads, watch_or_drop, tracer);
    if (g_hash_table_size(tracer->threads) == 0)
        tt_child_tracker_scan(tracer->family, TRUE);
    reap(tracer);
    tt_profile_submit(
        tracer->profile,
        &(TtEvent){TT_EVENT_CPU_TIME, .amount = tracer->cpu_time - tracer->submitted_cpu_time});
    tracer->submitted_cpu_time = tracer->cpu_time;
    return g_hash_table_size(tracer->threads) > 0 ||
           (tracer->launching && g_atomic_int_get(&tracer->recording->status) == -1);
}

// A probe of a thread that hangs in the kernel is left behind, to let go of it when it can.
static void close_tracer(TtSource *source) {
    Tracer *tracer = (Tracer *)source;
    gint64 deadline = g_get_monotonic_time() + CLOSE_MICROSECONDS;
    g_mutex_lock(&tracer->lock);
    while (tracer->out > 0 && g_cond_wait_until(&tracer->returned, &tracer->lock, deadline))
        continue;
    gboolean all_returned = tracer->out == 0;
    g_atomic_int_set(&tracer->recording->backend_reaps, !all_returned);
    tracer->recording = NULL;
    g_mutex_unlock(&tracer->lock);
    if (tracer->probes)
        g_thread_pool_free(tracer->probes, FALSE, all_returned);
    g_atomic_rc_box_release_full(tracer, clear_tracer);
}

static void add_present_threads(Tracer *tracer, GPid pid) {
    g_autoptr(GArray) threads = tt_task_list_threads(pid);
    for (guint i = 0; i < threads->len; i++) {
        GPid tid = g_array_index(threads, GPid, i);
        TtTaskReport report;
        if (!tt_task_report(tid, &report))
            continue;
        add_thread(tid, &report, tracer);
        Thread *thread = g_hash_table_lookup(tracer->threads, GINT_TO_POINTER(tid));
        tt_task_usage(tid, &thread->usage);
        thread->kernel_samples = due_in_kernel(tracer, thread);
    }
}

TtSource *tt_tracer_open(TtRecording *recording, gboolean launching, TtProfile *profile) {
    // The first thread may have ended, and then cannot be traced.
    g_autoptr(GArray) threads = tt_task_list_threads(recording->pid);
    TtTaskReport first;
    gboolean ended =
        threads->len > 1 && tt_task_report(recording->pid, &first) && first.state == 'Z';
    if (!tt_ptrace_is_allowed(ended ? g_array_index(threads, GPid, 1) : recording->pid))
        return NULL;
    guint rate = recording->options.sample_rate ? recording->options.sample_rate : DEFAULT_RATE;
    Tracer *tracer = g_atomic_rc_box_new0(Tracer);
    *tracer = (Tracer){
        .source = {step, close_tracer, rate,
                   _("Without perf events, threads and processes that last a few milliseconds are "
                     "missed, and a busy machine delays samples. Set kernel.perf_event_paranoid to "
                     "2 or less to allow them.")},
        .family = tt_child_tracker_new(launching ? recording->pid : 0, knows, add_thread, tracer),
        .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .processes = g_hash_table_new_full(NULL, NULL, NULL, free_process),
        .random = g_rand_new(),
        .tick = MIN((gint64)(TICK_SHARE * G_USEC_PER_SEC / rate), LONGEST_TICK),
        .launching = launching,
        .recording = recording,
        .profile = profile,
    };
    g_mutex_init(&tracer->lock);
    g_cond_init(&tracer->returned);
    int probes = CLAMP(2 * (int)g_get_num_processors(), 8, 32);
    tracer->probes = g_thread_pool_new(run_probe, tracer, probes, TRUE, NULL);
    if (!tracer->probes) {
        close_tracer(&tracer->source);
        errno = EAGAIN;
        return NULL;
    }
    recording->backend_reaps = launching;
    add_present_threads(tracer, recording->pid);
    return &tracer->source;
}
