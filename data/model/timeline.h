// Reads a session's figures over time: its samples, and the readings of its counters.
#pragma once

#include "data/model/session.h"

// Later moments are refused, so that sums of a few cannot overflow. It is over 30 years.
#define TT_TIMELINE_LIMIT ((gint64)1 << 60)

// A borrowed run of samples, in order of their starts.
typedef struct {
    const TtSample *rows;
    guint count;
} TtSamples;

static inline gboolean tt_timeline_exists(const TtSession *session) {
    return session->samples->len > 0;
}

// Whether it has one, and the session's event is among those that samples tell of.
static inline gboolean tt_timeline_shows_event(const TtSession *session) {
    return tt_timeline_exists(session) && session->info.event <= TT_EVENT_WAITING;
}

static inline double tt_timeline_unit(const TtSession *session) {
    return session->info.timeline.unit > 0 ? session->info.timeline.unit : 1;
}

static inline gint64 tt_interval_length(TtInterval interval) {
    return interval.to - interval.from;
}

static inline gboolean tt_interval_equal(TtInterval a, TtInterval b) {
    return a.from == b.from && a.to == b.to;
}

// What the two have in common. Its length is 0 or less if that is nothing.
static inline TtInterval tt_interval_overlap(TtInterval a, TtInterval b) {
    return (TtInterval){MAX(a.from, b.from), MIN(a.to, b.to)};
}

static inline TtInterval tt_sample_interval(const TtSample *sample) {
    return (TtInterval){sample->start, sample->start + sample->length};
}

// The part of a sample within `interval`, which it must overlap. The parts of one sample in
// adjacent intervals add up exactly.
TtSample tt_sample_clip(const TtSample *sample, TtInterval interval);

TtSamples tt_timeline_samples(const TtSession *session, TtId thread);

// A thread's slow calls and regions as TtSlowCall, each once, by start and the outer ones first.
GArray *tt_timeline_calls(const TtSession *session, TtId thread);

// The nearest interval for which both times and counts are known. It is never empty.
TtInterval tt_timeline_snap(const TtSession *session, TtInterval wanted);

// How far apart the moments are to which an interval snaps, typically; 0 if it does not.
gint64 tt_timeline_snap_step(const TtSession *session);

// Sorts a draft's samples, and widens `info.timeline.extent` to hold them and the readings.
void tt_timeline_complete(TtSession *draft);

// Whether the tables keep the promises of session.h, apart from their ids and their order.
gboolean tt_timeline_is_valid(const TtSession *session);
