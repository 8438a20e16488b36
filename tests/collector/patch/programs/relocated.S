// A program in whose code the loader writes an address.
    .text
    .globl main
    .type main, @function
main:
    push %rbx
    mov $0, %ebx
    call relocated
    mov (%rax), %eax
    pop %rbx
    ret
    .size main, . - main

    .type relocated, @function
relocated:
    movabs $status, %rax
    ret
    .size relocated, . - relocated

    .section .rodata
    .p2align 3
status:
    .long 0
    // Its address is taken.
    .data
    .p2align 3
    .quad relocated

    .section .note.GNU-stack, "", @progbits
