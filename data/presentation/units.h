// Figures as people read them, in the user's language. Each result is a new string.
//
// A figure is a double here, with NAN for unknown, so that means and quotients need no twins.
#pragma once

#include "data/model/session.h"

#include <math.h>

static inline double tt_figure_value(gint64 figure) {
    return figure == TT_UNKNOWN ? NAN : (double)figure;
}

// How many of the session's units make a second; 0 if they are not times of a known length.
// Samples are counts, whatever their rate.
double tt_units_per_second(const TtInfo *info);

// A figure in the session's unit: "1.23 ms", "4.50 M ticks", "120 samples" or "unknown".
char *tt_units_time(const TtInfo *info, double value);

// A tree or func time, or one of an edge or a site, divided by `parts` such as calls or runs. One
// that no sample hit is below a bound, as in "<3 ms".
char *tt_units_spent(const TtSession *session, double time, double parts);

// Its share of the total: "12.3%", or "<0.3%" if no sample hit it.
char *tt_units_spent_share(const TtSession *session, gint64 time);

// The waiting that is shown beside such a time.
char *tt_units_waiting(const TtSession *session, gint64 waiting);

// The session's total: "1.20 s", or "1.20 s running and 9.00 s waiting" where it tells them apart.
char *tt_units_total(const TtSession *session);

// As tt_units_time() for a figure that is in nanoseconds in every session, such as the elapsed
// time.
char *tt_units_nanoseconds(double value);

// "12 B" or "8.19 MB".
char *tt_units_bytes(double value);

// Every digit, grouped as the locale asks or else as in "1,234,567"; one decimal for a mean that is
// not whole.
char *tt_units_count(double value);

// The calls of a function or a path. One that has none was entered before the profile begins, as
// at an attach, and reads "ongoing".
char *tt_units_calls(gint64 calls);

// Takes the grouping out of a figure's text again, unless it is the locale's.
void tt_units_ungroup(char *text);

// "12.3%" for 0.123. A share that would round to nothing is "<0.1%".
char *tt_units_percent(double fraction);

// "12%", for a sentence.
char *tt_units_round_percent(double fraction);

// "2.45 GHz".
char *tt_units_frequency(double hertz);

// `part` as a fraction of the session's total, or of the reference of a relative session; NAN if it
// is unknown or there is no total.
double tt_units_share(const TtSession *session, gint64 part);
