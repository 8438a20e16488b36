// What the host knows of one program image: a process, from its fork or exec to its end.
#pragma once

#include "collector/host/ipc/module-registry.h"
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

    GHashTable *baselines;      // TtBaseline by the record's address in the image.
    GHashTable *page_baselines; // Likewise a TtPageCopy.
    GHashTable *usage;          // TtThreadUsage by thread id.
    TtLoadedModules loaded;
} TtImage;

// The calls in a TtSlotPage since the last reset, without those in pauses.
typedef struct {
    gint64 plan;
    guint32 first;
    guint32 calls[TT_PAGE_SLOTS];
} TtPageCopy;

// Steps through a list of an image's records, newest first.
typedef struct {
    const TtSegment *segment;
    const TtImage *image;
    const void *next; // At the image's addresses, like the other pointers.
    gsize size, alignment, link;
    const void *end; // A record before which to stop, or NULL.
    const void *address, *mark;
    guint steps;
    gboolean is_broken; // It ended in a pointer that makes no sense, or in a loop.
} TtListWalk;

#define TT_LIST_WALK(segment, image, head)                                                         \
    ((TtListWalk){segment, image, __atomic_load_n(&(head), __ATOMIC_ACQUIRE), sizeof *(head),      \
                  __alignof__(*(head)), offsetof(__typeof__(*(head)), older), .steps = 0})

// Returns the record at the host's address, and sets `address`; NULL at the end.
void *tt_list_walk_next(TtListWalk *walk);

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

// False if the page at that address of the image's makes no sense.
gboolean tt_image_read_page(const TtSegment *segment, const TtImage *image, const void *address,
                            TtPageCopy *copy);

// Has later copies of a page count from this one.
void tt_image_reset_page(TtImage *image, const void *address, const TtPageCopy *copy);

// Has the image's counters leave out the calls from now on, or take them in again.
void tt_image_pause_counters(const TtSegment *segment, const TtImage *image, gboolean paused);
