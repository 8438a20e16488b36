// The menu that filters a session, and the bar that shows and lifts the rules in force.
#pragma once

#include "ui/widgets/view.h"

// The button must be inside a TtView.
void tt_filter_menu_attach(GtkMenuButton *button);

#define TT_TYPE_RULE_BAR (tt_rule_bar_get_type())
G_DECLARE_FINAL_TYPE(TtRuleBar, tt_rule_bar, TT, RULE_BAR, TtView)
