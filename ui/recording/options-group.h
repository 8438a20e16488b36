// The rows that say how to measure, for launching and attaching alike. It emits "changed".
#pragma once

#include <adwaita.h>

#define TT_TYPE_OPTIONS_GROUP (tt_options_group_get_type())
G_DECLARE_FINAL_TYPE(TtOptionsGroup, tt_options_group, TT, OPTIONS_GROUP, AdwPreferencesGroup)

// The fields are those of ui/recording/launch.h.
void tt_options_group_load(TtOptionsGroup *self, GVariant *launch);
void tt_options_group_store(TtOptionsGroup *self, GVariantDict *launch);
