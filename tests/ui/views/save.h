// The end of each program that makes a profile from call paths.
#pragma once

#include "data/formats/formats.h"
#include "data/model/builder.h"

static inline void save(TtBuilder *builder, const char *path) {
    tt_builder_derive_from_nodes(builder);
    g_autoptr(TtSession) session = tt_builder_finish(builder);
    g_autoptr(GError) error = NULL;
    tt_formats_write(session, "ticktree", path, NULL, &error);
    g_assert_no_error(error);
}
