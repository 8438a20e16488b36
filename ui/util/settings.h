// The window's remembered settings, with the schema found in the build folder or the prefix.
#pragma once

#include <gio/gio.h>

// NULL with an error if the schema is missing.
GSettings *tt_settings_open(GError **error);

// The running application's settings, which it keeps as object data under this key; borrowed.
#define TT_SETTINGS_KEY "ticktree-settings"
GSettings *tt_settings_get(void);
