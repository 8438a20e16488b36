// The registers of this machine's instruction sets, as perf events deliver them.
#pragma once

#include "collector/host/unwind/thread-state.h"

#if defined(__x86_64__)
#define TT_PERF_REGISTERS 0xFF01FFULL // All but the flags and the segment registers.
#elif defined(__aarch64__)
#define TT_PERF_REGISTERS 0x1FFFFFFFFULL // x0 to x30, sp and pc.
#else
#define TT_PERF_REGISTERS 0ULL // Samples have no stacks here.
#endif

// `values` has one entry for each bit of TT_PERF_REGISTERS.
void tt_registers_load(TtThreadState *state, const guint64 *values, gboolean is_32_bit);

// For a thread of which only these two registers are known. The stack is left as it is.
void tt_registers_load_place(TtThreadState *state, guint64 pc, guint64 sp, gboolean is_32_bit);

// Adds the registers that hold the six arguments of its system call. That is where vfork() keeps
// its return address.
void tt_registers_add_arguments(TtThreadState *state, const guint64 *arguments);
