// Shows a download's progress on standard error, and lets Ctrl+C skip it.
#pragma once

#include "data/symbols/debuginfod.h"

// Ctrl+C cancels the downloads until this is freed, and does not end the command. NULL if no server
// is set.
TtDownload *tt_download_new(void);
void tt_download_free(TtDownload *download);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtDownload, tt_download_free)
