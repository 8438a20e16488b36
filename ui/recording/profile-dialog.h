// Asks which program to profile and how, and says beforehand what it will get.
//
// It emits "launch" (a GVariant as in ui/recording/launch.h) and closes.
#pragma once

#include <adwaita.h>

#define TT_TYPE_PROFILE_DIALOG (tt_profile_dialog_get_type())
G_DECLARE_FINAL_TYPE(TtProfileDialog, tt_profile_dialog, TT, PROFILE_DIALOG, AdwWindow)

// It opens with the fields of `launch`, or for NULL with those of the latest.
TtProfileDialog *tt_profile_dialog_present(GtkWindow *parent, GVariant *launch);
