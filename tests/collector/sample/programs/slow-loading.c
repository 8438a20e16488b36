// The loader takes long to relocate the LIBRARY, which it does before Ticktree's runtime. The
// program covers the low addresses that the runtime's pointers hold until then.
#include <sys/syscall.h>
#include <time.h>

#ifdef LIBRARY

static void chosen(void) {}

static void (*choose(void))(void) {
    long number = SYS_nanosleep;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(&(struct timespec){.tv_nsec = 300000000}), "S"(0)
                     : "rcx", "r11", "memory");
    return chosen;
}

static void indirect(void) __attribute__((ifunc("choose")));

void in_library(void) {
    indirect();
}

#else

__asm__(
    ".section .rodata\n.fill 3000000, 8, 1\n.section .text.unlikely\n.skip 4000000, 0xCC\n.text");

void in_library(void);

__attribute__((noipa)) static void leaf(void) {}

__attribute__((noipa)) static void spins(void) {
    while (clock() < CLOCKS_PER_SEC / 10)
        for (volatile int i = 0; i < 100000; i++)
            leaf();
}

int main(void) {
    in_library();
    spins();
    return 0;
}

#endif
