// Many calls that are far shorter than a tick, and then what the argument asks for.
#include "../../programs/common.h"
#include <dlfcn.h>
#include <string.h>

static void (*pause_recording)(void), (*resume_recording)(void);

COUNTED void spin(int steps) {
    unsigned long x = 1;
    for (int i = 0; i < steps; i++) {
        x = x * 6364136223846793005UL + 1;
        __asm__ volatile("" : "+r"(x));
    }
}

COUNTED void light(void) {
    spin(100);
    BARRIER();
}

COUNTED void heavy(void) {
    spin(3000);
    BARRIER();
}

COUNTED void idles_unseen(void) {
    pause_recording();
    for (int i = 0; i < 30000; i++)
        KEEP(i);
    resume_recording();
}

// Its calls are all alike to a hook until the last.
COUNTED void hangs(int last) {
    if (last)
        __asm__ volatile("1: jmp 1b");
}

int main(int argc, char **argv) {
    for (int i = 0; i < 20000; i++) {
        light();
        heavy();
    }
    if (strcmp(argv[1], "pause") == 0) {
        pause_recording = (void (*)(void))dlsym(RTLD_DEFAULT, "ticktree_pause");
        resume_recording = (void (*)(void))dlsym(RTLD_DEFAULT, "ticktree_resume");
        for (int i = 0; i < 2000; i++)
            idles_unseen();
    } else if (strcmp(argv[1], "hang") == 0) {
        ualarm(300000, 0);
        for (int i = 1000; i >= 0; i--)
            hangs(i == 0);
    }
    return 0;
}
