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

// Whether both name one file that exists.
gboolean tt_save_would_replace(const char *path, const char *other);

// Whether tt_save() could write `path` now. It changes nothing.
gboolean tt_save_check(const char *path, GError **error);

// Whether tt_save() could add a recording in `unit`, which is NULL if it is not known yet, to what
// is at `path`. For samples, a `*rate` of 0 becomes that of the samples that are there.
gboolean tt_save_check_sum(const char *path, const char *unit, guint *rate, GError **error);

// Whether the format that tt_save() takes from the name can hold a recording in `unit`, or NULL.
gboolean tt_save_check_format(const char *path, const char *unit, GError **error);

// Saves a session that tt_save() could not in some other place, and tells the user where.
void tt_save_rescue(const TtSession *session);
