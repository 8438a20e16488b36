// Sorts functions by whose code they are, for the colours of a flame graph and its legend.
//
// A group is a module, or in a profile without modules an outermost namespace, such as D's "std".
#pragma once

#include "data/model/session.h"

// The largest groups come before these two.
enum { TT_GROUP_KERNEL = 5, TT_GROUP_OTHER, TT_GROUP_COUNT };

typedef struct {
    char *names[TT_GROUP_COUNT]; // Valid UTF-8; NULL for a group without time.
    guint8 *of;                  // By function.
} TtCodeGroups;

TtCodeGroups *tt_code_groups_new(const TtSession *session);
void tt_code_groups_free(TtCodeGroups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtCodeGroups, tt_code_groups_free)

// 0xRRGGBB, behind black text or in the dark behind white. None is of the heat scale's tones.
guint32 tt_code_group_colour(guint group, gboolean dark);
