// The table of tracks: graphs of one figure over time, which the strip draws above the threads.
#pragma once

#include "data/model/session.h"

// A figure that holds from `time` until the next level's.
typedef struct {
    gint64 time;
    double value;
} TtLevel;

typedef struct {
    const char *label;  // Translate it with _().
    gboolean is_detail; // It is shown only with all the calls.
    // On a worker. Appends TtLevel in order of time, or none if the session lacks the figure.
    void (*read)(const TtSession *session, GArray *levels);
    char *(*describe)(double value);
    // May be NULL. The exact highest point, which can fall between two levels; or a value of 0.
    TtLevel (*find_peak)(const TtSession *session);
} TtTrack;

const TtTrack *tt_tracks_list(guint *count);
