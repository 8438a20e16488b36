// A thread's registers and a copy of its stack, as the unwinder takes them.
#pragma once

#include <glib.h>

enum { TT_MAX_REGISTERS = 32 };

// An instruction set, with registers by their DWARF numbers.
typedef struct {
    guint8 word; // Bytes.
    guint8 count;
    guint8 stack_pointer, frame_pointer;
    guint64 address_mask;   // Drops what a return address holds besides the address.
    gboolean pushes_return; // A call does, and the last register stands for that address.
} TtArchitecture;

typedef struct {
    const TtArchitecture *architecture; // NULL if only `pc` is known.
    guint64 pc;                         // In the program; 0 if it has no code just now.
    guint64 registers[TT_MAX_REGISTERS];
    guint32 unknown; // A bit for each register whose value is missing.
    gboolean in_kernel;
    guint kernel_depth;
    guint64 *kernel_stack; // Its addresses there, innermost first, if they are known.
    guint8 *stack;         // A copy, from the stack pointer upwards.
    gsize stack_size;
    gsize late_size; // The last of those bytes, which were copied after the thread had run on.
} TtThreadState;

static inline guint64 tt_thread_state_sp(const TtThreadState *state) {
    return state->registers[state->architecture->stack_pointer];
}
