// What the host knows of one program image: a process, from its fork or exec to its end.
#pragma once

#include "collector/protocol/layout.h"

#include <glib.h>

// How long the host saw a thread in one state. Addresses are the image's own.
typedef struct {
    guint64 owner;
    guint64 context; // 0 for inside a hook.
    gint64 time;
    guint32 hits;
} TtStateSample;

// A record's counters at the last reset.
typedef struct {
    gint64 values[4];
} TtBaseline;

// The last that /proc told of a thread, in nanoseconds.
typedef struct {
    gint64 user, system, running;
    char name[16];
} TtThreadUsage;

typedef struct {
    guint32 serial;
    GPid parent_pid;
    GPid pid; // -1 if it is unknown, from another pid namespace.
    char *command;
    guint64 base;        // Where it mapped the segment.
    const void *process; // Its TtSharedProcess, at its own address.
    gint64 ended;        // When the host saw it end, or 0. Atomic.
    guint64 pause;       // The header's, until it was seen to end.
    gboolean pause_is_final;
    gboolean damaged; // Some of its records made no sense.

    GMutex lock;           // Guards `samples`, which the ticker adds to.
    GHashTable *samples;   // A set of TtStateSample.
    GHashTable *baselines; // TtBaseline by the record's address in the image.
    GHashTable *usage;     // TtThreadUsage by thread id.
} TtImage;

TtImage *tt_image_new(void);
TtImage *tt_image_ref(TtImage *image);
void tt_image_unref(TtImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtImage, tt_image_unref)

void tt_image_add_sample(TtImage *image, guint64 owner, guint64 context, gint64 time);

// A copy of all TtStateSample so far; `forget` also starts afresh.
GArray *tt_image_copy_samples(TtImage *image, gboolean forget);

// Reads the name and CPU times of a running thread into `usage`.
void tt_image_read_usage(TtImage *image, GPid tid);
