// A boxed list of functions with bars, whose rows are reused so that updates keep the focus.
//
// Signal: "unfold" (guint), with the number that a folded row was given.
#pragma once

#include "ui/state/state.h"

#include <adwaita.h>

#define TT_TYPE_OVERVIEW_LIST (tt_overview_list_get_type())
G_DECLARE_FINAL_TYPE(TtOverviewList, tt_overview_list, TT, OVERVIEW_LIST, AdwBin)

typedef struct {
    TtId function;
    gint64 time;        // What the bar shows.
    const char *detail; // Dimmed, after the name.
    const char *file;   // Where activating the row leads; NULL for the function's definition.
    guint line;
    gboolean is_waiting; // `time` is the waiting beside the session's times.
} TtOverviewEntry;

// Rows are replaced between these two calls.
void tt_overview_list_begin(TtOverviewList *self, TtState *state, const TtSession *session);
void tt_overview_list_end(TtOverviewList *self);

void tt_overview_list_add(TtOverviewList *self, const TtOverviewEntry *entry);

// A row that stands for several. With `fold` as TT_NO_ID it is only a remark.
void tt_overview_list_add_fold(TtOverviewList *self, const char *title, const char *detail,
                               guint fold);

// Indents the row that was added last. One that `branches` begins a part of the row above it.
void tt_overview_list_indent(TtOverviewList *self, guint level, gboolean branches);
