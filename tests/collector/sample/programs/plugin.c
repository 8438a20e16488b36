// A plugin whose function is called NAME, or with -DLOADER a program that runs plugins in turn.
#include "spin.h"

#include <dlfcn.h>

#ifdef LOADER
int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW);
        ((void (*)(void))dlsym(plugin, "run"))();
        dlclose(plugin);
    }
    return 0;
}
#else
APART static void NAME(void) {
    spin(0.2);
}

void run(void);
void run(void) {
    NAME();
    STAY();
}
#endif
