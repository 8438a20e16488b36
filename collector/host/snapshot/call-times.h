// Gathers the durations of single calls, over all threads, in bounded memory.
#pragma once

#include "data/model/builder.h"

typedef struct TtCallTimes TtCallTimes;

TtCallTimes *tt_call_times_new(void);
TtCallTimes *tt_call_times_copy(const TtCallTimes *times);
void tt_call_times_free(TtCallTimes *times);

// Adds a histogram whose buckets are the runtime's.
void tt_call_times_add_histogram(TtCallTimes *times, TtId function, gint64 timed, double min,
                                 double max, const TtBucket *buckets, guint count);

// `is_longest` says that no call of its function took longer in its thread.
void tt_call_times_add_call(TtCallTimes *times, const TtSlowCall *call, gboolean is_longest);

void tt_call_times_add_region(TtCallTimes *times, const TtSlowCall *region);

void tt_call_times_write(TtCallTimes *times, TtBuilder *builder);
