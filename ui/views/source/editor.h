// Opens a source file in the user's editor, at a line.
#pragma once

#include <gio/gio.h>

// `*at_line` tells whether the editor is one that is known to take the line.
gboolean tt_editor_open(GFile *file, guint line, GAppLaunchContext *context, gboolean *at_line,
                        GError **error);
