// One line that gives up the middle parts of a qualified name when it runs out of room.
#pragma once

#include "data/model/session.h"

#include <gtk/gtk.h>

#define TT_TYPE_NAME_LABEL (tt_name_label_get_type())
G_DECLARE_FINAL_TYPE(TtNameLabel, tt_name_label, TT, NAME_LABEL, GtkWidget)

void tt_name_label_set_text(TtNameLabel *self, const char *text);
void tt_name_label_set_function(TtNameLabel *self, const TtSession *session, TtId function);
