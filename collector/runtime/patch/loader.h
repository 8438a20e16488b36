// Watches the dynamic loader for modules that come and go.
#pragma once

#include <stdbool.h>

// Has `changed` called, under the loader's lock, whenever its list of modules has settled: after
// new ones are mapped and before their constructors run, and after old ones are unmapped.
bool tt_loader_watch(void (*changed)(void));

// Restores the loader's code. All other threads have to stand still.
bool tt_loader_unwatch(void);
