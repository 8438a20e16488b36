// Notices through /proc when a process maps code or executes a program, and reports that.
#pragma once

#include "collector/host/sample/sources/thread-list.h"

// It starts as all zeros.
typedef struct {
    GArray *mappings;
    guint code_hash, image_hash;
    gint64 checked, fresh_until;
    gint64 measured; // When `code_size` was last compared.
    guint64 code_size;
} TtImageWatch;

void tt_image_watch_clear(TtImageWatch *watch);

// For a thread of the process that has run lately. It reads the mappings only now and then.
void tt_image_watch_refresh(TtImageWatch *watch, TtThreadList *list, TtFollowedThread *thread,
                            gint64 now);

// Reads them at once if the state shows that they are out of date.
void tt_image_watch_check_sample(TtImageWatch *watch, TtThreadList *list, TtFollowedThread *thread,
                                 const TtThreadState *state);

// A wait is sampled only once, however long it lasts, so all code on its stack must be known then.
void tt_image_watch_check_wait(TtImageWatch *watch, TtThreadList *list, TtFollowedThread *thread,
                               gint64 now);
