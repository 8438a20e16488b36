// A program that cannot be patched. With arguments it forbids writable code and executes them.
// With -DREWRITES it changes its own code before any constructor runs.
#include "common.h"

#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1, UNSUPPORTED = 77 };

// It begins with "mov $1, %eax".
COUNTED static int answer(void) {
    BARRIER();
    return 1;
}

#ifdef REWRITES
// The C library cannot be called yet.
static int (*rewrite(void))(void) {
    long result = SYS_mprotect;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"((uintptr_t)answer & -4096), "S"(4096),
                       "d"(PROT_READ | PROT_WRITE | PROT_EXEC)
                     : "rcx", "r11", "memory");
    char *volatile code = (char *)answer;
    code[1] = 2;
    return answer;
}

int ask(void) __attribute__((ifunc("rewrite")));
#else
#define ask answer
#endif

int main(int argc, char **argv) {
    if (argc > 1) {
        if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) != 0)
            return UNSUPPORTED;
        execv(argv[1], argv + 1);
    }
    printf("%d\n", ask());
    return 0;
}
