// What the rules of a filter pick out in one session.
#pragma once

#include "data/analysis/filter/filter.h"

#include <gio/gio.h>

// Each mask has a byte for each row, and is NULL if no rule makes it.
typedef struct {
    guint8 *threads;    // Those to keep.
    GPtrArray *focuses; // Masks of functions, the outermost focus first.
    guint8 *folded;     // Functions.
    guint8 *visible;    // The functions of the modules to keep.

    const char **groups; // By function: its group's name. Equal names are one pointer.
    GStringChunk *names;
} TtSelection;

TtSelection *tt_selection_new(const TtSession *session, const TtFilter *filter,
                              GCancellable *cancellable, GError **error);
void tt_selection_free(TtSelection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtSelection, tt_selection_free)

// The ids (TtId) of the functions that a rule with this pattern would match; none for NULL.
GArray *tt_selection_find_functions(const TtSession *session, const char *pattern, GError **error);
