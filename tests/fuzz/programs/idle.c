// A process with small modules for the target "requests" to ask about. It needs no C library, and
// does nothing until its input ends. With -DNAME this is a library that defines that function.
#include <sys/syscall.h>

void plain(void), hooked(void), elsewhere(void), trace_pro(long length, const char *name);

#ifdef NAME
void NAME(void) {
#ifdef TRACED
    trace_pro(6, "traced");
#endif
    elsewhere();
}
#else
void traced(void), begin(void);

static long call(long number, void *buffer) {
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(0), "S"(buffer), "d"(1)
                     : "rcx", "r11", "memory");
    return number;
}

void begin(void) {
    char byte = 0;
    call(SYS_write, &byte); // Its input is a socket, and this says that all is loaded.
    call(SYS_read, &byte);
    call(SYS_exit, 0);
    plain();
    hooked();
    traced();
    elsewhere();
}
#endif
