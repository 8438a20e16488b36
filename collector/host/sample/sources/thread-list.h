// The threads that a source follows: keeps their clocks, and samples the blocked ones.
//
// A blocked thread is not woken. /proc tells where it entered the kernel, and its stack holds
// still. It then costs nothing more until it has run.
#pragma once

#include "collector/host/process/task-files.h"
#include "collector/host/sample/event-queue.h"
#include "collector/host/sample/sources/descriptors.h"
#include "collector/host/sample/sources/lock-watch.h"
#include "collector/host/sample/sources/schedule.h"

typedef enum { TT_THREAD_RUNNING, TT_THREAD_READY, TT_THREAD_BLOCKED } TtThreadActivity;

typedef enum {
    TT_TRACING_UNKNOWN,
    TT_TRACING_NONE,
    TT_TRACING_PARENT, // It may trace the process that made it.
    TT_TRACING_ANY,
} TtTracingHabit;

// A source's own struct for a process or a thread begins with one of these two.
typedef struct {
    GPid pid, parent;
    guint threads;
    gint64 cpu_time;        // Of its threads, as far as it has been reported.
    gboolean has_executed;  // A program, since it was forked.
    gboolean lacks_command; // It has executed a program whose arguments were not in place yet.
    TtTracingHabit habit;
    gboolean is_spared; // From stops, as of this generation of the list:
    guint spared_generation;
} TtFollowedProcess;

enum {
    TT_KNOWN_WAITS = 4,
    // Samples are weighed against the clocks over this time. It holds enough of them for chance to
    // even out, and is short beside a live view's refresh.
    TT_REPORT_NANOSECONDS = 50000000,
};

// Where a thread is, as the sampler asks it to stop; see preempter.h.
typedef enum {
    TT_PROBE_REMOTE, // Anywhere, which does no harm to one that is seldom in the kernel.
    TT_PROBE_LOCAL,  // On the sampler's own processor.
    TT_PROBE_BIASED, // On another, so that it is too likely to stop in a system call.
} TtProbeKind;

typedef struct {
    TtProbeKind kind; // Of the latest,
    guint ticks;      // which stands for so many at which the thread was runnable.
    guint skipped;    // Such ticks since.
    guint stops, score;
    gint64 preempted; // When it last had a local one.
    gboolean counts_preemptions;
    guint64 preemptions; // Of any kind, as last read.
} TtProbeHistory;

typedef struct {
    GPid tid;
    TtFollowedProcess *process;
    TtTaskFiles files;
    TtStackTop *stack_top;
    TtThreadActivity activity;
    TtThreadTimes times; // Those up to `accounted` that have not been reported.
    gint64 cpu_time;     // As far as it has been reported.
    gint64 accounted, reported;
    gint64 blocked_since;
    gboolean wait_is_sampled;
    TtWatchedLock *lock;                 // That it waits for, or NULL.
    guint64 wait_places[TT_KNOWN_WAITS]; // The pcs of its latest waits.
    gint64 interrupted;                  // When it was asked to stop, until it has; or 0.
    gboolean is_resuming;                // It is blocked only by a stop that is over.
    guint refusals;                      // Of stops, in a row.
    gboolean stops_slowly;               // It shared the sampler's processor, or had none.
    TtProbeHistory probe;
    gint64 unread_cpu_time; // Since the kernel's split of it was last read.
    double system_share;
    guint index, active_index; // The latter is G_MAXUINT for a thread that is not active.
} TtFollowedThread;

typedef struct TtThreadList TtThreadList;

struct TtThreadList {
    TtEventQueue *queue;
    GPtrArray *all;
    GPtrArray *active;     // Those that have run or begun to wait lately.
    GHashTable *processes; // By id.
    guint generation;      // Changes when a process begins, ends or executes a program.
    TtSamplingProgress progress;
    gint64 cpu_time;    // Of all threads, as far as it has been reported.
    gint64 tick;        // The time that is meant to pass between ticks just now.
    gint64 spacing;     // The time that has passed between them lately, on average.
    gint64 work;        // The CPU time that one has taken lately, on average,
    gint64 remote_work; // apart from that for remote probes, of which this tick has had so much.
    // Called before a blocked thread is sampled, or NULL.
    void (*before_wait)(TtThreadList *list, TtFollowedThread *thread, gint64 now);

    // Private.
    GHashTable *threads;
    gsize thread_size, process_size;
    GRand *random;
    // CPU time, which is halved at each review: all that was reported, and that of short lives.
    gint64 recent_cpu_time, short_lived_cpu_time;
    gint64 reviewed;
    TtDescriptors *descriptors;
    TtLockWatch *locks;
};

// `free_process` frees a source's own struct.
TtThreadList *tt_thread_list_new(TtEventQueue *queue, gsize thread_size, gsize process_size,
                                 GDestroyNotify free_process);

// Ends the threads that are left.
void tt_thread_list_free(TtThreadList *list, gint64 now);

// Each is NULL if there is none.
gpointer tt_thread_list_find(const TtThreadList *list, GPid tid);
gpointer tt_thread_list_find_process(const TtThreadList *list, GPid pid);

// Adds the thread of a TT_SOURCE_START, which must be new, and reports it.
gpointer tt_thread_list_add(TtThreadList *list, const TtSourceEvent *start,
                            TtThreadActivity activity);

// Reports the thread's last times, up to `accounted`, and frees it.
void tt_thread_list_end(TtThreadList *list, TtFollowedThread *thread);

// Reports an event of the thread, and takes what that points to. Its ids need not be set.
void tt_thread_list_submit(TtThreadList *list, const TtFollowedThread *thread, TtSourceEvent event);

// Reports that the thread's process has executed a program, and takes `name`.
void tt_thread_list_exec(TtThreadList *list, TtFollowedThread *thread, char *name);

// Reports the thread's name, as /proc has it.
void tt_thread_list_read_name(TtThreadList *list, TtFollowedThread *thread);

// Counts the time up to `time` as spent on the thread's activity.
void tt_followed_thread_advance(TtFollowedThread *thread, gint64 time);

// Counts `time` that it waited for the sampler's processor as a stop instead, and returns it. Less
// than 0 counts as 0.
gint64 tt_followed_thread_excuse(TtFollowedThread *thread, gint64 time);

// Whether one of its latest waits was at `pc`.
gboolean tt_followed_thread_waits_at(const TtFollowedThread *thread, guint64 pc);

// From `time` on. It ends the wait that a blocked thread is in, even if it is blocked again.
void tt_thread_list_set_activity(TtThreadList *list, TtFollowedThread *thread,
                                 TtThreadActivity activity, gint64 time);

// Samples the waits that have begun, and reports the clocks that are due.
void tt_thread_list_tick(TtThreadList *list, gint64 now);
