// Watches the dynamic loader for modules that come and go. Only x86-64 can.
#pragma once

#include <stdbool.h>

#ifdef __x86_64__

// Runs `job` under the loader's main lock, which dlopen() and dlclose() hold. It clears dlerror().
void tt_loader_run_locked(void (*job)(void));

// Has `changed` called, under that lock, as the loader begins and ends a change of its lists: it
// ends before the constructors of new modules run, and after old ones are unmapped. The caller
// holds the lock too.
bool tt_loader_watch(void (*changed)(void));

// Restores the loader's code. All other threads have to stand still.
bool tt_loader_unwatch(void);

#else

static inline void tt_loader_run_locked(void (*job)(void)) {
    job();
}

static inline bool tt_loader_watch(void (*changed)(void)) {
    return false;
}

#endif
