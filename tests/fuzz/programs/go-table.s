# Go's table for one function, as data/symbols/go-table.c reads it. Go's own programs take a megabyte.
    .text
code:
    sub $24, %rsp
    add $24, %rsp
    ret
end:
    .section .gopclntab, "aw"
table:
    .long 0xFFFFFFF1
    .byte 0, 0, 1, 8
    .quad 1, 0, code, names - table, 0, 0, values - table, index - table
names:
    .asciz "main.work"
values:
    .byte 0, 2, 4, 48, 4, 47, 1, 0
    .balign 4
index:
    .long 0, record - index, end - code, 0
record:
    .long 0, 0, 0, 0, 1
