// Asks where to write a tab's session, and writes it on a worker.
#pragma once

#include "data/formats/formats.h"
#include "ui/document/page.h"

// Saves the whole session. `then` may be NULL; it is told whether that was done.
void tt_saving_save(TtPage *page, void (*then)(TtPage *page, gboolean saved));

// Exports `session`, which may be the filtered one. The last two are as in TtWriteOptions.
void tt_saving_export(TtPage *page, const TtSession *session, const TtFormat *format,
                      const char *order, gboolean with_arguments);
