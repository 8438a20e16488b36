// Shortens the names of functions to the room there is, so that different ones never look the same.
//
// A label always has the function's own name and the words in which it differs from the others of
// its set: "tax<float>" beside "tax<double>", "…Map::find" beside "…Set::find", "init (a.c)" beside
// "init (b.c)". As room allows it gains its scopes from the inside out, its template arguments, its
// parameters and its return type. Where even the least is too wide, long words are cut, and a
// number stands in for what no longer shows: "enforceJson #3".
#pragma once

#include "data/model/session.h"

// The width of valid UTF-8, in the unit of `room`: pixels, or cells of a terminal.
typedef double (*TtMeasure)(const char *text, gpointer data);

typedef enum {
    TT_LABEL_BRIEF, // At most the qualified name and what tells it apart, as for a box or a phrase.
    TT_LABEL_FULL,  // As much of the name as fits, as for a column.
} TtLabelStyle;

typedef struct {
    TtLabelStyle style;
    double room;
    TtMeasure measure; // NULL counts characters.
    gpointer data;
} TtLabelSpace;

// The functions that are seen together. Any thread may ask it for labels.
typedef struct TtLabels TtLabels;

// The ids may repeat, in any order. The fewer they are, the shorter their labels can be.
TtLabels *tt_labels_new(const TtSession *session, TtIds functions);
TtLabels *tt_labels_new_for_all(const TtSession *session);

// Those of all the session's functions, which last as long as it does. The first call makes them,
// in time proportional to the session.
TtLabels *tt_labels_of(const TtSession *session);

// For names of several sessions, or of none. Their ids are their indexes; the strings are borrowed.
TtLabels *tt_labels_new_for_names(const char *const *names, guint count);

void tt_labels_free(TtLabels *labels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtLabels, tt_labels_free)

// A new string of valid UTF-8, not markup, that is no wider than the room. NULL if nothing legible
// is. The function must be one of the set.
char *tt_labels_fit(TtLabels *labels, TtId function, const TtLabelSpace *space);

// The brief label where room does not matter; never NULL.
char *tt_labels_brief(TtLabels *labels, TtId function);

// As tt_labels_fit() for a name that stands alone.
char *tt_label_fit_name(const char *name, const TtLabelSpace *space);

// For a box, which can do without a label. It frees one that is only a few letters from both ends,
// as those tell a function from others but not which it is, and returns NULL in its place.
char *tt_label_unless_cryptic(char *label);
