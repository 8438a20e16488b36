// The entry and the exit of a patched function, which keep every register but the flags.
//
// A trampoline arrives with %r11 saved just below the stack pointer, where the red zone keeps it
// from signals, and with `resume`, its relocated instructions, in %r11. The entry builds a
// TtPatchEntry there:
//
//     entry %rsp ->  return address
//               -8   the program's %r11; on leaving, `resume`, for the return stub to call
//              -16   resume
//              -24   target
//              -32   the program's %rdi

.macro ENTRY name, handler
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 6
\name:
    .cfi_startproc
    endbr64
    lea -32(%rsp), %rsp
    .cfi_adjust_cfa_offset 32
    mov %rdi, (%rsp)
    mov %r11, 16(%rsp)
    lea 8(%rsp), %rdi
    call \handler
    mov %r11, %rdi
    mov 24(%rsp), %r11
    mov %rdi, 24(%rsp)
    mov (%rsp), %rdi
    lea 32(%rsp), %rsp
    .cfi_adjust_cfa_offset -32
    jmp *-24(%rsp)
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
ENTRY tt_patch_enter, tt_patched_enter
ENTRY tt_patch_count, tt_patched_count

// A return stub jumps here once it has pushed the original return address back in its place.
    .globl tt_patch_exit
    .hidden tt_patch_exit
    .type tt_patch_exit, @function
    .p2align 5
tt_patch_exit:
    .cfi_startproc
    push %rdi
    .cfi_adjust_cfa_offset 8
    lea 8(%rsp), %rdi
    call tt_patched_leave
    pop %rdi
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_endproc
    .size tt_patch_exit, . - tt_patch_exit

// Laid out as the host lays out a patched function and its trampoline.
    .globl tt_plans_subject
    .hidden tt_plans_subject
    .type tt_plans_subject, @function
    .p2align 6
tt_plans_subject:
    .cfi_startproc
    jmp 1f
2:  ret
    .p2align 6
    .quad 0
1:  mov %r11, -8(%rsp)
    lea 3f(%rip), %r11
    jmp *subject_slot(%rip)
3:  jmp 2b
    .cfi_endproc
    .size tt_plans_subject, . - tt_plans_subject

    .section .data.rel.ro, "aw"
    .p2align 3
subject_slot:
    .quad tt_patch_enter

    .section .note.GNU-stack, "", @progbits
