// A hand-written switch between stacks.
#pragma once

#include "common.h"

void switch_stacks(void **from, void *to);
__asm__(".text\n"
        ".globl switch_stacks\n"
        ".type switch_stacks, @function\n"
        "switch_stacks:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "ret\n"
        ".size switch_stacks, . - switch_stacks\n");

// Prepares a stack so that a switch to it enters `function`.
#define new_stack(top, function, return_address)                                                   \
    ((top)[-1] = (return_address), (top)[-2] = (void *)(function), (top)-8)
