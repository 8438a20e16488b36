// Reads and writes profiles, through one table of formats.
#pragma once

#include "data/formats/io/format.h"

// Every format, in the order to offer them. The first is "ticktree", the session itself.
const TtFormat *tt_formats_list(gsize *count);

// The format that is written under `name`, or NULL with an error that lists them all.
const TtFormat *tt_formats_find_writer(const char *name, GError **error);

// A translated sentence on why `session` cannot be written in `format`; NULL if it can.
const char *tt_format_obstacle(const TtFormat *format, const TtSession *session);

// The format of the profile in a regular file, by its start; NULL if that is not clearly a profile.
const TtFormat *tt_formats_identify(const char *path);

// Recognises the format by content. `path` may be "-", and `options` may be NULL.
TtSession *tt_formats_read(const char *path, const TtReadOptions *options, GError **error);

// Replaces `path` atomically, or writes to standard output for "-". `options` may be NULL. A
// symbolic link is followed, and a device or a pipe is written in place.
gboolean tt_formats_write(const TtSession *session, const char *format, const char *path,
                          const TtWriteOptions *options, GError **error);

// Whether tt_formats_write() could create or replace `path` now. It changes nothing.
gboolean tt_formats_check_output(const char *path, GError **error);
