// Follows the recording into the programs that this one starts.
#pragma once

// Makes an execve or execveat system call for the program, and returns what the kernel does.
long tt_exec_system_call(long number, const long arguments[6]);
