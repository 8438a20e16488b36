// Keeps copies of the program's seccomp filters, to tell which system calls the runtime may make.
//
// A filter binds the thread that installs it and the threads that this starts, or with TSYNC all.
// The runtime does not see who starts a thread, so it holds every thread to a filter unless it knew
// that thread before.
//
// The runtime runs the filters before each call of its own, and does without what they forbid:
//
//     mmap            It uses 256 MB of address space, set aside before the first filter.
//     futex           It spins while it waits for the host, for up to 20 ms.
//     shmat           It gets a new module's patches through the memory that it already shares.
//     getpid, gettid  It takes the ids from the C library. A bare clone's child has no known pid.
//     clock_gettime   With the wall clock, it times calls by the kernel's tick.
//     mprotect        It cannot patch modules that are loaded later, and warns of each.
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

// Notes that the calling thread exists by now.
void tt_seccomp_meet_thread(void);

// No filter is installed between these two, so a verdict stays true. They nest. After a hold that
// fails, no system call is safe, and there is nothing to release.
bool tt_seccomp_hold(void);
void tt_seccomp_release(void);

// Whether the calling thread's filters plainly allow this call.
bool tt_seccomp_allows(long number, const long arguments[6]);

#define TT_SECCOMP_ALLOWS(number, ...) tt_seccomp_allows(number, (const long[6]){__VA_ARGS__})

// These enclose the system call that installs a filter. The first waits for all holds to end. The
// second takes the filter, or NULL if the kernel refused it.
void tt_seccomp_begin_install(void);
void tt_seccomp_end_install(const struct sock_fprog *filter, bool for_all_threads);

// Takes a filter that the process was born with. NULL stands for one that allows nothing.
void tt_seccomp_inherit(const struct sock_fprog *filter);

// Goes through the calling thread's filters. `cursor` begins at 0.
bool tt_seccomp_next_filter(uint32_t *cursor, struct sock_fprog *filter);
