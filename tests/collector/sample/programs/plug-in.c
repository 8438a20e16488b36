// As a library it sleeps. As a program it works for a while, loads that library and calls it at
// once.
#include <dlfcn.h>
#include <time.h>
#include <unistd.h>

int naps_in_plug_in(void) {
    return usleep(80000) != 0;
}

int main(int argc, char **argv) {
    while (clock() < CLOCKS_PER_SEC / 20)
        continue;
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    int (*nap)(void) = library ? (int (*)(void))dlsym(library, "naps_in_plug_in") : NULL;
    return !nap || nap() != 0;
}
