// Steps from a frame to its caller in a copied stack, by the rules that libdw reads.
//
// libdwfl's own unwinder needs a session for each process and works each rule out anew for each
// frame. Kept rules make a step cheap enough to leave the processors to the program.
#pragma once

#include "collector/host/unwind/thread-state.h"

#include <elfutils/libdw.h>

typedef enum {
    TT_UNWIND_CALLER,      // The registers are now the caller's, and `pc` is a return address.
    TT_UNWIND_INTERRUPTED, // They are those of code that a signal interrupted at `pc`.
    TT_UNWIND_OUTERMOST,
    TT_UNWIND_FAILED,
} TtUnwindResult;

// Reads a word of the stack that the copy lacks.
typedef gboolean (*TtUnwindRead)(gpointer data, guint64 address, void *to, gsize size);

typedef struct {
    const TtThreadState *state;
    guint64 pc, registers[TT_MAX_REGISTERS];
    guint32 unknown;          // As in the state.
    TtUnwindRead read_beyond; // May be NULL.
    gpointer data;
} TtUnwinder;

// The rule for one instruction. Equal rules have equal bytes.
GBytes *tt_unwind_rule(Dwarf_Frame *frame, const TtArchitecture *architecture);

// The rule for a frame of known size; NULL unless calls push the return address.
GBytes *tt_unwind_rule_for_size(guint32 size, const TtArchitecture *architecture);

void tt_unwinder_init(TtUnwinder *unwinder, const TtThreadState *state);

gboolean tt_unwinder_read(const TtUnwinder *unwinder, guint64 address, guint64 *value);

// Whether the rule cannot be followed, because the frame's address is in an unknown register.
gboolean tt_unwinder_lacks_frame(const TtUnwinder *unwinder, GBytes *rule);

// Goes to the caller whose return address was found in the word at `slot`. `rule` may be NULL.
TtUnwindResult tt_unwinder_return_through(TtUnwinder *unwinder, GBytes *rule, guint64 slot);

// With no `rule`, it follows the frame pointer.
TtUnwindResult tt_unwinder_step(TtUnwinder *unwinder, GBytes *rule);
