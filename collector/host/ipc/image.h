// What the host knows of one program image: a process, from its fork or exec to its end.
#pragma once

#include "collector/host/ipc/segment.h"

// A record's counters at the last reset.
typedef struct {
    gint64 values[4];
} TtBaseline;

// The last that /proc told of a thread, in nanoseconds.
typedef struct {
    gint64 user, system, running;
    gint64 read; // When, in the layout's units.
    gboolean was_running;
    char name[16];
} TtThreadUsage;

typedef struct {
    guint32 serial;
    GPid parent_pid;
    GPid pid; // -1 if it is unknown, from another pid namespace.
    char *command;
    guint64 base;        // Where it mapped the segment.
    const void *process; // Its TtSharedProcess, at its own address.
    gint64 began;        // When it introduced itself.
    gint64 ended;        // When the host saw it end, or 0. Atomic.
    guint64 pause;       // The header's, until it was seen to end.
    gboolean pause_is_final;
    gboolean is_repeat; // See repeats.h.
    gboolean damaged;   // Some of its records made no sense.

    GHashTable *baselines; // TtBaseline by the record's address in the image.
    GHashTable *usage;     // TtThreadUsage by thread id.
} TtImage;

TtImage *tt_image_new(void);
TtImage *tt_image_ref(TtImage *image);
void tt_image_unref(TtImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtImage, tt_image_unref)

// Reads the name and CPU times of a running thread into `usage`.
void tt_image_read_usage(const TtSegment *segment, TtImage *image, GPid tid);

// NULL if the image's address for it makes no sense.
TtSharedProcess *tt_image_process(const TtSegment *segment, const TtImage *image);

// Steps through the image's threads, newest first; start with `seen` at 0 and `thread` NULL.
TtSharedThread *tt_image_next_thread(const TtSegment *segment, const TtImage *image,
                                     const TtSharedThread *thread, guint *seen);

// The calls of one of a thread's counters, those in pauses included.
gint64 tt_image_counter_calls(const TtSegment *segment, const TtImage *image,
                              const TtSharedThread *thread, const TtCallCounter *counter);

// Has the image's counters leave out the calls from now on, or take them in again.
void tt_image_pause_counters(const TtSegment *segment, const TtImage *image, gboolean paused);
