// Saves a profile for a command: replacing a file or adding to it, and rescuing it on a failure.
#pragma once

#include "data/formats/formats.h"

// Writes `format`, and says on standard error what it cannot hold. `order` may be NULL.
gboolean tt_save_as(const TtSession *session, const char *format, const char *order,
                    const char *path, GError **error);

// Writes a trace.log if the name ends in ".log", and a session otherwise. With `append`, adds to
// the profile that is there, in its own format, while it holds a lock against others who do so.
gboolean tt_save(const TtSession *session, const char *path, gboolean append, GError **error);

// Adds to a trace.log of any name, as tt_save() would, with no word on what that format leaves out.
gboolean tt_save_log(const TtSession *session, const char *path, GError **error);

// Whether tt_save() could succeed now for a recording. It changes nothing.
gboolean tt_save_check(const char *path, gboolean append, GError **error);

// Saves a session that tt_save() could not in some other place, and tells the user where.
void tt_save_rescue(const TtSession *session);
