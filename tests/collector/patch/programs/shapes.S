// Function entries that are hard to patch, written out so that no compiler changes them.
// shapes.c calls each.

#include "assembly.inc"

// Keeps the padding and the neighbours on one side out of a short jump's reach from the other.
.macro WALL
    .fill 140, 1, 0xF4
.endm

    .data
five:
    .long 5
remaining:
    .quad 0

    .text
    .p2align 4

// The distance to `five` is not the last field of the instruction.
FUNCTION relative
    cmpl $5, five(%rip)
    sete %al
    movzbl %al, %eax
    ret
END relative

FUNCTION branches
    test %edi, %edi
    js 1f
    mov $1, %eax
    ret
1:  mov $2, %eax
    ret
END branches

FUNCTION own_return_address
    mov (%rsp), %rax
    nopl (%rax)
    ret
END own_return_address

FUNCTION passes_return_address
    xor %eax, %eax
    xor %ecx, %ecx
    jmp own_return_address
END passes_return_address

    WALL

// Each returns 0 if its callee saw the true return address.
FUNCTION calls_first
    SAVE %rbx
    call own_return_address
1:  lea 1b(%rip), %rcx
    sub %rcx, %rax
    RESTORE %rbx
    ret
END calls_first

    WALL

FUNCTION calls_pointer_first
    SAVE %rbx
    SAVE %rbp
    SAVE %rcx
    call *8(%rdi)
1:  lea 1b(%rip), %rcx
    sub %rcx, %rax
    RESTORE %rcx
    RESTORE %rbp
    RESTORE %rbx
    ret
END calls_pointer_first

    WALL

// The call returns to byte 3, so only a short jump fits.
FUNCTION returns_into_jump
    SAVE %rbx
    call *%rdi
1:  lea 1b(%rip), %rcx
    sub %rcx, %rax
    RESTORE %rbx
    ret
END returns_into_jump
    .fill 8, 1, 0x90

    WALL

FUNCTION loops_to_entry
1:  incq (%rsi)
    dec %rdi
    jnz 1b
    mov (%rsi), %rax
    ret
END loops_to_entry

FUNCTION count_down
    decq remaining(%rip)
    mov remaining(%rip), %rax
    ret
END count_down

FUNCTION set_remaining
    mov %rdi, remaining(%rip)
    ret
END set_remaining

// These loops hold a call, so they cannot move; their branches are redirected.
FUNCTION loops_around_call
    SAVE %rbx
1:  call count_down
    test %rax, %rax
    jnz 1b
    RESTORE %rbx
    ret
END loops_around_call

    WALL

FUNCTION loops_from_afar
    SAVE %rbx
1:  call count_down
    .rept 50
    or %rax, %rax
    .endr
    jnz 1b
    RESTORE %rbx
    ret
END loops_from_afar

FUNCTION loops_through_cold
1:  incq (%rsi)
    dec %rdi
    jnz loops_through_cold.cold
    mov (%rsi), %rax
    ret
END loops_through_cold

    WALL

FUNCTION loops_through_cold.cold
    jmp 1b
END loops_through_cold.cold

// Its jump table leads back to its entry.
FUNCTION loops_by_table
1:  dec %rdi
    setz %al
    movzbl %al, %eax
    lea 3f(%rip), %rcx
    movslq (%rcx,%rax,4), %rax
    add %rcx, %rax
    jmp *%rax
2:  mov %rdi, %rax
    ret
END loops_by_table
    .section .rodata
    .p2align 2
3:  .long 1b - 3b, 2b - 3b, 0
    .text

    WALL

// Its jump table leads to byte 1.
FUNCTION table_into_jump
    SAVE %rbx
1:  dec %rdi
    setz %al
    movzbl %al, %eax
    lea 3f(%rip), %rcx
    movslq (%rcx,%rax,4), %rax
    add %rcx, %rax
    jmp *%rax
2:  mov %rdi, %rax
    RESTORE %rbx
    ret
END table_into_jump
    .section .rodata
3:  .long 1b - 3b, 2b - 3b, 0
    .text

// Another function enters it at byte 3.
FUNCTION shared_body
    mov %rdi, %rax
1:  add $1, %rax
    ret
END shared_body

    WALL

FUNCTION joins_shared_body
    lea 100(%rdi), %rax
    jmp 1b
END joins_shared_body

FUNCTION falls_through
    add $0x1000, %rdi
END falls_through

FUNCTION fallen_into
    lea 0x100(%rdi), %rax
    ret
END fallen_into

    WALL

FUNCTION landing_only
    endbr64
    ret
END landing_only

    WALL

// Room for its hop has to be made in its neighbour.
FUNCTION tiny_by_pointer
    mov %edi, %eax
    ret
END tiny_by_pointer

FUNCTION neighbour
    mov %edi, %eax
    add %edi, %eax
    add %edi, %eax
    add %edi, %eax
    add %edi, %eax
    ret
END neighbour

    WALL

FUNCTION one_byte
    ret
END one_byte

FUNCTION one_byte_by_pointer
    ret
END one_byte_by_pointer

    WALL

FUNCTION gives_carry
    cmp $0x1000, %rdi
    ret
END gives_carry

FUNCTION takes_carry
    mov $0, %eax
    adc $0, %eax
    ret
END takes_carry

FUNCTION uses_carry
    sub $0x108, %rsp
    .cfi_adjust_cfa_offset 0x108
    call gives_carry
    lea 0x108(%rsp), %rsp
    .cfi_adjust_cfa_offset -0x108
    jnc 1f
    jmp takes_carry
1:  xor %eax, %eax
    ret
END uses_carry

FUNCTION holds_data
    movzbl 1f(%rip), %eax
    ret
1:  .byte 6, 7, 0xFF, 0xFF
END holds_data

FUNCTION reads_own_code
    movzbl reads_own_code(%rip), %eax
    ret
END reads_own_code

FUNCTION calls_own_label
    call 1f
1:  pop %rax
    xor %eax, %eax
    ret
END calls_own_label

// It returns with a lower stack pointer, having taken its return address along, as DMD's alloca does.
FUNCTION grows_callers_frame
    mov %rsp, %rsi
    lea -64(%rsp), %rdi
    mov %rdi, %rsp
    movsq
    ret
END grows_callers_frame

// Returns by how much its frame grew.
FUNCTION has_growing_frame
    SAVE %rbp
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    call grows_callers_frame
    mov %rbp, %rax
    sub %rsp, %rax
    leave
    .cfi_def_cfa %rsp, 8
    ret
END has_growing_frame

// A caller that knows its callee may keep values in any register, as with gcc's -fipa-ra.
FUNCTION touches_nothing
    nopl 0x100(%rax)
    ret
END touches_nothing

#define SCRATCH rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
#define VECTORS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15

// Returns 0 if all of them survive. The stack is misaligned at the call, as gcc may leave it.
FUNCTION keeps_registers
    .set value, 1
    .irp number, VECTORS
    mov $value, %eax
    movq %rax, %xmm\number
    .set value, value + 1
    .endr
    .irp register, SCRATCH
    mov $value, %\register
    .set value, value + 1
    .endr
    call touches_nothing
    .set value, 17
    .irp register, SCRATCH
    sub $value, %\register
    or %\register, %rax
    .set value, value + 1
    .endr
    .set value, 1
    .irp number, VECTORS
    movq %xmm\number, %rcx
    sub $value, %rcx
    or %rcx, %rax
    .set value, value + 1
    .endr
    ret
END keeps_registers

    .section .note.GNU-stack, "", @progbits
