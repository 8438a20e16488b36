// The routines that generated code calls in the freestanding runtime; protocol/stubs.h draws the
// callers. They keep all registers, and none touches the vector ones.
//
// Those for C save registers below the stack pointer. A goroutine's stack may end right there, so
// those for Go use %r12 and %r13, which are free at its calls, and go on on the task's own stacks.

#include "collector/protocol/system-calls.h"
#include "collector/runtime/freestanding/offsets.h"
#include "collector/runtime/x86_64/steps.inc"

#define KEY %r12
#define CHAINED %r13
#define TARGET -8(%rsp)
#define RED_ZONE 128

.macro CALL_C function, first
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbp
    pushq %\register
    .endr
    mov %rsp, %rbp
    and $-16, %rsp
    .ifnb \first
    lea \first, %rdi
    .endif
    call \function
    mov %rbp, %rsp
    .irp register, rbp, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    popq %\register
    .endr
.endm

// As in x86_64/counting.S, but it always leaves the flags at "less or equal": no call is timed.
.macro LOOK_UP name, slowly, address, jumps=0, go=0
FUNCTION \name
    .if !\go
    mov %r12, -16(%rsp)
    mov %r13, -24(%rsp)
    .endif
    CHECK_GATE 4f
    mov (%rsp), KEY
    rol $32, KEY
    .ifnb \address
    xor \address, KEY
    .endif
    imul $TT_COUNTER_FACTOR, KEY, CHAINED
    shr $TT_COUNTER_SHIFT_BITS - 3, CHAINED
    and $8 * (TT_TASK_BUCKETS - 1), CHAINED
    add %gs:0, CHAINED
    add $TT_TASK_TABLE, CHAINED
1:  mov (CHAINED), CHAINED
    test CHAINED, CHAINED
    jz 5f
    cmp KEY, TT_CHAINED_COUNTER + TT_COUNTER_KEY(CHAINED)
    jne 1b
    incl TT_CHAINED_COUNTER + TT_COUNTER_OWN(CHAINED)
    jg 5f
    .if \jumps
    mov TT_CHAINED_COUNTER + TT_COUNTER_BODY(CHAINED), KEY
    mov KEY, TARGET
    .endif
4:  xor %r12d, %r12d
    .if !\go
    mov -16(%rsp), %r12
    mov -24(%rsp), %r13
    .endif
    ret

5:  mov %rsp, %r12
    .if \go
    // The top word of a level says whether it is taken.
    mov %gs:0, %r13
    add $TT_TASK_FIRST_LEVEL - 8, %r13
    .rept TT_TASK_LEVELS
    add $TT_TASK_LEVEL_SIZE, %r13
    lock btsl $0, (%r13)
    jnc 6f
    .endr
    jmp 4b
6:  mov %r13, %rsp
    .else
    sub $24, %rsp
    .endif
    CALL_C \slowly, -8(%r12)
    mov %r12, %rsp
    .if \go
    movl $0, (%r13)
    .endif
    jmp 4b
END \name
.endm

// Makes a TtSystemCallFrame of the registers and %r11, calls `function` with that and the task in
// %rcx, and goes on as the frame then says. Nothing stays on any stack.
.macro HAND_OVER function, go, cloning
    .if \go
    mov %rsp, TT_TASK_STACK_TOP - 8(%rcx)
    lea TT_TASK_STACK_TOP - 8(%rcx), %rsp
    .else
    lea -RED_ZONE(%rsp), %rsp
    .endif
    pushfq
    .irp register, rbp, r11, rax, r9, r8, r10, rdx, rsi, rdi
    pushq %\register
    .endr
    mov %rsp, %rbp
    mov %rsp, %rdi
    mov %rcx, %rsi
    lea \cloning(%rip), %rdx
    and $-16, %rsp
    cld
    call \function
    mov %rbp, %rsp
    .irp register, rdi, rsi, rdx, r10, r8, r9, rax, rcx, rbp
    popq %\register
    .endr
    popfq
    .if \go
    popq %rsp
    .else
    lea RED_ZONE(%rsp), %rsp
    .endif
    jmp *%rcx
.endm

// As in x86_64/system-call.S. It changes no flag.
.macro SYSTEM_CALL name, go
FUNCTION \name
    mov %rcx, %r11
    .irp number, TT_CALL_CLONE, TT_CALL_CLONE3, TT_CALL_FORK, TT_CALL_EXECVE, TT_CALL_EXECVEAT, \
        TT_CALL_PRCTL, TT_CALL_SECCOMP
    lea -\number(%rax), %ecx
    jrcxz 2f
    .endr
1:  jmp *%r11
2:  mov tt_gate + TT_GATE_AT(%rip), %rcx
    jrcxz 1b
    mov %gs:0, %rcx
    HAND_OVER tt_system_call_begin, \go, 3f

3:  syscall
    mov %rax, %rcx
    jrcxz 4f
    mov %gs:8, %rcx
    jmp 5f
4:  mov %gs:0, %rcx
5:  HAND_OVER tt_clones_finish, \go, 3b
END \name
.endm

    .text
    LOOK_UP tt_entry_by_caller, tt_count_slowly_by_caller, 8(%rsp)
    LOOK_UP tt_entry_by_site, tt_count_slowly_by_site
    LOOK_UP tt_entry_by_target, tt_count_slowly_by_target, TARGET, jumps=1
    LOOK_UP tt_entry_go_by_caller, tt_count_slowly_by_caller, 8(%rsp), go=1
    LOOK_UP tt_entry_go_by_site, tt_count_slowly_by_site, go=1
    SYSTEM_CALL tt_entry_system_call, 0
    SYSTEM_CALL tt_entry_go_system_call, 1

FUNCTION tt_entry_loader_changed
    CALL_C tt_loaded_update
    ret
END tt_entry_loader_changed

// It runs on a signal stack, with the handler's arguments.
FUNCTION tt_entry_go_signal
    CALL_C tt_go_signal_begin
    ret
END tt_entry_go_signal

FUNCTION tt_call_on_stack
    pushq %rbp
    mov %rsp, %rbp
    mov %rdx, %rsp
    call *%rsi
    leaveq
    ret
END tt_call_on_stack

    .section .note.GNU-stack, "", @progbits
