// A 32-bit program that echoes its input, and needs no 32-bit C library to be built.
    .globl _start
_start:
    mov %esp, %ecx
    mov $1, %edx
    mov $3, %eax // read
    xor %ebx, %ebx
    int $0x80
    cmp $1, %eax
    jne 1f
    mov $4, %eax // write
    inc %ebx
    int $0x80
    jmp _start
1:  mov $1, %eax // exit
    int $0x80

    .section .note.GNU-stack, "", @progbits
