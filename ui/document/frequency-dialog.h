// Asks how many ticks make a second, and reads the tab's files again with that.
#pragma once

#include "ui/document/page.h"

void tt_frequency_dialog_present(TtPage *page);
