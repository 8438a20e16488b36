// Gathers samples over time in bounded memory.
//
// At first each keeps its own moment, and only neighbours that are alike are joined. When there are
// too many, time is cut into steps, and a thread's samples within one step are summed by call path.
// If that leaves many paths, the heavy ones stay as they are, and a few of the light ones, drawn by
// weight, stand for the rest. So each thread's running and waiting in each step stay exact, and
// each path's time is right on average. The step doubles as often as is needed.
#pragma once

#include "data/model/session.h"

enum { TT_SAMPLE_LOG_ROWS = 250000 };

typedef struct TtSampleLog TtSampleLog;

TtSampleLog *tt_sample_log_new(guint most_rows);
void tt_sample_log_free(TtSampleLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtSampleLog, tt_sample_log_free)

// Its ids are the caller's own. Those of threads should be small, and never TT_NO_ID. A sample that
// begins before 0 is moved to there.
void tt_sample_log_add(TtSampleLog *log, const TtSample *sample);

// Changes a sample's ids from the log's to new ones. Returns FALSE to leave it out.
typedef gboolean (*TtSampleMap)(TtSample *sample, gconstpointer data);

void tt_sample_log_renumber(TtSampleLog *log, TtSampleMap map, gconstpointer data);

// Appends the samples to the draft, and sets the step and the period of its timeline. `map` may be
// NULL.
void tt_sample_log_write(const TtSampleLog *log, TtSession *draft, TtSampleMap map,
                         gconstpointer data);
