// Knows the huge programs that a recording runs again and again, as a build does its compiler.
//
// Each process of one has tens of thousands of counters. To time its calls, and to keep its figures
// apart, would take longer than it runs. So once one has ended, later ones are only counted and
// sampled, and share one row. Processes that run side by side from the start are not affected.
#pragma once

#include "collector/host/ipc/image.h"

typedef struct TtRepeats TtRepeats;

TtRepeats *tt_repeats_new(void);
void tt_repeats_free(TtRepeats *repeats);

// Sets a new image's `is_repeat`.
void tt_repeats_add_image(TtRepeats *repeats, TtImage *image);

// Tells that it has a module with that many bytes of counted code.
void tt_repeats_add_module(TtRepeats *repeats, TtImage *image, guint64 code_size);

// Whether a process with that command, which begins now, is one. Any thread may ask.
gboolean tt_repeats_include(TtRepeats *repeats, const char *command);
