// Ways for a function to return, written out so that no compiler changes them. returns.c calls each.
//
// Most call `look` first, which notes what their return address is while they run. None is padded,
// unless it says so.

#include "assembly.inc"

.macro LOOK
    mov %rsp, %rdi
    xor %eax, %eax
    call look
.endm

// Too long to move with the entry.
.macro WORK
    .rept 12
    add $0, %rsi
    .endr
.endm

    .data
count:
    .long 0

    .text

// It keeps every other register.
FUNCTION look
    mov (%rdi), %rax
    mov %rax, seen(%rip)
    ret
END look

FUNCTION padded
    LOOK
    WORK
    mov $1, %eax
    jmp 1f
1:  ret
END padded
    .fill 4, 1, 0x90

FUNCTION has_epilogue
    LOOK
    SAVE %rbx
    WORK
    mov $2, %ebx
    mov %ebx, %eax
    RESTORE %rbx
    ret
END has_epilogue

FUNCTION returns_twice
    LOOK
    test $1, %sil
    jnz 1f
    mov $3, %eax
    ret
1:  mov $4, %eax
    ret
END returns_twice

// The branch that is moved leads to other instructions that are.
FUNCTION branches_to_return
    LOOK
    WORK
    mov $5, %eax
    test $1, %sil
    jz 1f
    ret
1:  add $0x100, %eax
    ret
END branches_to_return

FUNCTION moves_whole
    lea 1(%rsi), %rax
    add $2, %rax
    add $3, %rax
    ret
END moves_whole

// Its stub ends the frame that is left once `has_epilogue` has ended its own.
FUNCTION calls_last
    xor %eax, %eax
    xor %ecx, %ecx
    jmp has_epilogue
END calls_last

// The call moves with the entry, and returns to the original of what follows.
FUNCTION calls_at_once
    SAVE %rax
    call moves_whole
    add $1, %eax
    RESTORE %rcx
    ret
END calls_at_once

// The rest need a stub.
FUNCTION skips_prefix
    LOOK
    mov $9, %eax
    test $1, %sil
    jz 1f
    lock
1:  addl $1, count(%rip)
    ret
END skips_prefix

// The second half finds its result in the red zone.
FUNCTION jumps_by_return
    LOOK
    movq $10, -32(%rsp)
    pushq second_half(%rip)
    xor %eax, %eax
    ret
END jumps_by_return
    .fill 4, 1, 0x90
1:  mov -32(%rsp), %rax
    ret

    .data
second_half:
    .quad 1b
    .text

FUNCTION joins_at_return
    LOOK
    mov $7, %eax
    test $1, %sil
    jz 1f
    mov $8, %eax
1:  ret
END joins_at_return

// The padding is room for the jump of one "ret", but not also for that of the dead one.
FUNCTION has_dead_return
    LOOK
    WORK
    mov $11, %eax
    jmp 1f
1:  ret
    .fill 5, 1, 0x90
    ret
END has_dead_return

// %rdx points at a page that may not be read, and the handler must see this very instruction.
FUNCTION faults_last
    LOOK
    .globl faulting
    xor %eax, %eax
faulting:
    mov (%rdx), %eax
    ret
END faults_last

    .section .note.GNU-stack, "", @progbits
