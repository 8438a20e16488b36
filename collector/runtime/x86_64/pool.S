// The pool of return stubs, and the unwind rule that they all share.
//
// A stub is entered by a jump, with the stack as at the function's entry, and with the place where
// the function resumes in %r11:
//
//      0  lea   8(%rsp), %rsp
//      5  notrack call *%r11        the return address is now that of the next instruction
//      9  push  original(%rip)      its distance is at byte 11
//     15  jmp   tt_patch_exit       which ends in ret, so calls and returns stay paired
//
// Its frame takes no stack. libgcc tells frames apart by their stack pointers, and would take the
// stub for its caller, but for a signal frame it adds a bit of difference. The caller's address is
// then taken as exact, not as one after a call, so the rule gives the return address minus one.

#include "collector/runtime/patch/return-stubs.h"

#define DEF_CFA_EXPRESSION 0x0F
#define VAL_EXPRESSION 0x16
#define RIP 16
#define LITERAL(n) (0x30 + (n))
#define GET_RSP 0x77, 0
#define GET_RIP 0x80, 0
#define CONST_SIGNED 0x09
#define DEREF 0x06
#define DEREF_4 0x94, 4
#define DUP 0x12
#define AND 0x1A
#define MINUS 0x1C
#define PLUS 0x22
#define ADD(n) 0x23, n
#define SHL 0x24
#define GREATER_OR_EQUAL 0x2A

    .bss
    .balign 4096
    .globl tt_return_stubs, tt_return_stubs_end, tt_return_addresses
    .hidden tt_return_stubs, tt_return_stubs_end, tt_return_addresses

    .type tt_return_stubs, @function
tt_return_stubs:
    .cfi_startproc
    .cfi_signal_frame
    // %rsp + 8 at bytes 0 and 15, and %rsp between them: ((%rip - 1) & 31) >= 14.
    .cfi_escape DEF_CFA_EXPRESSION, 13, GET_RSP, GET_RIP, LITERAL(1), MINUS, LITERAL(31), AND, \
        LITERAL(14), GREATER_OR_EQUAL, LITERAL(3), SHL, PLUS
    // What the push reads, minus one. Its distance is positive.
    .cfi_escape VAL_EXPRESSION, RIP, 16, GET_RIP, CONST_SIGNED, -TT_STUB_SIZE & 0xFF, AND, \
        ADD(11), DUP, DEREF_4, PLUS, ADD(4), DEREF, LITERAL(1), MINUS
    .skip TT_STUB_COUNT * TT_STUB_SIZE
    .cfi_endproc
    .size tt_return_stubs, . - tt_return_stubs
tt_return_stubs_end:

    .type tt_return_addresses, @object
tt_return_addresses:
    .skip TT_STUB_COUNT * 8
    .size tt_return_addresses, . - tt_return_addresses

    .section .note.GNU-stack, "", @progbits
