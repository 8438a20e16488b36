// Where the program's code goes on its way to a "syscall" that may be one to intercept; the host's
// patch/x86_64/intercepts.c draws the way. %rcx holds that instruction's address, and like %r11 is
// free, as the instruction overwrites it. All other registers and the flags are kept.
//
//              the program's red zone, 128 bytes
//              the flags, the address and %rbp
//    %rbp ->
//              %r9, %r8, %r10, %rdx, %rsi and %rdi, which are the arguments from the bottom up

#include "collector/protocol/system-calls.h"
#include "collector/runtime/x86_64/steps.inc"

#define RED_ZONE 128
#define SYSCALL_SIZE 2

// It changes no flag.
.macro INTERCEPT number
    lea -\number(%rax), %ecx
    jrcxz 1f
.endm

    .text
    .hidden tt_patch_system_call
FUNCTION tt_patch_system_call
    .cfi_signal_frame // The caller stands at the instruction, not after a call.
    .cfi_def_cfa_offset 0
    .cfi_register rip, rcx
    mov %rcx, %r11
    .cfi_register rip, r11
    INTERCEPT TT_CALL_EXECVE
    INTERCEPT TT_CALL_EXECVEAT
    INTERCEPT TT_CALL_PRCTL
    INTERCEPT TT_CALL_SECCOMP
    jmp *%r11

1:  lea -RED_ZONE(%rsp), %rsp
    .cfi_adjust_cfa_offset RED_ZONE
    pushfq
    .cfi_adjust_cfa_offset 8
    pushq %r11
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset rip, 0
    pushq %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    .irp register, r9, r8, r10, rdx, rsi, rdi
    pushq %\register
    .endr
    mov %eax, %edi
    mov %rsp, %rsi
    and $-16, %rsp
    cld
    call tt_intercept_system_call
    lea -48(%rbp), %rsp
    .irp register, rdi, rsi, rdx, r10, r8, r9
    popq %\register
    .endr
    popq %rbp
    .cfi_def_cfa rsp, RED_ZONE + 16
    .cfi_restore rbp
    popq %rcx
    .cfi_adjust_cfa_offset -8
    .cfi_register rip, rcx
    popfq
    .cfi_adjust_cfa_offset -8
    lea RED_ZONE(%rsp), %rsp
    .cfi_def_cfa_offset 0
    lea SYSCALL_SIZE(%rcx), %rcx
    jmp *%rcx
END tt_patch_system_call

    .section .note.GNU-stack, "", @progbits
