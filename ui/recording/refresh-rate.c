#include "ui/recording/refresh-rate.h"

#include "ui/recording/cpu-time.h"

#include <unistd.h>

// In microseconds.
enum { FIRST = 150000, INTERVAL = 500000, LIVELY = 1500000 };

// The pause after an update is at least this many times what it cost: while the program works,
// while it only stirs now and then, and while it does not run at all.
enum { REST_FACTOR = 4, STIRRING_REST_FACTOR = 75, STILL_REST_FACTOR = 150 };

// What the user does after an update counts as drawing, so that cost has an upper bound.
enum { LEAST_DRAWING = 20000, MOST_DRAWING = 200000 };

// A program idles while it uses less than one part in so many of a core.
enum { IDLE_PART = 20 };

static gint64 idle_interval(const TtRefreshRate *pace) {
    gint64 cost = pace->snapshot_cost + CLAMP(pace->drawing_cost, LEAST_DRAWING, MOST_DRAWING);
    return cost * (pace->stirred ? STIRRING_REST_FACTOR : STILL_REST_FACTOR);
}

static void look(TtRefreshRate *pace, const TtSession *shown, gint64 now) {
    if (pace->looked == pace->updated)
        pace->drawing_cost = tt_cpu_time_of_process(getpid()) - pace->window_cpu;
    gint64 cpu = tt_cpu_time_of_program(pace->pid, shown);
    // The sum falls when a child ends, which is a sign of work too.
    gint64 used = ABS(cpu - pace->program_cpu);
    pace->idle = now >= pace->lively_until && used * IDLE_PART <= now - pace->looked;
    pace->stirred |= used > 0;
    pace->program_cpu = cpu;
    pace->looked = now;
    pace->next_look = now + INTERVAL;
}

void tt_refresh_rate_init(TtRefreshRate *pace, GPid pid) {
    *pace = (TtRefreshRate){.pid = pid, .next_look = g_get_monotonic_time() + FIRST};
    tt_refresh_rate_wake(pace);
}

void tt_refresh_rate_wake(TtRefreshRate *pace) {
    pace->lively_until = g_get_monotonic_time() + LIVELY;
}

gboolean tt_refresh_rate_is_due(TtRefreshRate *pace, const TtSession *shown) {
    gint64 now = g_get_monotonic_time();
    if (now < pace->next_look)
        return FALSE;
    if (!shown)
        return TRUE;
    gboolean was_idle = pace->idle;
    look(pace, shown, now);
    // What it did last is shown as it comes to rest, and so is its first stir after a long rest,
    // however small: a server's one request, say.
    return !pace->idle || !was_idle || (pace->still && pace->stirred) ||
           now - pace->updated >= idle_interval(pace);
}

void tt_refresh_rate_note_update(TtRefreshRate *pace, const TtSession *session, gint64 cost) {
    gint64 now = g_get_monotonic_time(), cpu = tt_cpu_time_of_program(pace->pid, session);
    pace->next_look = now + MAX(pace->updated ? INTERVAL : FIRST, REST_FACTOR * cost);
    pace->updated = pace->looked = now;
    pace->program_cpu = cpu;
    pace->window_cpu = tt_cpu_time_of_process(getpid());
    pace->snapshot_cost = cost;
    pace->still = !pace->stirred;
    pace->stirred = FALSE;
}
