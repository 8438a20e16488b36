// A system call by an instruction of the program's own.
#pragma once

#include "../../programs/common.h"

// As a library of system calls has it: the number is not known where the instruction is.
COUNTED long any_call(long number, long first, long second, long third) {
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r11", "memory");
    return number;
}
