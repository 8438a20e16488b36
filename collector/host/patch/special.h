// The functions that are known by name to need special treatment.
#pragma once

typedef enum {
    TT_SPECIAL_NONE,
    TT_SPECIAL_GLUE,      // Start-up code, a profiling hook or a sanitizer's insides: not measured.
    TT_SPECIAL_MCOUNT,    // gprof's hook.
    TT_SPECIAL_FORKS,     // It may return in a new process.
    TT_SPECIAL_LOCKS,     // It may have to wait at any time, however short it has been.
    TT_SPECIAL_LEAF,      // As a library has it, it never calls back into the program.
    TT_SPECIAL_INTRINSIC, // A leaf that compilers call by themselves.
    TT_SPECIAL_SENSITIVE, // It returns twice, or acts on its caller's address.
} TtSpecial;

TtSpecial tt_special_function(const char *symbol);
