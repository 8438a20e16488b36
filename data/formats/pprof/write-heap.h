// Writes a session's allocations as a pprof heap profile, which opens at the session's event.
#pragma once

#include "data/formats/io/format.h"

gboolean tt_pprof_write_heap(const TtSession *session, FILE *out, const TtWriteOptions *options,
                             GError **error);
