// Points the GS segment at data of its own, which no counter may touch. With -DPLUGIN it is only
// the part that does so, and with -DLOADER the rest.
#ifndef LOADER
#include <asm/prctl.h>
#include <sys/syscall.h>

long take_segment(void *base);

long take_segment(void *base) {
    long result = SYS_arch_prctl;
    __asm__ volatile("syscall" : "+a"(result) : "D"(ARCH_SET_GS), "S"(base) : "rcx", "r11");
    return result;
}
#endif

#ifndef PLUGIN
#include "hot.h"

#include <dlfcn.h>

static long data[4096];

int main(void) {
    repeat(HOT);
#ifdef LOADER
    long (*take_segment)(void *) = dlsym(dlopen("./segment.so", RTLD_NOW), "take_segment");
#endif
    data[0] = 42;
    CHECK(take_segment(data) == 0);
    repeat(HOT);
    long seen;
    __asm__ volatile("mov %%gs:0, %0" : "=r"(seen) : : "memory");
    CHECK(seen == 42);
    for (int i = 1; i < 4096; i++)
        CHECK(data[i] == 0);
    return 0;
}
#endif
