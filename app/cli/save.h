// Saves a profile for a command: replacing a file or adding to it, and rescuing it on a failure.
#pragma once

#include "app/cli/command.h"
#include "data/formats/formats.h"

// How a recording or a sum treats the file that has its name.
typedef struct {
    gboolean append; // Add to the profile there, in its own format, under a lock.
    gboolean force;  // Replace it even if it is not a profile.
    gboolean quiet;  // Do not say where a replaced profile is kept.
} TtSaveOptions;

// Adds --append and --force.
void tt_save_add_options(TtSaveOptions *options, const TtInvocation *invocation);

// Writes `format`, and says on standard error what it cannot hold.
gboolean tt_save_as(const TtSession *session, const char *format, const char *path,
                    TtWriteOptions options, GError **error);

// Writes a trace.log if the name ends in ".log", and a session otherwise. A profile that it
// replaces stays as NAME.old.
gboolean tt_save(const TtSession *session, const char *path, const TtSaveOptions *options,
                 GError **error);

// Adds to a trace.log of any name, as tt_save() would, with no word on what that format leaves out.
gboolean tt_save_log(const TtSession *session, const char *path, GError **error);

// Whether `path` could be written now. It changes nothing.
gboolean tt_save_check(const char *path, GError **error);

// Whether tt_save() would agree to replace what is at `path` now.
gboolean tt_save_check_overwrite(const char *path, const TtSaveOptions *options, GError **error);

// Adds to a refusal of data/formats/overwrite.h that --force overrides it. Returns FALSE.
gboolean tt_save_suggest_force(GError **error);

// Tells the user where the replaced file is, unless `backup` is NULL.
void tt_save_mention_backup(const char *backup);

// Whether tt_save() could add a recording in `unit` to what is at `path`. `unit` is NULL if it is
// not known yet, and the recording `has_counts` unless it only samples.
gboolean tt_save_check_sum(const char *path, const char *unit, gboolean has_counts, GError **error);

// Whether the format that tt_save() takes from the name can hold such a recording.
gboolean tt_save_check_format(const char *path, gboolean has_counts, GError **error);

// Saves a session that tt_save() could not in some other place, and tells the user where.
void tt_save_rescue(const TtSession *session);
