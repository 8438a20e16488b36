// The application: its command line, its appearance, and the actions that need no window.
#pragma once

#include <gio/gio.h>

GApplication *tt_application_new(GSettings *settings);
