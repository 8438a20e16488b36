// Words and an icon for how a run stands.
#pragma once

#include "ui/recording/run.h"

typedef struct {
    const char *name, *style; // Of an icon, and of a CSS class.
} TtRunIcon;

char *tt_run_status_text(const TtRunInfo *info);
TtRunIcon tt_run_status_icon(const TtRunInfo *info);

// Whether the program has ended badly, and not because the user asked it to.
gboolean tt_run_status_is_failure(const TtRunInfo *info);
