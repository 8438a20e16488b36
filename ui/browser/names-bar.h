// Seeks names for the stripped code of a finished profile. It is a bar while it downloads, and
// while a hot module has no names.
#pragma once

#include "ui/widgets/view.h"

#define TT_TYPE_NAMES_BAR (tt_names_bar_get_type())
G_DECLARE_FINAL_TYPE(TtNamesBar, tt_names_bar, TT, NAMES_BAR, TtView)
