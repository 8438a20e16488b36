// Reads those parts of stacks that a sample's copy lacks, from the process as it is now.
//
// The outer frames of a thread seldom change, so they are mostly still there. Pages are remembered,
// for the samples that are unwound after their process has ended.
#pragma once

#include <glib.h>

typedef struct TtStackPages TtStackPages;

TtStackPages *tt_stack_pages_new(void);
void tt_stack_pages_free(TtStackPages *pages);

// Reads within one page, for a sample taken at `time`, in microseconds.
gboolean tt_stack_pages_read(TtStackPages *pages, GPid tid, gint64 time, guint64 address, void *to,
                             gsize size);
