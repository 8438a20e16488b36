// Takes samples through perf_event_open(), which stops no thread and sends no signal.
//
// Threads and children inherit the events. An inherited event can have a buffer only if it is
// bound to one processor, so each thread that exists at the start gets an event on each processor.
#include "collector/host/process/task.h"
#include "collector/host/sample/ring.h"
#include "collector/host/sample/source.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    // A prime, so that it does not beat with the program's own timers. An interrupt in a virtual
    // machine costs the program tens of microseconds, and the slowdown is to stay below 3%.
    DEFAULT_RATE = 997,
    STACK_SIZE = 65528, // The kernel's limit.
    LARGEST_RING = 4 << 20,
    SMALLEST_RING = 256 << 10,
    ALL_RINGS = 64 << 20,
    WAKE_BYTES = 8 * STACK_SIZE,
    STEP_MILLISECONDS = 20,
    STEPS_PER_COUNT = 5,
    MAX_LISTINGS = 8,
    COMMAND_MILLISECONDS = 50,
    SPARE_DESCRIPTORS = 128,
};

typedef struct {
    TtSource source;
    TtProfile *profile;
    struct perf_event_attr attributes;
    guint cpus;
    TtRing *rings;
    gsize ring_size;
    GArray *descriptors; // int.
    GArray *waiting;     // struct pollfd, for the events whose threads have not all ended.
    GHashTable *owners;  // Event id → the thread that it was opened for.
    GHashTable *chosen;  // Thread → the owner of the events whose samples count for it.
    GHashTable *fresh;   // After a loss, the processes whose mappings were read again; or NULL.
    guint64 cpu_time;
    guint steps;
} Perf;

static int open_event(Perf *perf, GPid tid, guint cpu) {
    return (int)syscall(SYS_perf_event_open, &perf->attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static gboolean connect_event(Perf *perf, int event, GPid tid, TtRing *ring) {
    struct rlimit limit;
    guint64 id;
    g_array_append_val(perf->descriptors, event);
    g_array_append_vals(perf->waiting, &(struct pollfd){.fd = event, .events = POLLIN}, 1);
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
        (rlim_t)event + SPARE_DESCRIPTORS > limit.rlim_cur) {
        errno = EMFILE;
        return FALSE;
    }
    if (ioctl(event, PERF_EVENT_IOC_ID, &id) != 0)
        return FALSE;
    g_hash_table_insert(perf->owners, GSIZE_TO_POINTER(id), GINT_TO_POINTER(tid));
    if (ring->control)
        return ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) == 0;
    if (tt_ring_map(ring, event, perf->ring_size))
        return TRUE;
    errno = ENOBUFS;
    return FALSE;
}

// A thread that has ended and a processor that is offline are no failure.
static gboolean follow_thread(Perf *perf, GPid tid) {
    for (guint cpu = 0; cpu < perf->cpus; cpu++) {
        int event = open_event(perf, tid, cpu);
        if (event < 0 ? errno != ESRCH && errno != ENODEV
                      : !connect_event(perf, event, tid, &perf->rings[cpu]))
            return FALSE;
    }
    return TRUE;
}

// Lists the threads until none is new, since one may have been made by a thread not yet followed.
static gboolean follow_process(Perf *perf, GPid pid) {
    g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
    guint known = G_MAXUINT;
    for (int pass = 0; pass < MAX_LISTINGS && known != g_hash_table_size(followed); pass++) {
        known = g_hash_table_size(followed);
        g_autoptr(GArray) threads = tt_task_list_threads(pid);
        for (guint i = 0; i < threads->len; i++) {
            GPid tid = g_array_index(threads, GPid, i);
            if (g_hash_table_add(followed, GINT_TO_POINTER(tid)) && !follow_thread(perf, tid))
                return FALSE;
        }
    }
    errno = ESRCH;
    return perf->descriptors->len > 0;
}

static void release_events(Perf *perf) {
    for (guint cpu = 0; cpu < perf->cpus; cpu++)
        tt_ring_unmap(&perf->rings[cpu]);
    for (guint i = 0; i < perf->descriptors->len; i++)
        close(g_array_index(perf->descriptors, int, i));
    g_array_set_size(perf->descriptors, 0);
    g_array_set_size(perf->waiting, 0);
}

static void free_perf(Perf *perf) {
    release_events(perf);
    g_free(perf->rings);
    g_array_unref(perf->descriptors);
    g_array_unref(perf->waiting);
    g_hash_table_unref(perf->owners);
    g_hash_table_unref(perf->chosen);
    g_clear_pointer(&perf->fresh, g_hash_table_unref);
    g_free(perf);
}

// A thread that began while Ticktree attached may have both inherited events and its own.
static gboolean is_duplicate(Perf *perf, GPid tid, guint64 id) {
    gpointer owner = g_hash_table_lookup(perf->owners, GSIZE_TO_POINTER(id));
    gpointer chosen = g_hash_table_lookup(perf->chosen, GINT_TO_POINTER(tid));
    if (!chosen)
        g_hash_table_insert(perf->chosen, GINT_TO_POINTER(tid), owner);
    return chosen && chosen != owner;
}

static void submit_code(Perf *perf, GPid pid, GPid tid) {
    g_autoptr(GArray) mappings = tt_mappings_read(tid);
    tt_source_submit_code(perf->profile, pid, mappings);
}

// The kernel reports an exec before it has put the new arguments in place.
static char *read_new_command(GPid pid) {
    for (int waited = 0;; waited++, g_usleep(1000)) {
        char *command = tt_task_command(pid);
        if (command || waited == COMMAND_MILLISECONDS || tt_task_has_ended(pid))
            return command;
    }
}

static void forward(Perf *perf, TtEvent *event, guint64 id) {
    switch (event->kind) {
    case TT_EVENT_SAMPLE:
        if (is_duplicate(perf, event->tid, id)) {
            g_free(event->state.stack);
            return;
        }
        if (perf->fresh && g_hash_table_add(perf->fresh, GINT_TO_POINTER(event->pid)))
            submit_code(perf, event->pid, event->tid);
        break;
    case TT_EVENT_EXEC:
        event->command = read_new_command(event->pid);
        // Any thread may execute a program, and it takes over the first thread's id.
        G_GNUC_FALLTHROUGH;
    case TT_EVENT_EXIT:
        g_hash_table_remove(perf->chosen, GINT_TO_POINTER(event->tid));
        break;
    case TT_EVENT_LOST: // Records of new mappings may be among them.
        g_clear_pointer(&perf->fresh, g_hash_table_unref);
        perf->fresh = g_hash_table_new(NULL, NULL);
        break;
    default:
        break;
    }
    tt_profile_submit(perf->profile, event);
}

// Merges the rings by time. Whatever caused a record older than `horizon`, such as the mapping of
// the code that it names, is by now in a ring too.
static void drain(Perf *perf, guint64 horizon) {
    for (;;) {
        TtRing *oldest = NULL;
        guint64 earliest = horizon, id = 0;
        for (guint cpu = 0; cpu < perf->cpus; cpu++) {
            guint64 time = tt_ring_next_time(&perf->rings[cpu]);
            if (time < earliest) {
                earliest = time;
                oldest = &perf->rings[cpu];
            }
        }
        TtEvent event;
        if (!oldest)
            return;
        if (tt_ring_take(oldest, &event, &id))
            forward(perf, &event, id);
    }
}

// An event's count is the CPU time of its thread and of all that inherited it.
static void submit_cpu_time(Perf *perf) {
    guint64 total = 0, count;
    for (guint i = 0; i < perf->descriptors->len; i++)
        if (read(g_array_index(perf->descriptors, int, i), &count, sizeof count) == sizeof count)
            total += count;
    tt_profile_submit(perf->profile, &(TtEvent){.kind = TT_EVENT_CPU_TIME,
                                                .amount = (gint64)(total - perf->cpu_time)});
    perf->cpu_time = total;
}

static gboolean step(TtSource *source) {
    Perf *perf = (Perf *)source;
    if (poll((struct pollfd *)perf->waiting->data, perf->waiting->len, STEP_MILLISECONDS) > 0)
        for (guint i = perf->waiting->len; i-- > 0;)
            if (g_array_index(perf->waiting, struct pollfd, i).revents & ~POLLIN)
                g_array_remove_index_fast(perf->waiting, i);
    drain(perf, (guint64)g_get_monotonic_time() * 1000);
    if (++perf->steps % STEPS_PER_COUNT == 0)
        submit_cpu_time(perf);
    return perf->waiting->len > 0;
}

static void close_perf(TtSource *source) {
    Perf *perf = (Perf *)source;
    for (guint i = 0; i < perf->descriptors->len; i++)
        ioctl(g_array_index(perf->descriptors, int, i), PERF_EVENT_IOC_DISABLE, 0);
    drain(perf, G_MAXUINT64);
    submit_cpu_time(perf);
    free_perf(perf);
}

static Perf *new_perf(guint rate, gboolean launching, TtProfile *profile) {
    Perf *perf = g_new0(Perf, 1);
    perf->source = (TtSource){.step = step, .close = close_perf, .rate = rate};
    perf->profile = profile;
    perf->cpus = (guint)sysconf(_SC_NPROCESSORS_CONF);
    perf->rings = g_new0(TtRing, perf->cpus);
    perf->descriptors = g_array_new(FALSE, FALSE, sizeof(int));
    perf->waiting = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
    perf->owners = g_hash_table_new(NULL, NULL);
    perf->chosen = g_hash_table_new(NULL, NULL);
    perf->ring_size = LARGEST_RING;
    while (perf->ring_size > 2 * SMALLEST_RING && perf->ring_size * perf->cpus > ALL_RINGS)
        perf->ring_size /= 2;
    perf->attributes = (struct perf_event_attr){
        .size = sizeof perf->attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = 1000000000 / rate,
        .disabled = launching,
        .enable_on_exec = launching,
        .inherit = 1,
        .exclude_hv = 1,
        .watermark = 1,
    };
    tt_ring_describe(&perf->attributes, STACK_SIZE);
    return perf;
}

// The only way to learn what this user may have, of locked memory and of samples in the kernel, is
// to ask for it.
static gboolean negotiate(Perf *perf, GPid pid) {
    for (;; release_events(perf)) {
        perf->attributes.wakeup_watermark = MIN(WAKE_BYTES, perf->ring_size / 4);
        if (follow_process(perf, pid))
            return TRUE;
        if (errno == ENOBUFS && perf->ring_size > SMALLEST_RING)
            perf->ring_size /= 2;
        else if ((errno == EACCES || errno == EPERM) && !perf->attributes.exclude_kernel)
            perf->attributes.exclude_kernel = 1;
        else
            return FALSE;
    }
}

static void describe_running(Perf *perf, GPid pid) {
    g_autoptr(GArray) threads = tt_task_list_threads(pid);
    tt_source_submit_name(perf->profile, TT_EVENT_EXEC, pid, pid);
    for (guint i = 0; i < threads->len; i++)
        tt_source_submit_name(perf->profile, TT_EVENT_RENAME, pid, g_array_index(threads, GPid, i));
    // The first thread shows no mappings once it has ended.
    if (threads->len > 1)
        submit_code(perf, pid, g_array_index(threads, GPid, 1));
    submit_code(perf, pid, pid);
}

TtSource *tt_perf_open(TtRecording *recording, gboolean launching, TtProfile *profile) {
    guint rate = recording->options.sample_rate;
    Perf *perf = new_perf(rate ? rate : DEFAULT_RATE, launching, profile);
    if (!negotiate(perf, recording->pid)) {
        int number = errno;
        free_perf(perf);
        errno = number;
        return NULL;
    }
    perf->source.blind_spot =
        perf->attributes.exclude_kernel
            ? _("Time in the kernel is sampled only if kernel.perf_event_paranoid is 1 or less, "
                "and a thread that ends within one period is missed.")
            : _("A thread that ends within one period is missed; a higher --rate finds more.");
    if (!launching)
        describe_running(perf, recording->pid);
    return &perf->source;
}
