// Words and an icon for how a run stands.
#pragma once

#include "ui/recording/run.h"

typedef struct {
    const char *name, *style; // Of an icon, and of a CSS class.
} TtRunIcon;

char *tt_run_status_text(const TtRunInfo *info);
TtRunIcon tt_run_status_icon(const TtRunInfo *info);
