// Decides when a live view is updated: twice a second while the program works, and seldom while it
// idles.
//
// An update costs a snapshot and a frame, which can take 100 ms without a graphics card, and the
// window competes with what it measures.
#pragma once

#include "data/model/session.h"

// Times are in microseconds. Moments are on the monotonic clock.
typedef struct {
    GPid pid;
    gint64 updated, looked; // When the view was last updated, and the program last looked at.
    gint64 next_look, lively_until;
    gint64 program_cpu;   // At the last look.
    gint64 window_cpu;    // At the last update.
    gint64 snapshot_cost; // Of the last update.
    gint64 drawing_cost;  // The window's processor time from then until the next look.
    gboolean stirred;     // The program has run since the last update.
    gboolean still;       // It did not run at all between the last two.
    gboolean idle;        // It hardly ran before the last look.
} TtRefreshRate;

void tt_refresh_rate_init(TtRefreshRate *pace, GPid pid);

// The user has given the program something to do, and expects to see it.
void tt_refresh_rate_wake(TtRefreshRate *pace);

// `shown` is the last update's session; NULL before the first.
gboolean tt_refresh_rate_is_due(TtRefreshRate *pace, const TtSession *shown);

// `cost` is how long the snapshot took.
void tt_refresh_rate_note_update(TtRefreshRate *pace, const TtSession *session, gint64 cost);
