// What a sampler and the backend that runs it tell each other.
#pragma once

#include <glib.h>

// What code that Ticktree generated in the program stands for.
typedef enum {
    // The thread is as if it stood exactly at `address`, with its stack pointer `pushed` bytes
    // higher.
    TT_ORIGIN_TRAMPOLINE,
    // It is as if at the first instruction of the library function whose GOT slot is at `address`.
    TT_ORIGIN_LIBRARY_CALL,
    // As a return address it stands for the return address `address`.
    TT_ORIGIN_RETURN_STUB,
} TtCodeOriginKind;

typedef struct {
    TtCodeOriginKind kind;
    guint64 address; // In the process.
    guint pushed;
    gboolean is_overhead; // A thread that stands here has just run an instruction of Ticktree's.
    gboolean is_plt;      // Alone, it would be in the module's PLT, on its way to `address`.
} TtCodeOrigin;

// What the backend knows and the sampler cannot. Any function may be NULL. They are called on
// the sampler's own thread, with times as from g_get_monotonic_time(), and must not call it back.
typedef struct {
    gpointer data;
    // If given, this alone decides what is measured, and tt_sampler_set_paused() has no effect.
    gboolean (*is_paused_at)(gpointer data, gint64 time);
    // Asked about a pc or a return address that is in no file's code, or in that of the runtime.
    gboolean (*find_origin)(gpointer data, GPid pid, gint64 time, guint64 address,
                            TtCodeOrigin *origin);
    // The nanoseconds since the recording began or was reset, so that all its moments count from
    // the same one. It is asked by the thread that makes or resets the sampler.
    gint64 (*elapsed)(gpointer data);
    // Whether the process shares one row with others of that command.
    gboolean (*is_repeat)(gpointer data, GPid pid, const char *command);
} TtSamplerHost;

// How much was measured since the last reset. Times are in nanoseconds.
typedef struct {
    gint64 running_samples, waiting_samples;
    gint64 running, waiting;
    gint64 thinly_sampled; // Of `running`: what drew no sample, and all of a short-lived thread.
    gint64 overhead;       // In Ticktree's runtime; it is part of neither of the two above.
    double running_squares, waiting_squares; // The sums of the samples' squared weights.
} TtSampleExtent;
