// Intercepts the program's system calls that start a program or install a seccomp filter.
//
// Where code can be patched, they are led here from the instruction itself, in the C library too.
// Elsewhere the stand-ins for the C library's functions see most of them.
#pragma once

// Makes the call for the program, and returns what the kernel does.
long tt_intercept_system_call(long number, const long arguments[6]);
