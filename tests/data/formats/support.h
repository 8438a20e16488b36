// What the tests of formats share: random sessions, and files in a scratch folder.
#pragma once

#include "data/formats/formats.h"

// A path in a folder that lasts as long as the running test.
char *scratch_path(const char *name);

// Every table and field is filled, with names that no format may trip over. Figures are consistent.
TtSession *random_session(guint32 seed);

void assert_same_session(const TtSession *a, const TtSession *b);

GBytes *write_bytes(const TtSession *session, const char *format);
TtSession *read_bytes(gconstpointer bytes, gsize size, GError **error);
TtSession *write_then_read(const TtSession *session, const char *format);
