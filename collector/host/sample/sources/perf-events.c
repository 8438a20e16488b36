#include "collector/host/sample/sources/perf-events.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    // A sample takes this much room in the ring, however little of it is filled. The rest of a
    // deeper stack is read at the next tick.
    STACK_SIZE = 32 << 10,
    EARLY_STACK_SIZE = 16 << 10,
    LARGEST_RING = 4 << 20,
    SMALLEST_RING = 256 << 10,
    ALL_RINGS = 32 << 20,
    MAX_LISTINGS = 8,
    SPARE_DESCRIPTORS = 128,
};

struct TtPerfEvents {
    TtSchedule schedule;
    gboolean launching, exclude_kernel;
    guint cpus;
    TtRing *rings;
    gsize ring_size;
    GArray *descriptors[TT_MOST_STAGES]; // struct pollfd.
    gboolean is_on[TT_MOST_STAGES];
    gboolean lacks_descriptors;
};

static int open_event(const TtPerfEvents *events, guint stage, GPid tid, guint cpu) {
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = 1000000000 / events->schedule.stages[stage].rate,
        .disabled = events->launching || !events->is_on[stage],
        .enable_on_exec = events->launching,
        .inherit = 1,
        .exclude_kernel = events->exclude_kernel,
        .exclude_hv = 1,
        .watermark = 1,
        .wakeup_watermark = events->ring_size, // Nobody waits for it.
    };
    tt_ring_describe(&attributes, stage == 0 ? STACK_SIZE : EARLY_STACK_SIZE, stage == 0);
    return (int)syscall(SYS_perf_event_open, &attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static gboolean connect_event(TtPerfEvents *events, guint stage, int event, TtRing *ring) {
    struct rlimit limit;
    g_array_append_vals(events->descriptors[stage], &(struct pollfd){.fd = event}, 1);
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
        (rlim_t)event + SPARE_DESCRIPTORS > limit.rlim_cur) {
        errno = EMFILE;
        return FALSE;
    }
    if (ring->control)
        return ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) == 0;
    if (tt_ring_map(ring, event, events->ring_size))
        return TRUE;
    errno = ENOBUFS;
    return FALSE;
}

// A stage that starts off only serves short-lived threads, and only if it sees the kernel.
static gboolean is_wanted(const TtPerfEvents *events, guint stage) {
    return events->is_on[stage] || !(events->exclude_kernel || events->lacks_descriptors);
}

// A thread that has ended and a processor that is offline are no failure.
static gboolean follow_thread(TtPerfEvents *events, GPid tid) {
    for (guint stage = 0; stage < events->schedule.count; stage++)
        for (guint cpu = 0; cpu < events->cpus && is_wanted(events, stage); cpu++) {
            int event = open_event(events, stage, tid, cpu);
            if (event < 0 ? errno != ESRCH && errno != ENODEV
                          : !connect_event(events, stage, event, &events->rings[cpu]))
                return FALSE;
        }
    return TRUE;
}

// Lists the threads until none is new, since one may have been made by a thread not yet followed.
// One that has inherited events as well gives each record twice, which changes no time.
static gboolean follow_process(TtPerfEvents *events, GPid pid) {
    g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
    guint known = G_MAXUINT;
    for (int pass = 0; pass < MAX_LISTINGS && known != g_hash_table_size(followed); pass++) {
        known = g_hash_table_size(followed);
        g_autoptr(GArray) threads = tt_task_list_threads(pid);
        for (guint i = 0; i < threads->len; i++) {
            GPid tid = g_array_index(threads, GPid, i);
            if (g_hash_table_add(followed, GINT_TO_POINTER(tid)) && !follow_thread(events, tid))
                return FALSE;
        }
    }
    errno = ESRCH;
    return events->descriptors[0]->len > 0;
}

static void close_stage(TtPerfEvents *events, guint stage) {
    GArray *descriptors = events->descriptors[stage];
    for (guint i = 0; i < descriptors->len; i++)
        close(g_array_index(descriptors, struct pollfd, i).fd);
    g_array_set_size(descriptors, 0);
}

static void release(TtPerfEvents *events) {
    for (guint stage = TT_MOST_STAGES; stage-- > 0;)
        close_stage(events, stage);
    for (guint cpu = 0; cpu < events->cpus; cpu++)
        tt_ring_unmap(&events->rings[cpu]);
}

void tt_perf_events_free(TtPerfEvents *events) {
    release(events);
    for (guint stage = 0; stage < TT_MOST_STAGES; stage++)
        g_array_unref(events->descriptors[stage]);
    g_free(events->rings);
    g_free(events);
}

// The only way to learn what this user may have, of locked memory and of samples in the kernel, is
// to ask for it.
static gboolean negotiate(TtPerfEvents *events, GPid pid) {
    for (; !follow_process(events, pid); release(events)) {
        if (errno == ENOBUFS && events->ring_size > SMALLEST_RING)
            events->ring_size /= 2;
        else if ((errno == EACCES || errno == EPERM) && !events->exclude_kernel)
            events->exclude_kernel = TRUE;
        else if (errno == EMFILE && !events->lacks_descriptors)
            events->lacks_descriptors = TRUE;
        else
            return FALSE;
    }
    g_debug("Perf events have rings of %zu kB, and %s the kernel", events->ring_size >> 10,
            events->exclude_kernel ? "do not see" : "see");
    return TRUE;
}

TtPerfEvents *tt_perf_events_open(GPid pid, gboolean launching, const TtSchedule *schedule) {
    TtPerfEvents *events = g_new(TtPerfEvents, 1);
    guint cpus = (guint)sysconf(_SC_NPROCESSORS_CONF);
    *events = (TtPerfEvents){
        *schedule, launching, FALSE, cpus, g_new0(TtRing, cpus), .ring_size = LARGEST_RING};
    for (guint stage = 0; stage < TT_MOST_STAGES; stage++) {
        events->descriptors[stage] = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
        events->is_on[stage] =
            tt_rate_stage_is_on(&schedule->stages[stage], (TtSamplingProgress){0});
    }
    while (events->ring_size > 2 * SMALLEST_RING && events->ring_size * cpus > ALL_RINGS)
        events->ring_size /= 2;
    if (negotiate(events, pid))
        return events;
    int number = errno;
    tt_perf_events_free(events);
    errno = number;
    return NULL;
}

gboolean tt_perf_events_see_kernel(const TtPerfEvents *events) {
    return !events->exclude_kernel;
}

// Between threads that have inherited the same events, the kernel switches without setting the
// timers anew. Closing an event would end that, and disabling it does not.
static void switch_stage(TtPerfEvents *events, guint stage, gboolean on) {
    const GArray *descriptors = events->descriptors[stage];
    for (guint i = 0; i < descriptors->len; i++)
        ioctl(g_array_index(descriptors, struct pollfd, i).fd,
              on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    events->is_on[stage] = on;
}

void tt_perf_events_set_rate(TtPerfEvents *events, TtSamplingProgress progress) {
    for (guint stage = 0; stage < events->schedule.count; stage++)
        if (events->is_on[stage] != tt_rate_stage_is_on(&events->schedule.stages[stage], progress))
            switch_stage(events, stage, !events->is_on[stage]);
}

TtRing *tt_perf_events_oldest(TtPerfEvents *events, gint64 horizon) {
    TtRing *oldest = NULL;
    for (guint cpu = 0; cpu < events->cpus; cpu++) {
        gint64 time = tt_ring_next_time(&events->rings[cpu]);
        if (time < horizon) {
            horizon = time;
            oldest = &events->rings[cpu];
        }
    }
    return oldest;
}

gboolean tt_perf_events_are_over(TtPerfEvents *events) {
    GArray *descriptors = events->descriptors[0];
    return poll((struct pollfd *)descriptors->data, descriptors->len, 0) == (int)descriptors->len;
}
