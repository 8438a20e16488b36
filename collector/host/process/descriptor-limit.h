// Ticktree keeps descriptors for each thread and process that it follows, and a build may have
// thousands of those.
#pragma once

#include <glib.h>

// Raises Ticktree's own limit as far as it may go.
void tt_descriptor_limit_raise(void);

// For a child before its exec: the limit that it would have had. It is async-signal-safe.
void tt_descriptor_limit_restore(void);

// Whether a descriptor may be kept merely to save time. Half of them stay free for other work.
gboolean tt_descriptor_is_spare(int descriptor);

// Whether no more can be opened just now.
gboolean tt_descriptor_limit_is_reached(void);
