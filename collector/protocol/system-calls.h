// The system calls of x86-64 that plans lead to the runtime, which follows what they do.
#pragma once

#define TT_CALL_EXECVE 59
#define TT_CALL_PRCTL 157
#define TT_CALL_SECCOMP 317
#define TT_CALL_EXECVEAT 322

// Only the freestanding runtime needs these.
#define TT_CALL_CLONE 56
#define TT_CALL_FORK 57
#define TT_CALL_CLONE3 435
