// What the kernel tells of one thread or process.
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct {
    char name[64];
    char state; // 'R' while it runs or waits for a processor; 'Z' or 'X' once it has ended.
    GPid pid, parent;
    GPid inner_id;        // The thread's id in its own pid namespace.
    GPid tracer;          // 0 if it has none.
    guint filters;        // How many seccomp filters it has.
    uid_t user;           // The effective one.
    gboolean has_signals; // Some are pending and not blocked.
    guint64 blocked;      // Signal n is bit n - 1.
    guint64 code_size;    // Of all its executable mappings, in KiB.
    guint64 preemptions;
} TtTaskReport;

typedef struct {
    guint64 cpu_time; // Nanoseconds; up to a scheduler tick behind while it runs.
    guint64 delay;    // Nanoseconds ready to run, apart from a wait that is under way.
    guint64 turns;    // How often it has been given a processor.
} TtTaskUsage;

typedef struct {
    char name[64];
    char state;
    GPid parent;
    double user, system; // Seconds.
    guint64 started;     // In the kernel's ticks since boot.
    int exit_signal; // What its parent gets when it ends; SIGCHLD unless clone() said otherwise.
} TtTaskStatus;

// These two are cheap enough to ask for every sample.
gboolean tt_task_report(GPid tid, TtTaskReport *report);

// Reads the status of thread `tid`, or of the whole process if that is 0.
gboolean tt_task_status(GPid pid, GPid tid, TtTaskStatus *status);

// Whether the thread is gone, or only waits to be reaped.
gboolean tt_task_has_ended(GPid tid);

// The same for all threads of a process.
gboolean tt_process_has_ended(GPid pid);

// Whether the kernel keeps this user from looking into it: it is another user's, has privileges,
// runs a file that cannot be read, or has asked not to be traced.
gboolean tt_task_is_private(GPid tid);

// Whether it is in the same namespace of that kind, such as "pid", as the calling thread.
gboolean tt_task_shares_namespace(GPid tid, const char *kind);

// The thread of a process that has that id in its own pid namespace, or 0.
GPid tt_task_find_thread(GPid pid, GPid inner_id);

// Whether one of Ticktree's own threads traces it.
gboolean tt_task_is_traced_here(GPid tid);

// A path for the file that a process knows by `path`, whatever its root and folder. Without a
// positive `pid` it is `path` itself.
char *tt_task_path(GPid pid, const char *path);

// The command line of a process as valid UTF-8, in the form of data/model/command-line.h. NULL if
// it has none or is gone.
char *tt_task_command(GPid pid);

// The threads of a process, as GPid.
GArray *tt_task_list_threads(GPid pid);

// Returns how many of the bytes could be read, or -1 with errno set.
gssize tt_task_read_memory(GPid tid, guint64 address, void *to, gsize size);

// Whether all of the bytes could be read.
gboolean tt_task_peek(GPid tid, guint64 address, void *to, gsize size);

// An entry of a 64-bit process's auxiliary vector, such as AT_EXECFN; 0 if there is none.
guint64 tt_task_auxiliary_value(GPid tid, guint64 type);

// A number that changes when the process executes a program; 0 if it cannot be read.
guint tt_task_image_hash(GPid tid);

// Ids are handed out in turn, and start over at this one.
GPid tt_task_id_limit(void);
