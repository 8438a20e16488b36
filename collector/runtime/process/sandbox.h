// Learns of the seccomp filters that the program installs, and hands them on across exec.
//
// Strict mode on x86-64 also forbids reading the cycle counter. So a filter that allows the same
// four system calls is installed in its place.
//
// A program can still die of a filter that is not seen: one that Ticktree itself runs under, or one
// installed from generated code, `int $0x80`, or a computed system call in an uncounted module. It
// can also if a filter forbids shmat or mremap, and a signal handler forks during a timer.
#pragma once

#include "collector/runtime/base/state.h"

// Whether this call of prctl() or seccomp() would install a filter or enter strict mode.
bool tt_sandbox_is_entered_by(long number, const long arguments[6]);

// Makes such a call for the program, and returns what the kernel does.
long tt_sandbox_enter(long number, const long arguments[6]);

// Puts the calling thread's filters into the shared memory, for the program that it will start.
// Returns their list there, or -1 if there is no room.
long tt_sandbox_bequeath(void);

// For that program, before it makes any system call but the one that maps `header`. After an
// attach the list is the one that the host has made.
void tt_sandbox_inherit(const TtHeader *header, long list);
