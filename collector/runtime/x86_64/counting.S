// Looks up the counter of a call that has no slot to count in; protocol/stubs.h draws the callers.
// All but a known call with a grant goes on in counting.c.
//
// Every register but the flags is kept, and those say where to go on: "less or equal" for the fast
// path, and otherwise to the target, with the place to resume in %r11. The stack is as in patches.S:
//
//         8   the function's return address   }
//    %rsp ->  the stub's                      } a TtPatchEntry
//        -8   target                          }
//       -16   %rax, then %r10, and for C also %r8, %r9, %rdx, %rcx, %rsi and %rdi
//       -88   %r11

#include "collector/runtime/x86_64/steps.inc"

#define KEY %rax
#define TABLE %r10
#define COUNTER %r11
#define TARGET -8(%rsp)
#define SAVED_R8 -32(%rsp)
#define SAVED_R11 -88(%rsp)

.macro RETURN
    mov -16(%rsp), %rax
    mov -24(%rsp), %r10
    ret
.endm

.macro HASH to
    imul $TT_COUNTER_FACTOR, KEY, \to
    shr $TT_COUNTER_SHIFT_BITS, \to
.endm

// `address` is the other half of the key, as tt_site_key() has it. With `jumps` it is the target.
.macro LOOK_UP name, slowly, address, jumps=0
FUNCTION \name
    .cfi_def_cfa_offset 16 // An unwinder finds the function's caller next, not the stub.
    mov %rax, -16(%rsp)
    mov %r10, -24(%rsp)
    mov %r11, SAVED_R11
    CHECK_GATE 4f
    mov tt_local@gottpoff(%rip), TABLE
    mov %fs:(TABLE), TABLE
    mov TT_THREAD_COUNTERS(TABLE), TABLE
    test TABLE, TABLE
    jz 5f
    mov (%rsp), KEY
    rol $32, KEY
    .ifnb \address
    xor \address, KEY
    .endif
    HASH COUNTER
    and TT_TABLE_MASK(TABLE), COUNTER
    mov TT_TABLE_ENTRIES(TABLE, COUNTER, 8), COUNTER
    test COUNTER, COUNTER
    jz 5f
    cmp KEY, TT_COUNTER_KEY(COUNTER)
    jne 2f
1:  incl TT_COUNTER_OWN(COUNTER)
    jg 5f
    .if \jumps
    mov TT_COUNTER_BODY(COUNTER), %rax
    mov %rax, TARGET
    .endif
    mov SAVED_R11, %r11
    RETURN

2:  mov %r8, SAVED_R8
    HASH %r8
3:  inc %r8
    and TT_TABLE_MASK(TABLE), %r8
    mov TT_TABLE_ENTRIES(TABLE, %r8, 8), COUNTER
    test COUNTER, COUNTER
    jz 6f
    cmp KEY, TT_COUNTER_KEY(COUNTER)
    jne 3b
    mov SAVED_R8, %r8
    jmp 1b

    // The gate is shut after a fork, and for good once the recording is over.
4:  mov tt_runtime + TT_RUNTIME_HEADER(%rip), %rax
    test %rax, %rax
    jz 7f
5:  mov %r8, SAVED_R8
6:  mov %r9, -40(%rsp)
    mov %rdx, -48(%rsp)
    mov %rcx, -56(%rsp)
    mov %rsi, -64(%rsp)
    mov %rdi, -72(%rsp)
    lea TARGET, %rdi
    sub $88, %rsp
    .cfi_adjust_cfa_offset 88
    call \slowly
    add $88, %rsp
    .cfi_adjust_cfa_offset -88
    mov SAVED_R8, %r8
    mov -40(%rsp), %r9
    mov -48(%rsp), %rdx
    mov -56(%rsp), %rcx
    mov -64(%rsp), %rsi
    mov -72(%rsp), %rdi
7:  mov %rax, %r11
    test %rax, %rax
    cmovz SAVED_R11, %r11
    RETURN
END \name
.endm

    .text
    .hidden tt_count_by_caller, tt_count_by_site, tt_count_by_target, tt_plans_counted_subject

    LOOK_UP tt_count_by_caller, tt_counting_by_caller, 8(%rsp)
    LOOK_UP tt_count_by_site, tt_counting_by_site
    LOOK_UP tt_count_by_target, tt_counting_by_target, TARGET, jumps=1

// Laid out as the host lays out a patched function and its trampoline.
FUNCTION tt_plans_counted_subject
    jmp 1f
2:  ret
    .p2align 6
    .quad 0
1:  call *by_caller_slot(%rip)
    jle 3f
    jmp *-16(%rsp)
    mov -96(%rsp), %r11
3:  jmp 2b
END tt_plans_counted_subject

    .section .data.rel.ro, "aw"
    .p2align 3
by_caller_slot:
    .quad tt_count_by_caller

    .section .note.GNU-stack, "", @progbits
