// Follows the recording into the programs that this one starts.
//
// On x86-64 the execve and execveat instructions are intercepted, whoever executes them. Where code
// cannot be changed, the runtime stands in for the C library's functions, and warns of wordexp().
#pragma once

// Makes an execve or execveat system call for the program, and returns what the kernel does.
long tt_exec_system_call(long number, const long arguments[6]);
