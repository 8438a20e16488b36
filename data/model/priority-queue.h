// Ids with weights, sorted or queued with the heaviest first.
#pragma once

#include "data/model/session.h"

typedef struct {
    double weight;
    TtId id;       // The lower one goes first among equal weights.
    guint32 extra; // The user's own.
} TtWeightedId;

static inline GArray *tt_priority_queue_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(TtWeightedId));
}

static inline TtWeightedId *tt_priority_queue_at(const GArray *ranking, guint index) {
    return &g_array_index(ranking, TtWeightedId, index);
}

static inline void tt_priority_queue_append(GArray *ranking, double weight, TtId id,
                                            guint32 extra) {
    g_array_append_vals(ranking, &(TtWeightedId){weight, id, extra}, 1);
}

void tt_priority_queue_sort(GArray *ranking);

// These keep the array a binary heap. Popping an empty one returns FALSE.
void tt_priority_queue_push(GArray *heap, double weight, TtId id, guint32 extra);
gboolean tt_priority_queue_pop(GArray *heap, TtWeightedId *heaviest);

// A figure as a weight: 0 if it is negative or unknown.
static inline double tt_weight(gint64 figure) {
    return figure > 0 ? (double)figure : 0;
}
