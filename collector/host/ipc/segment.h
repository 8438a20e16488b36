// The host's side of the shared memory: making it, and reading it without trusting it.
#pragma once

#include "collector/host/clocks.h"
#include "collector/host/options.h"
#include "collector/protocol/layout.h"

// The program may write to the segment between a check and a use, and a compiler may read a plain
// value twice. So whatever is checked is first fetched with this, or with tt_segment_fetch().
#define TT_FETCH(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

// All but `header` is the host's own copy, which the program cannot overwrite.
typedef struct {
    TtHeader *header;
    gsize size;
    int id;
    guint32 first_block_chunk, first_chunk, chunk_count, max_paths;
    const TtClock *clock;
    TtClockKind kind;
    double frequency;
    guint64 epoch_ticks, scale;
    gboolean time_every_call, has_filters;
    guint32 epoch; // Counts resets.
    gint64 began;  // The last reset, or 0.
} TtSegment;

// A System V segment that only `user` can open, and that vanishes with its last user.
void *tt_shared_new(gsize size, uid_t user, int *id, GError **error);

gboolean tt_segment_init(TtSegment *segment, const TtRecordOptions *options, const TtClock *clock,
                         uid_t user, GError **error);
void tt_segment_clear(TtSegment *segment);

// Whether the header still says what the host put there for good.
gboolean tt_segment_is_intact(const TtSegment *segment);

// For a recording that no runtime has joined yet.
void tt_segment_time_every_call(TtSegment *segment);

// Makes the runtimes forget their durations, and notes the time.
void tt_segment_reset(TtSegment *segment);

// Time since the recording began, in the layout's units.
gint64 tt_segment_now(const TtSegment *segment);

// And since the last reset, in nanoseconds.
static inline gint64 tt_segment_elapsed(const TtSegment *segment) {
    return (tt_segment_now(segment) - segment->began) / TT_TIME_PER_NS;
}

// As tt_segment_now() for a recent time from g_get_monotonic_time().
gint64 tt_segment_time_at(const TtSegment *segment, gint64 monotonic);

gboolean tt_segment_was_paused(const TtSegment *segment, gint64 time);

// The nanoseconds of so many ticks of the clock.
static inline double tt_segment_ns(const TtSegment *segment, double ticks) {
    return ticks * (double)segment->scale / (1ULL << (64 - TT_SCALE_WHOLE_BITS)) / TT_TIME_PER_NS;
}

// How many processes other than the host have it mapped.
guint tt_segment_users(const TtSegment *segment);

// The record of `size` bytes at `address` in a process that mapped the segment at `base`. NULL
// unless it is aligned and lies wholly within the chunks.
void *tt_segment_at(const TtSegment *segment, guint64 base, const void *address, gsize size);

// A slot in a block of counters, likewise.
guint64 *tt_segment_slot_at(const TtSegment *segment, guint64 base, const void *block,
                            guint32 slot);

// Arcs and threads need more alignment than other records.
void *tt_segment_lines_at(const TtSegment *segment, guint64 base, const void *address, gsize size);

// Copies the record that tt_segment_at() finds. FALSE if there is none.
gboolean tt_segment_fetch(const TtSegment *segment, guint64 base, const void *address, void *to,
                          gsize size);

// The context that an idle thread's state stands for, at the process's own address, or NULL.
const TtContext *tt_segment_context_of(const TtSegment *segment, guint64 base, guintptr state);

// Makes the chunks of an ended image available again.
void tt_segment_release(TtSegment *segment, guint32 serial);

// How many pages of slots all threads together can have.
static inline guint tt_segment_most_pages(const TtSegment *segment) {
    return (segment->first_chunk - segment->first_block_chunk) *
           (TT_CHUNK_SIZE / sizeof(TtPageSlot) / TT_PAGE_SLOTS);
}
