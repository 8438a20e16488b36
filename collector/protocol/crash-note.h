// What a process leaves in the shared memory as a signal kills it, for the host to unwind later.
#pragma once

#include <stdint.h>

enum {
    TT_CRASH_NOTES = 2, // The host frees one many times a second.
    TT_CRASH_REGISTERS = 17,
    TT_CRASH_STACK = 16 << 10,
    TT_CRASH_MAPS = 112 << 10,
};

typedef enum { TT_CRASH_FREE, TT_CRASH_FILLING, TT_CRASH_READY } TtCrashStage;

typedef struct {
    uint32_t stage; // TtCrashStage.
    int32_t pid, signal;
    uint32_t was_sent; // By kill() or raise(), and not by a fault.
    int64_t time;      // Monotonic nanoseconds.
    uint32_t stack_size, maps_size;
    uint64_t registers[TT_CRASH_REGISTERS]; // In the order of perf events.
    uint8_t stack[TT_CRASH_STACK];          // From the stack pointer upwards.
    char maps[TT_CRASH_MAPS];               // The beginning of /proc/self/maps.
} TtCrashNote;
