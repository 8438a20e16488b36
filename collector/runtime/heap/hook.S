// Stands between an allocator's entry and its body; protocol/heap.h draws the way here.
//
// Every register is kept, since a compiler that sees the allocator's source knows which of them it
// leaves alone. The frame is a TtHeapCall:
//
//       152   the return address
//       144   %r11
//       136   the allocator's body
//       128   %rbp
//        64   %rdi, then %rsi, %rdx, %rcx, %r8, %r9, %r10 and %rax
//    %rsp ->  notes

#define SIZE 152
#define BODY 136
#define R11 144

.macro SAVE
    .set at, 64
    .irp register, rdi, rsi, rdx, rcx, r8, r9, r10, rax
    mov %\register, at(%rsp)
    .set at, at + 8
    .endr
    mov %rsp, %rdi
.endm

.macro RESTORE
    .set at, 64
    .irp register, rdi, rsi, rdx, rcx, r8, r9, r10, rax
    mov at(%rsp), %\register
    .set at, at + 8
    .endr
    mov R11(%rsp), %r11
.endm

    .text
    .globl tt_heap_hook, tt_heap_hook_end
    .hidden tt_heap_hook, tt_heap_hook_end
    .type tt_heap_hook, @function
    .p2align 6
tt_heap_hook:
    .cfi_startproc
    sub $SIZE, %rsp
    .cfi_adjust_cfa_offset SIZE
    mov %r11, BODY(%rsp)
    mov %rbp, 128(%rsp)
    SAVE
    call tt_heap_enter
    test %al, %al
    RESTORE
    jnz 1f
    .cfi_remember_state
    add $SIZE, %rsp
    .cfi_adjust_cfa_offset -SIZE
    jmp *BODY - SIZE(%rsp)

    .cfi_restore_state
1:  call *BODY(%rsp)
    mov %r11, R11(%rsp)
    SAVE
    call tt_heap_leave
    RESTORE
    add $SIZE, %rsp
    .cfi_adjust_cfa_offset -SIZE
    ret
    .cfi_endproc
    .size tt_heap_hook, . - tt_heap_hook
tt_heap_hook_end:

    .section .note.GNU-stack, "", @progbits
