// The steps of a call that was seen before, from the expected caller, which hooks.S and patches.S
// put together. timing/fast-path.h has them in C, and says why there are both.
//
// Where the processor may not guess that a load is independent of earlier stores, as in most
// virtual machines, every load waits for all their addresses. So the steps keep the chains of loads
// that lead to a store's address short, which matters as much as the number of instructions.
//
// In each, the function's stack pointer is 8(%rsp) on entry. They change %rax and the four
// registers below, which carry the fewest arguments; a brief call also changes %rdx.

#include "collector/runtime/x86_64/offsets.h"

#define THREAD %r8
#define SHARED %r9
#define ARC %r10
#define TOP %r11

// Where FIND keeps the state while it searches.
#define SPILL -96(%rsp)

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

// Goes to `other` unless the gate is plainly open. There "jb" tells that it is shut, and otherwise
// calls are brief. An ifunc resolver calls its hooks before the thread's storage is set up, so this
// comes first.
.macro CHECK_GATE other
    cmpb $TT_GATE_OPEN_BYTE, tt_gate + TT_GATE_AT(%rip)
    jne \other
.endm

// As tt_thread_take(), or goes to `busy`. With `link`, it leaves the state before that in TOP.
.macro ACQUIRE busy, link=0
    mov tt_local@gottpoff(%rip), SHARED
    mov %fs:(SHARED), THREAD
    mov %fs:TT_LOCAL_SHARED(SHARED), SHARED
    shrq TT_THREAD_IS_FREE(THREAD)
    jnc \busy
    .if \link
    mov TT_SHARED_STATE(SHARED), TOP
    .endif
    mov %rsp, TT_SHARED_STATE(SHARED)
.endm

// Leaves the thread's own reading of the cycle counter in %rdx. The steps after it overlap with it.
.macro READ_CYCLES
    rdtsc
    shl $32, %rdx
    sub TT_THREAD_ORIGIN(THREAD), %rax
    add %rax, %rdx
.endm

// Goes to `other` unless ARC has this key, which is in a register or in memory.
.macro MATCH key, field, other
    .ifc \key, %rdi
    cmp \key, \field(ARC)
    .else
    .ifc \key, %rcx
    cmp \key, \field(ARC)
    .else
    mov \key, %rax
    cmp %rax, \field(ARC)
    .endif
    .endif
    jne \other
.endm

// Finds the arc of a call that was seen before, if the top frame is plainly still its caller and
// there is room for another, or goes to `unknown`. It tries the call that came next last time, and
// then the SEARCH with the same id.
.macro FIND id, function, site, unknown
    test $1, %r11b // A signal handler may have left a stack pointer here; see signal-nesting.c.
    jz \unknown
    mov -1(TOP), ARC
    MATCH \site, TT_ARC_KEY_SITE, .Lsearch_\id
    MATCH \function, TT_ARC_KEY_FUNCTION, .Lsearch_\id
.Lfound_\id:
    mov TT_THREAD_TOP(THREAD), TOP
    mov TT_FRAME_SP(TOP), %rax
    sub %rsp, %rax
    sub TT_ARC_GAP(ARC), %rax
    cmp $TT_NEAR_BYTES, %rax
    jae \unknown
    cmp TT_THREAD_LIMIT(THREAD), TOP
    je \unknown
.endm

// As tt_tree_cached(). What it finds is expected the next time.
.macro SEARCH id, function, site, unknown
.Lsearch_\id:
    mov TOP, SPILL
    mov TT_ARC_LINK_TO_CONTEXT - 1(TOP), SHARED
    mov \function, TOP
    add TOP, TOP
    add \site, TOP
    imul $TT_HASH_FACTOR, TOP, TOP
    shr $TT_HASH_SHIFT, TOP
    add SHARED, TOP
    shr $3, TOP
.Lprobe_\id:
    and TT_THREAD_MASK(THREAD), TOP
    mov TT_THREAD_SLOTS(THREAD), ARC
    mov (ARC, TOP, 8), ARC
    test ARC, ARC
    jz \unknown
    MATCH \site, TT_ARC_KEY_SITE, .Lnext_\id
    MATCH \function, TT_ARC_KEY_FUNCTION, .Lnext_\id
    cmp SHARED, TT_ARC_FROM(ARC)
    jne .Lnext_\id
    mov SPILL, TOP
    mov TT_THREAD_SHARED(THREAD), SHARED
    mov ARC, -1(TOP)
    jmp .Lfound_\id
.Lnext_\id:
    inc TOP
    jmp .Lprobe_\id
.endm

// Fills in the next frame, and leaves the tick in %rax.
.macro NEXT_FRAME
    lea 8(%rsp), %rax
    add $TT_FRAME_BYTES, TOP
    mov %rax, TT_FRAME_SP(TOP)
    mov ARC, TT_FRAME_ARC(TOP)
    mov TT_SHARED_TICK(SHARED), %rax
    mov %rax, TT_FRAME_STAMP(TOP)
.endm

.macro RELEASE link, arc=ARC
    add $\link + 1, \arc
    mov \arc, TT_SHARED_STATE(SHARED)
    movq $1, TT_THREAD_IS_FREE(THREAD)
.endm

// Counts the call, opens its frame and releases the thread, or goes to `timed`.
.macro PUSH timed
    mov TT_ARC_CALLS(ARC), %rax
    cmp TT_ARC_NEXT_TIMED(ARC), %rax
    jae \timed
    NEXT_FRAME
    mov TOP, TT_THREAD_TOP(THREAD)
    and $1, %eax
    add %rax, TT_ARC_CALLS(ARC)
    RELEASE TT_ARC_FIRST
.endm

// The same for a brief call, with the clock in %rdx.
.macro PUSH_BRIEF timed
    NEXT_FRAME
    cmp TT_THREAD_SETTLED(THREAD), %rax
    jne \timed
    mov %rdx, TT_FRAME_START(TOP)
    mov TOP, TT_THREAD_TOP(THREAD)
    incq TT_ARC_CALLS(ARC)
    RELEASE TT_ARC_FIRST
.endm

// Goes to `timed` if the frame at TOP was timed, or has seen a tick.
.macro CHECK_STAMP timed
    mov TT_SHARED_TICK(SHARED), %rax
    cmp %rax, TT_FRAME_STAMP(TOP)
    jne \timed
.endm

// Closes the top frame. It needs no register, so that TOP can make way for the frame's arc.
.macro POP
    subq $TT_FRAME_BYTES, TT_THREAD_TOP(THREAD)
.endm

// Times the brief call at TOP and adds it to its arc, which it leaves in TOP, as brief.c does; or
// goes to `unusual`, where UNUSUAL_CYCLES has to follow. A usual call needs only the counter's low
// half. Its bucket is raised only with the thread's next call, because a store whose address waits
// for the clock would hold up the next read of the clock.
.macro ADD_BRIEF unusual
    rdtsc
    sub TT_THREAD_ORIGIN(THREAD), %eax
    sub TT_FRAME_START(TOP), %eax
    mov TT_FRAME_ARC(TOP), TOP
    cmp TT_ARC_USUAL_FROM(TOP), %rax
    jb \unusual
    cmp TT_ARC_USUAL_BELOW(TOP), %rax
    jae \unusual
    add %rax, TT_ARC_CYCLES(TOP)
    mov TT_ARC_SCALE(TOP), %rdx
    movzbl TT_SCALE_BUCKETS(%rdx, %rax), %eax
    add TT_ARC_BLOCK(TOP), %rax
    mov TT_SCALE_COST(%rdx), %rdx
    add %rdx, TT_THREAD_ORIGIN(THREAD)
    mov TT_THREAD_OWED(THREAD), %rdx
    mov %rax, TT_THREAD_OWED(THREAD)
    incq (%rdx)
.endm

// Leaves in %rax all the cycles of the call that ADD_BRIEF gave up on.
.macro UNUSUAL_CYCLES
    mov TT_THREAD_TOP(THREAD), TOP
    mov TT_FRAME_START(TOP), TOP
    add TT_THREAD_ORIGIN(THREAD), TOP
    add %r11d, %eax
    shl $32, %rdx
    add %rdx, %rax
    sub TOP, %rax
.endm
