// The hooks, and the entry and exit of a patched function: a known call from the expected caller,
// as fast.h has it in C. All else goes on in hooks.c and patched.c.

#include "collector/runtime/x86_64/offsets.h"

.macro FUNCTION name
    .globl \name
    .type \name, @function
    .p2align 6
\name:
    .cfi_startproc
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

// Marks the thread as inside a hook, or goes to `busy`. An ifunc resolver calls its hooks before the
// thread's storage is set up, so the gate comes first.
.macro ACQUIRE thread, shared, sp, busy
    cmpb $0, tt_gate(%rip)
    je \busy
    mov tt_local@gottpoff(%rip), \thread
    mov %fs:(\thread), \thread
    mov TT_THREAD_SHARED(\thread), \shared
    testb $1, TT_SHARED_STATE(\shared)
    jz \busy
    mov \sp, TT_SHARED_STATE(\shared)
.endm

// Finds the arc of a call that was seen before, if the top frame is plainly still its caller and
// there is room for another, or goes to `unknown`. A collision goes on at the same id's FIND_NEXT.
.macro FIND id, thread, top, function, site, sp, arc, from, index, unknown
    lea (\site, \function, 2), \index
    imul $TT_HASH_FACTOR, \index, \index
    shr $TT_HASH_SHIFT, \index
    mov TT_THREAD_TOP(\thread), \top
    mov TT_THREAD_CONTEXT(\thread), \from
    add \from, \index
    shr $3, \index
.Lprobe_\id:
    and TT_THREAD_MASK(\thread), \index
    mov TT_THREAD_SLOTS(\thread), \arc
    mov (\arc, \index, 8), \arc
    test \arc, \arc
    jz \unknown
    cmp \site, TT_ARC_KEY_SITE(\arc)
    jne .Lnext_\id
    cmp \from, TT_ARC_FROM(\arc)
    jne .Lnext_\id
    cmp \function, TT_ARC_KEY_FUNCTION(\arc)
    jne .Lnext_\id
    mov TT_FRAME_SP(\top), \index
    sub \sp, \index
    sub TT_ARC_GAP(\arc), \index
    cmp $TT_NEAR_BYTES, \index
    jae \unknown
    cmp TT_THREAD_LIMIT(\thread), \top
    je \unknown
.endm

.macro FIND_NEXT id, index
.Lnext_\id:
    inc \index
    jmp .Lprobe_\id
.endm

// Counts the call, opens its frame and releases the thread, or goes to `timed`.
.macro PUSH thread, shared, top, arc, sp, calls, tick, timed
    mov TT_ARC_CALLS(\arc), \calls
    cmp TT_ARC_NEXT_TIMED(\arc), \calls
    jae \timed
    mov TT_SHARED_TICK(\shared), \tick
    add $TT_FRAME_BYTES, \top
    mov \sp, TT_FRAME_SP(\top)
    mov \arc, TT_FRAME_ARC(\top)
    mov \tick, TT_FRAME_STAMP(\top)
    mov \top, TT_THREAD_TOP(\thread)
    and $1, \tick
    add \tick, TT_ARC_CALLS(\arc)
    mov TT_ARC_TO(\arc), \tick
    mov \tick, TT_THREAD_CONTEXT(\thread)
    inc \arc
    mov \arc, TT_SHARED_STATE(\shared)
.endm

// Closes the top frame and releases the thread, or goes to `timed`.
.macro POP thread, shared, top, scratch, timed
    mov TT_SHARED_TICK(\shared), \scratch
    cmp \scratch, TT_FRAME_STAMP(\top)
    jne \timed
    sub $TT_FRAME_BYTES, \top
    mov \top, TT_THREAD_TOP(\thread)
    mov TT_FRAME_ARC(\top), \scratch
    mov TT_ARC_TO(\scratch), \top
    mov \top, TT_THREAD_CONTEXT(\thread)
    inc \scratch
    mov \scratch, TT_SHARED_STATE(\shared)
.endm

// Goes to `label` where every call is timed by the cycle counter. Reading that first lets the
// look-up overlap with it.
.macro IF_READING_FIRST thread, label
    cmpb $0, TT_THREAD_READS_FIRST(\thread)
    jne \label
.endm

// Leaves the counter in `cycles`, and changes %rax and %rdx.
.macro READ_CYCLES cycles
    rdtsc
    shl $32, %rdx
    lea (%rax, %rdx), \cycles
.endm

    .text

// %rdi is the function and %rsi its return address. The rest go on as a tail call.
FUNCTION __cyg_profile_func_enter
    endbr64
    lea 8(%rsp), %rcx
    ACQUIRE %r8, %r9, %rcx, 1f
    mov (%rsp), %r10
    rol $32, %r10
    xor %rsi, %r10
    mov %rsi, -8(%rsp)
    IF_READING_FIRST %r8, 4f
    FIND hook, %r8, %r11, %rdi, %r10, %rcx, %rsi, %rdx, %rax, 2f
    PUSH %r8, %r9, %r11, %rsi, %rcx, %rdx, %rax, 3f
    ret
    FIND_NEXT hook, %rax
3:  mov %r8, %rdi
    mov %rcx, %rdx
    jmp tt_hook_enter_timed
1:  xor %r8d, %r8d
    mov %rsi, -8(%rsp)
2:  mov -8(%rsp), %rsi
    mov (%rsp), %rdx
    jmp tt_hook_enter_slowly
4:  READ_CYCLES %r9
    FIND hook_read, %r8, %r11, %rdi, %r10, %rcx, %rsi, %rdx, %rax, 2b
    mov %r8, %rdi
    mov %rcx, %rdx
    mov %r9, %rcx
    jmp tt_hook_enter_read
    FIND_NEXT hook_read, %rax
END __cyg_profile_func_enter

// Goes to `other` unless the top frame, which it leaves in %r11, is the one that returns.
.macro CHECK_RETURN other
    mov TT_THREAD_TOP(%rcx), %r11
    mov TT_FRAME_ARC(%r11), %r8
    cmp %rdi, TT_ARC_KEY_FUNCTION(%r8)
    jne \other
    // A hook that was tail-called returns where the function would, and its frame is gone.
    xor %eax, %eax
    cmp %rsi, (%rsp)
    cmove TT_ARC_SIZE_OR_STUB(%r8), %rax
    add TT_FRAME_SP(%r11), %rax
    cmp %rax, %rdx
    jne \other
.endm

FUNCTION __cyg_profile_func_exit
    endbr64
    lea 8(%rsp), %rdx
    ACQUIRE %rcx, %r9, %rdx, 1f
    IF_READING_FIRST %rcx, 4f
    CHECK_RETURN 2f
    POP %rcx, %r9, %r11, %rax, 3f
    ret
3:  mov %rcx, %rdi
    jmp tt_hook_leave_timed
1:  xor %ecx, %ecx
2:  cmp %rsi, (%rsp)
    sete %sil
    movzbl %sil, %esi
    jmp tt_hook_leave_slowly
4:  READ_CYCLES %r10
    lea 8(%rsp), %rdx
    CHECK_RETURN 2b
    mov %rcx, %rdi
    mov %r10, %rsi
    jmp tt_hook_leave_read
END __cyg_profile_func_exit

// A patched function keeps every register but the flags, and its stack may be misaligned.
//
// Its trampoline calls here, and then jumps to the target itself: the processor predicts a jump of
// each function's own far better than one that all of them share. `resume`, the rest of the
// trampoline, follows that jump. Registers wait in the red zone, where signals leave them alone:
//
//     %rsp ->  the function's return address
//         -8   the trampoline's
//        -16   resume        } with the two words above, a TtPatchEntry
//        -24   target        }
//        -32   %rax, then %rcx, %rdx, %rsi, %rdi, %r8, and for C also %r9 and %r10
//        -96   %r11, which the trampoline restores at `resume`

// Leaves `resume` in %r11. An unwinder finds the function's caller next, not the trampoline.
.macro SAVE_FOR_ENTRY
    .cfi_def_cfa_offset 16
    endbr64
    mov %r11, -88(%rsp)
    popq %r11
    .cfi_def_cfa_offset 8
    add $4, %r11
    mov %rax, -32(%rsp)
    mov %rcx, -40(%rsp)
    mov %rdx, -48(%rsp)
    mov %rsi, -56(%rsp)
    mov %rdi, -64(%rsp)
    mov %r8, -72(%rsp)
.endm

// With `resume` in %r11, and the target in its place.
.macro LEAVE_ENTRY
    mov -32(%rsp), %rax
    mov -40(%rsp), %rcx
    mov -48(%rsp), %rdx
    mov -56(%rsp), %rsi
    mov -64(%rsp), %rdi
    mov -72(%rsp), %r8
    sub $8, %rsp
    .cfi_def_cfa_offset 16
    ret
    .cfi_def_cfa_offset 8
.endm

// Calls C, which may change any register that a call may. The runtime uses no vector register, so
// the alignment of the stack does not matter to it.
.macro CALL_C function
    mov %r9, -80(%rsp)
    mov %r10, -88(%rsp)
    mov %r11, -16(%rsp)
    sub $96, %rsp
    .cfi_adjust_cfa_offset 96
    call \function
    add $96, %rsp
    .cfi_adjust_cfa_offset -96
    mov -80(%rsp), %r9
    mov -88(%rsp), %r10
    mov -16(%rsp), %r11
.endm

    .hidden tt_patch_enter, tt_patch_count, tt_patch_exit, tt_plans_subject

FUNCTION tt_patch_enter
    SAVE_FOR_ENTRY
    ACQUIRE %rdi, %rax, %rsp, 1f
    mov (%rsp), %r8
    IF_READING_FIRST %rdi, 5f
    FIND patch, %rdi, %rcx, %r11, %r8, %rsp, %rsi, %rdx, %rax, 2f
    mov TT_ARC_SIZE_OR_STUB(%rsi), %rax
    mov %rax, -24(%rsp)
    test %rax, %rax
    jz 4f
    mov TT_THREAD_SHARED(%rdi), %r8
    PUSH %rdi, %r8, %rcx, %rsi, %rsp, %rdx, %rax, 3f
    LEAVE_ENTRY
    FIND_NEXT patch, %rax
3:  mov %rsp, %rdx
    CALL_C tt_hook_enter_timed
    LEAVE_ENTRY
1:  xor %edi, %edi
2:  xor %esi, %esi
4:  lea -24(%rsp), %rdx
    CALL_C tt_patched_enter
    LEAVE_ENTRY
5:  READ_CYCLES %rax
    mov %rax, -16(%rsp)
    FIND patch_read, %rdi, %rcx, %r11, %r8, %rsp, %rsi, %rdx, %rax, 2b
    mov TT_ARC_SIZE_OR_STUB(%rsi), %rax
    mov %rax, -24(%rsp)
    test %rax, %rax
    jz 4b
    mov %rsp, %rdx
    mov -16(%rsp), %rcx
    CALL_C tt_hook_enter_read
    LEAVE_ENTRY
    FIND_NEXT patch_read, %rax
END tt_patch_enter

FUNCTION tt_patch_count
    SAVE_FOR_ENTRY
    lea -24(%rsp), %rdi
    CALL_C tt_patched_count
    LEAVE_ENTRY
END tt_patch_count

// A return stub jumps here once it has pushed the original return address back in its place.
.macro LEAVE_EXIT
    mov -32(%rsp), %rax
    mov -40(%rsp), %rcx
    mov -56(%rsp), %rsi
    mov -64(%rsp), %rdi
    ret
.endm

.macro EXIT_THROUGH_C function, argument=%rsp
    mov %rdx, -48(%rsp)
    mov %r8, -72(%rsp)
    mov \argument, %rsi
    CALL_C \function
    mov -48(%rsp), %rdx
    mov -72(%rsp), %r8
    LEAVE_EXIT
.endm

.macro CHECK_PATCHED_RETURN other
    mov TT_THREAD_TOP(%rdi), %rcx
    cmp %rsp, TT_FRAME_SP(%rcx)
    jne \other
    cmp %rsp, TT_FRAME_SP - TT_FRAME_BYTES(%rcx)
    je \other
.endm

FUNCTION tt_patch_exit
    mov %rax, -32(%rsp)
    mov %rcx, -40(%rsp)
    mov %rsi, -56(%rsp)
    mov %rdi, -64(%rsp)
    ACQUIRE %rdi, %rsi, %rsp, 1f
    IF_READING_FIRST %rdi, 4f
    CHECK_PATCHED_RETURN 2f
    POP %rdi, %rsi, %rcx, %rax, 3f
    LEAVE_EXIT
3:  EXIT_THROUGH_C tt_hook_leave_timed
1:  xor %edi, %edi
2:  EXIT_THROUGH_C tt_patched_leave
4:  mov %rdx, %rcx
    READ_CYCLES %rax
    mov %rcx, %rdx
    CHECK_PATCHED_RETURN 2b
    EXIT_THROUGH_C tt_hook_leave_read, %rax
END tt_patch_exit

// Laid out as the host lays out a patched function and its trampoline.
FUNCTION tt_plans_subject
    jmp 1f
2:  ret
    .p2align 6
    .quad 0
1:  call *subject_slot(%rip)
    jmp *-24(%rsp)
    mov -96(%rsp), %r11
    jmp 2b
END tt_plans_subject

    .section .data.rel.ro, "aw"
    .p2align 3
subject_slot:
    .quad tt_patch_enter

    .section .note.GNU-stack, "", @progbits
