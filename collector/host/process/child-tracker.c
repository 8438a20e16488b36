#include "collector/host/process/child-tracker.h"

#include <sys/resource.h>

// An id is handed out before its thread shows in /proc, so each is tried again after these scans.
static const guint delays[] = {0, 2, 16, 126};
enum { HISTORY = 128 };

struct TtChildTracker {
    TtChildTrackerKnows knows;
    TtChildTrackerFound found;
    gpointer data;
    rlim_t mark; // 0 if there is none.
    GPid limit;
    GPid newest[HISTORY]; // At each of the latest scans.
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

static gboolean has_mark(const TtChildTracker *family, GPid pid) {
    struct rlimit limit;
    return family->mark && prlimit(pid, RLIMIT_LOCKS, NULL, &limit) == 0 &&
           limit.rlim_cur == family->mark;
}

TtChildTracker *tt_child_tracker_new(GPid launched, TtChildTrackerKnows knows,
                                     TtChildTrackerFound found, gpointer data) {
    TtChildTracker *family = g_new(TtChildTracker, 1);
    *family = (TtChildTracker){knows, found, data, launched ? set_mark(launched) : 0,
                               .limit = tt_task_id_limit()};
    GPid newest = tt_task_newest();
    for (guint i = 0; i < HISTORY; i++)
        family->newest[i] = newest;
    return family;
}

void tt_child_tracker_free(TtChildTracker *family) {
    g_free(family);
}

static void examine(TtChildTracker *family, GPid tid) {
    TtTaskReport report;
    if (tt_task_report(tid, &report) && report.state != 'Z' && report.state != 'X' &&
        (family->knows(report.pid, family->data) || family->knows(report.parent, family->data) ||
         has_mark(family, report.pid)))
        family->found(tid, &report, family->data);
}

// Examines the ids that were handed out between two scans, given by how long ago they were.
static void examine_between(TtChildTracker *family, guint older, guint newer) {
    GPid last = family->newest[(family->scans - newer) % HISTORY];
    for (GPid tid = family->newest[(family->scans - older) % HISTORY];
         tid != last && last < family->limit;) {
        tid = (tid + 1) % family->limit;
        examine(family, tid);
    }
}

void tt_child_tracker_scan(TtChildTracker *family, gboolean thorough) {
    GPid previous = family->newest[family->scans % HISTORY], newest = tt_task_newest();
    family->newest[++family->scans % HISTORY] = newest ? newest : previous;
    if (thorough)
        examine_between(family, HISTORY - 1, 0);
    for (gsize i = 0; i < G_N_ELEMENTS(delays) && !thorough; i++)
        examine_between(family, delays[i] + 1, delays[i]);
}
