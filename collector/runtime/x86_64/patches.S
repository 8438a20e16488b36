// The entry and exit of a patched function. All but the usual call goes on in patched.c.
//
// The function keeps every register but the flags, and its stack may be misaligned. Registers wait
// in the red zone, where signals leave them alone. On entry, which a trampoline calls:
//
//         8   the function's return address   }
//    %rsp ->  the trampoline's                } a TtPatchEntry
//        -8   target                          }
//       -16   %rax, then %r8, %r9, %r10, %rdx, and for C also %rcx, %rsi and %rdi
//       -88   %r11
//
// An exit is jumped to, with the function's return address at %rsp, and uses the same slots.

#include "collector/runtime/patch/return-stubs.h"
#include "collector/runtime/x86_64/steps.inc"

#define FUNCTION_KEY (%rsp)
#define SITE_KEY 8(%rsp)
#define TARGET -8(%rsp)
#define SAVED_R10 -40(%rsp)
#define SAVED_RDX -48(%rsp)
#define SAVED_R11 -88(%rsp)

// A usual exit does without ARC.
.macro SAVE arc=1
    mov %rax, -16(%rsp)
    mov %r8, -24(%rsp)
    mov %r9, -32(%rsp)
    .if \arc
    mov %r10, SAVED_R10
    .endif
    mov %r11, SAVED_R11
.endm

// With `stub`, %r11 is where the function resumes, and the trampoline restores it there.
.macro RETURN stub=0, arc=1
    mov -16(%rsp), %rax
    mov -24(%rsp), %r8
    mov -32(%rsp), %r9
    .if \arc
    mov SAVED_R10, %r10
    .endif
    .if \stub
    mov (%rsp), %r11
    add $TT_RESUME_BYTES, %r11
    .else
    mov SAVED_R11, %r11
    .endif
    ret
.endm

// Calls C with THREAD, ARC and %rax, once %rdx is saved. The runtime uses no vector register, so
// the alignment of the stack does not matter to it.
.macro CALL_C function
    mov %rcx, -56(%rsp)
    mov %rsi, -64(%rsp)
    mov %rdi, -72(%rsp)
    mov THREAD, %rdi
    mov ARC, %rsi
    mov %rax, %rdx
    sub $88, %rsp
    .cfi_adjust_cfa_offset 88
    call \function
    add $88, %rsp
    .cfi_adjust_cfa_offset -88
    mov SAVED_RDX, %rdx
    mov -56(%rsp), %rcx
    mov -64(%rsp), %rsi
    mov -72(%rsp), %rdi
.endm

// The trampoline jumps to the target itself: the processor predicts a jump of each function's own
// far better than one that all of them share.
.macro SET_TARGET stub, none
    .if \stub
    mov TT_ARC_SIZE_OR_STUB(ARC), %rax
    mov %rax, TARGET
    test %rax, %rax
    jz \none
    .endif
.endm

.macro ENTRY name, stub, slowly
FUNCTION \name
    .cfi_def_cfa_offset 16 // An unwinder finds the function's caller next, not the trampoline.
    SAVE
    CHECK_GATE 8f
    ACQUIRE 1f, 1
    FIND \name, FUNCTION_KEY, SITE_KEY, 2f
    SET_TARGET \stub, 3f
    PUSH 4f
    RETURN \stub
    SEARCH \name, FUNCTION_KEY, SITE_KEY, 2f
1:  xor THREAD, THREAD
2:  xor ARC, ARC
3:  mov %rdx, SAVED_RDX
    jmp 6f
4:  mov %rdx, SAVED_RDX
7:  lea 8(%rsp), %rax
    CALL_C tt_hook_enter_timed
    RETURN \stub
5:  xor ARC, ARC
6:  lea TARGET, %rax
    CALL_C \slowly
    RETURN \stub
    .p2align 6
8:  jb 1b
    ACQUIRE 1b, 1
    mov %rdx, SAVED_RDX
    READ_CYCLES
    FIND brief_\name, FUNCTION_KEY, SITE_KEY, 5b
    SET_TARGET \stub, 6b
    PUSH_BRIEF 7b
    mov SAVED_RDX, %rdx
    RETURN \stub
    SEARCH brief_\name, FUNCTION_KEY, SITE_KEY, 5b
END \name
.endm

.macro RARE_ENTRY name, function
FUNCTION \name
    .cfi_def_cfa_offset 16
    SAVE
    mov %rdx, SAVED_RDX
    lea TARGET, THREAD
    CALL_C \function
    RETURN 1
END \name
.endm

    .text
    .hidden tt_patch_open, tt_patch_enter, tt_patch_count, tt_patch_withdraw, tt_patch_exit
    .hidden tt_plans_subject, tt_plans_stubbed_subject

    ENTRY tt_patch_open, 0, tt_patched_open
    ENTRY tt_patch_enter, 1, tt_patched_enter
    RARE_ENTRY tt_patch_count, tt_patched_count
    RARE_ENTRY tt_patch_withdraw, tt_patched_withdraw

// Leaves the top frame in TOP. Goes to `other` unless it returns now and has seen no tick, and to
// `shared` if the frame before it has the same stack pointer, as after a tail call.
.macro CHECK_RETURN other, shared
    mov TT_THREAD_TOP(THREAD), TOP
    cmp %rsp, TT_FRAME_SP(TOP)
    jne \other
    CHECK_STAMP \other
    cmp %rsp, TT_FRAME_SP - TT_FRAME_BYTES(TOP)
    je \shared
.endm

// Such frames all end now, at `again`, unless the function returns to a stub, which comes here for
// the rest.
.macro IF_MORE_END again
    lea tt_return_stubs_end(%rip), %rax
    sub (%rsp), %rax
    cmp $TT_STUB_COUNT * TT_STUB_SIZE, %rax
    ja \again
.endm

// In place of a function's "ret", or of a stub's once it has put the return address back.
FUNCTION tt_patch_exit
    SAVE arc=0
    CHECK_GATE 10f
    ACQUIRE 4f
1:  CHECK_RETURN 5f, 3f
    mov TT_FRAME_ARC(TOP), TOP
    POP
2:  RELEASE TT_ARC_NEXT, TOP
    RETURN arc=0
3:  mov TT_FRAME_ARC(TOP), TOP
    POP
    IF_MORE_END 1b
    jmp 2b
4:  xor THREAD, THREAD
5:  mov %rdx, SAVED_RDX
6:  mov %r10, SAVED_R10
    mov %rsp, ARC
    CALL_C tt_patched_leave
    RETURN
    .p2align 6
10: jb 4b
    ACQUIRE 4b
    mov %rdx, SAVED_RDX
11: CHECK_RETURN 6b, 13f
    ADD_BRIEF 14f
    POP
12: RELEASE TT_ARC_NEXT, TOP
    mov SAVED_RDX, %rdx
    RETURN arc=0
13: ADD_BRIEF 14f
    POP
    IF_MORE_END 11b
    jmp 12b
14: UNUSUAL_CYCLES
    mov %r10, SAVED_R10
    mov %rsp, ARC
    CALL_C tt_patched_leave_briefly
    RETURN
END tt_patch_exit

// These are laid out as the host lays out a patched function and its trampoline.
FUNCTION tt_plans_subject
    jmp 1f
2:  jmp 3f
    .p2align 6
3:  jmp *exit_slot(%rip)
    .p2align 6
    .quad 0
1:  call *open_slot(%rip)
    jmp 2b
END tt_plans_subject

FUNCTION tt_plans_stubbed_subject
    jmp 1f
2:  ret
    .p2align 6
    .quad 0
1:  call *enter_slot(%rip)
    jmp *-16(%rsp)
    mov -96(%rsp), %r11
    jmp 2b
END tt_plans_stubbed_subject

    .section .data.rel.ro, "aw"
    .p2align 3
open_slot:
    .quad tt_patch_open
enter_slot:
    .quad tt_patch_enter
exit_slot:
    .quad tt_patch_exit

    .section .note.GNU-stack, "", @progbits
