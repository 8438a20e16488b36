// The code of a remote call, which the host copies into the process.
//
//                 iretq's frame: rip, cs, flags, rsp, ss
//                 the other fifteen registers
//     %rbp ->     the signal mask
//                 (padding)
//     %rsp ->     room for xsave, with its header zeroed
//
// %rbx is the function, %r13 and %r14 its arguments, and %r12 __errno_location or 0.
//
// rt_sigreturn would be shorter, but it makes the kernel forget how to resume an interrupted sleep.

#include <sys/syscall.h>

    .section .rodata
    .globl tt_remote_call_stub, tt_remote_call_stub_done, tt_remote_call_stub_end
    .hidden tt_remote_call_stub, tt_remote_call_stub_done, tt_remote_call_stub_end
    .globl tt_remote_call_stub_kernel
    .hidden tt_remote_call_stub_kernel

tt_remote_call_stub:
    or $-1, %eax
    or $-1, %edx
    xsave64 (%rsp)
    test %r12, %r12
    jz 1f
    call *%r12
    mov %rax, %r12
    mov (%r12), %r15d
1:  mov %r13, %rdi
    mov %r14, %rsi
    call *%rbx
    mov %rax, %rbx
    test %r12, %r12
    jz 2f
    mov %r15d, (%r12)
2:  or $-1, %eax
    or $-1, %edx
    xrstor64 (%rsp)
    // A host that still lives takes over at this call, with the result in %rbx.
    mov $SYS_getpid, %eax
    syscall
tt_remote_call_stub_done:
    mov %rbp, %rsp
    mov $SYS_rt_sigprocmask, %eax
    mov $2, %edi // SIG_SETMASK
    mov %rsp, %rsi
    xor %edx, %edx
    mov $8, %r10d
    syscall
    pop %rax
    .irp register, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    pop %\register
    .endr
    iretq

// A function that makes the system call whose number and arguments %rdi points at.
tt_remote_call_stub_kernel:
    mov (%rdi), %rax
    mov 16(%rdi), %rsi
    mov 24(%rdi), %rdx
    mov 32(%rdi), %r10
    mov 40(%rdi), %r8
    mov 48(%rdi), %r9
    mov 8(%rdi), %rdi
    syscall
    ret
tt_remote_call_stub_end:

    .section .note.GNU-stack, "", @progbits
