#include "collector/host/process/child-tracker.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

// An id is handed out before its thread shows in /proc, so one that does not show is tried again
// after 1, 2, 4 and more scans, up to this many.
enum { LAST_RETRY = 128 };

typedef struct {
    GPid tid;
    guint first_scan;
} Absent;

struct TtChildTracker {
    TtChildTrackerKnows knows;
    TtChildTrackerFound found;
    gpointer data;
    rlim_t mark; // 0 if there is none.
    GPid limit, newest;
    int loadavg; // It ends with "RUNNABLE/ALL NEWEST".
    guint runnable;
    GArray *absent;
    guint scans;
};

// A daemon's parent is gone within a millisecond, and with it the only sign of where the daemon
// came from. So the program inherits a mark: a unique, astronomical value of a limit that Linux
// has not enforced since version 2.4.
static rlim_t set_mark(GPid pid) {
    struct rlimit limit;
    if (prlimit(pid, RLIMIT_LOCKS, NULL, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY)
        return 0;
    limit.rlim_cur = (RLIM_INFINITY >> 1) - g_random_int();
    return prlimit(pid, RLIMIT_LOCKS, &limit, NULL) == 0 ? limit.rlim_cur : 0;
}

static gboolean has_mark(const TtChildTracker *tracker, GPid pid) {
    struct rlimit limit;
    return tracker->mark && prlimit(pid, RLIMIT_LOCKS, NULL, &limit) == 0 &&
           limit.rlim_cur == tracker->mark;
}

static GPid read_newest(TtChildTracker *tracker) {
    char text[128] = "";
    const char *last =
        pread(tracker->loadavg, text, sizeof text - 1, 0) > 0 ? strrchr(text, ' ') : NULL;
    const char *slash = strchr(text, '/');
    while (slash && slash > text && slash[-1] != ' ')
        slash--;
    tracker->runnable = slash ? (guint)g_ascii_strtoull(slash, NULL, 10) : G_MAXUINT;
    return last ? (GPid)g_ascii_strtoll(last, NULL, 10) : tracker->newest;
}

TtChildTracker *tt_child_tracker_new(GPid launched, TtChildTrackerKnows knows,
                                     TtChildTrackerFound found, gpointer data) {
    TtChildTracker *tracker = g_new(TtChildTracker, 1);
    *tracker = (TtChildTracker){knows,
                                found,
                                data,
                                launched ? set_mark(launched) : 0,
                                tt_task_id_limit(),
                                .loadavg = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
                                .absent = g_array_new(FALSE, FALSE, sizeof(Absent))};
    tracker->newest = read_newest(tracker);
    return tracker;
}

void tt_child_tracker_free(TtChildTracker *tracker) {
    if (tracker->loadavg >= 0)
        close(tracker->loadavg);
    g_array_unref(tracker->absent);
    g_free(tracker);
}

static gboolean is_alive(const TtTaskReport *report) {
    return report->state != 'Z' && report->state != 'X';
}

// Returns FALSE if there is no such thread.
static gboolean examine(TtChildTracker *tracker, GPid tid) {
    TtTaskReport report;
    if (!tt_task_report(tid, &report))
        return FALSE;
    if (is_alive(&report) &&
        (tracker->knows(report.pid, tracker->data) ||
         tracker->knows(report.parent, tracker->data) || has_mark(tracker, report.pid)))
        tracker->found(tid, &report, tracker->data);
    return TRUE;
}

void tt_child_tracker_scan(TtChildTracker *tracker, gboolean thorough) {
    guint kept = 0;
    tracker->scans += !thorough;
    for (guint i = 0; i < tracker->absent->len; i++) {
        Absent absent = g_array_index(tracker->absent, Absent, i);
        guint age = tracker->scans - absent.first_scan;
        gboolean is_due = thorough || (age & (age - 1)) == 0;
        if (!(is_due && examine(tracker, absent.tid)) && age < LAST_RETRY)
            g_array_index(tracker->absent, Absent, kept++) = absent;
    }
    g_array_set_size(tracker->absent, kept);
    for (GPid last = read_newest(tracker); tracker->newest != last && last < tracker->limit;) {
        tracker->newest = (tracker->newest + 1) % tracker->limit;
        if (!examine(tracker, tracker->newest))
            g_array_append_vals(tracker->absent, &(Absent){tracker->newest, tracker->scans}, 1);
    }
}

void tt_child_tracker_list(TtChildTracker *tracker, GPid pid) {
    g_autoptr(GArray) threads = tt_task_list_threads(pid);
    for (guint i = 0; i < threads->len; i++) {
        GPid tid = g_array_index(threads, GPid, i);
        TtTaskReport report;
        if (tt_task_report(tid, &report) && is_alive(&report))
            tracker->found(tid, &report, tracker->data);
    }
}

guint tt_child_tracker_runnable(const TtChildTracker *tracker) {
    return tracker->runnable;
}
