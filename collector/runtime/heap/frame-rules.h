// Works out from a loaded module's .eh_frame how to step from an instruction to its caller.
//
// The host has libdw for this, but asking it would stop the program once for every call site. Only
// the stack pointer and the frame pointer are followed, which is all that compilers' rules need.
#pragma once

#include <stdint.h>

// Where the caller's stack pointer, the "frame address", comes from. The return address is below.
typedef enum {
    TT_FRAME_UNDESCRIBED = 1, // There is no rule, so only a frame pointer can tell.
    TT_FRAME_FROM_SP,         // The stack pointer plus `offset`.
    TT_FRAME_FROM_BP,         // The frame pointer plus `offset`.
    TT_FRAME_REALIGNED,       // The word at that address.
    TT_FRAME_SIGNAL,          // The stack holds the context that a signal interrupted.
    TT_FRAME_OUTERMOST,
    TT_FRAME_OPAQUE, // The rule needs another register.
} TtFrameKind;

// Where the caller's frame pointer is.
typedef enum { TT_BP_KEPT, TT_BP_AT_FRAME, TT_BP_AT_BP, TT_BP_LOST } TtSavedBp;

typedef union {
    struct {
        int32_t offset;
        int16_t bp_offset;
        uint8_t kind, bp;
    };
    uint64_t word; // Never 0.
} TtFrameRule;

// `index` is the module's .eh_frame_hdr, or 0.
TtFrameRule tt_frame_rule_find(uintptr_t index, uintptr_t address);
