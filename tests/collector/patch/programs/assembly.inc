// What the functions that are written in assembly share.

.macro FUNCTION name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro SAVE register
    push \register
    .cfi_adjust_cfa_offset 8
.endm

.macro RESTORE register
    pop \register
    .cfi_adjust_cfa_offset -8
.endm
