// Arranges a timeline's threads in lanes, and measures their running and waiting column by column.
#pragma once

#include "data/model/timeline.h"

typedef enum {
    TT_LANE_THREAD,
    TT_LANE_PROCESS, // Stands for all threads of a process, whose lanes follow.
    TT_LANE_IDLE,    // Stands for those that hardly ran, whose lanes follow.
} TtLaneKind;

typedef struct {
    TtLaneKind kind;
    guint depth;        // How many lanes stand for it too.
    guint first, count; // A run of `threads`.
    TtId process;
    char *label; // Valid UTF-8, such as "worker · parse_files".
} TtLane;

typedef struct {
    TtSession *session;
    GArray *lanes;   // TtLane: processes in the order in which they began, and so their threads.
    GArray *threads; // TtId. It may hold TT_NO_ID, for the samples of no thread.
} TtLanes;

// A thread has a lane if it has samples; or slow calls, where the session has no samples.
TtLanes *tt_lanes_new(const TtSession *session);
void tt_lanes_free(TtLanes *lanes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtLanes, tt_lanes_free)

static inline const TtLane *tt_lanes_at(const TtLanes *lanes, guint index) {
    return &g_array_index(lanes->lanes, TtLane, index);
}

static inline TtIds tt_lanes_threads(const TtLanes *lanes, const TtLane *lane) {
    return (TtIds){&g_array_index(lanes->threads, TtId, lane->first), lane->count};
}

// How many threads were running, and how many waiting, on average.
typedef struct {
    double running, waiting;
} TtActivity;

// Fills `count` equal columns of `view`. Unless `nodes` is NULL, only the paths set in it count.
void tt_lanes_measure(const TtLanes *lanes, const TtLane *lane, TtInterval view,
                      const guint8 *nodes, TtActivity *columns, guint count);

// By node, whether the function is on its path.
guint8 *tt_lanes_mark_function(const TtSession *session, TtId function);

// A sample of the path with the most time within `around`, and that path's share; or NULL.
const TtSample *tt_lanes_find_sample(const TtLanes *lanes, const TtLane *lane, TtInterval around,
                                     double *share);
