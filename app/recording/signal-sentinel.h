// Tells a signal that was sent to the whole process group from one sent to Ticktree alone.
//
// The kernel does not say which it was, and passing on the first kind would deliver it twice. So an
// idle process with every signal blocked sits in the group: what is pending there went to all.
#pragma once

#include <glib.h>

typedef struct {
    GPid pid;        // 0 if there is no process.
    int input;       // The process ends when this is closed, even if Ticktree is killed.
    char status[32]; // The path of its status in /proc.
} TtSignalSentinel;

// Starts a sentinel that has seen nothing, in place of the earlier one. `sentinel` starts zeroed.
void tt_signal_sentinel_renew(TtSignalSentinel *sentinel);

void tt_signal_sentinel_clear(TtSignalSentinel *sentinel);

// The signals that the group has had since it started, with signal n as bit n - 1.
// Async-signal-safe.
guint64 tt_signal_sentinel_seen(const TtSignalSentinel *sentinel);
