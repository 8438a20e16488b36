// Notes where a signal kills the program, and then lets it die as it would have.
//
// A handler stands in for the default action of the signals that mean a crash, and the program is
// shown the default action. The handler waits for nobody, so other threads gain only microseconds.
#pragma once

#include <signal.h>
#include <stdbool.h>

#ifdef __x86_64__
void tt_crashes_watch(void);

// For good. A seccomp filter could forbid what the handler has to do.
void tt_crashes_stop_watching(void);

// After the program has read a signal's action into `before`, set it to `after`, or both. Either
// may be NULL.
void tt_crashes_note_action(int number, const struct sigaction *after, struct sigaction *before);
#else
static inline void tt_crashes_watch(void) {}
static inline void tt_crashes_stop_watching(void) {}
#endif
