// Tells the main thread how far a recording is with planning its large modules.
//
// Signals: "changed" when the text is different.
#pragma once

#include "collector/host/options.h"

#define TT_TYPE_PREPARATION (tt_preparation_get_type())
G_DECLARE_FINAL_TYPE(TtPreparation, tt_preparation, TT, PREPARATION, GObject)

// Has a recording with these options report to it. Any thread may call this.
void tt_preparation_follow(TtPreparation *self, TtRecordOptions *options);

// NULL while nothing is being planned.
const char *tt_preparation_get_text(TtPreparation *self);

// How far that is, from 0 to 1.
double tt_preparation_get_part(TtPreparation *self);
