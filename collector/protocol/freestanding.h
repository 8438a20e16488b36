// What the host and the freestanding runtime agree on.
//
// A static, musl or Go program, or one in a container, cannot load the runtime as a library. The
// host then copies a build of it that needs no C library into the process, through ptrace. That one
// applies the same plans and fills the same shared memory, but it only counts: it has no timers.
// The system calls that make threads and children are patched too, so each gets its own counters.
#pragma once

#include <stdint.h>

#define TT_FREESTANDING_NAME "libticktree-freestanding.so"
#define TT_PLACEMENT_SYMBOL "ticktree_placement"

// A remote call for a program that has yet to run. It takes the segment. For any other there is
// TT_ATTACHMENT_SYMBOL.
#define TT_FREESTANDING_START_SYMBOL "ticktree_freestanding_start"

typedef struct {
    uint64_t bias;
    uint64_t address; // Of its dynamic section; in a static program, of any of its code.
} TtPlacedModule;

// What the runtime would otherwise learn from the C library. The host fills it in.
typedef struct {
    uint64_t start, size; // Of the runtime itself.
    TtPlacedModule program;
    TtPlacedModule loader; // Its address is 0 in a static program.
    uint64_t capabilities; // AT_HWCAP2.
    uint64_t is_foreign;   // It is in another pid namespace than the host.
} TtPlacement;
