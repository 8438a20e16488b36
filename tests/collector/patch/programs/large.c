// Has SIZE bytes of code around its functions, calls them, and prints the file that they lie in.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef CALLS
#define CALLS 10
#endif

#define TEXT_OF(number) #number
#define IN_ORDER __attribute__((noipa, no_reorder))

// Half of them, in instructions of eight bytes that do nothing.
#define FILLER(name, size)                                                                         \
    __asm__(".text\n" name ": .cfi_startproc\n.fill " TEXT_OF(size) " / 16, 8, 0x841F0F\n"         \
                                                                    "ret\n.cfi_endproc")

FILLER("before", SIZE);

IN_ORDER static void leaf(void) {}

IN_ORDER static void middle(void) {
    for (int i = 0; i < CALLS; i++)
        leaf();
}

FILLER("after", SIZE);

#ifdef SITES
__asm__(".text\nsites: .cfi_startproc\n.rept 2000\ncall leaf\n.endr\nret\n.cfi_endproc");
#endif

// Ticktree maps no code over that of a program which holds this file's name.
static FILE *open_mappings(void) {
#ifdef LOOKS
    return fopen("/proc/self/maps", "r");
#else
    volatile char name[] = "/proc/self/?aps";
    name[strlen("/proc/self/")] = 'm';
    return fopen((const char *)name, "r");
#endif
}

int main(int argc, char **argv) {
#ifdef NAPS
    usleep(1500000);
#endif
    for (long i = argc == 2 ? strtol(argv[1], NULL, 10) : 1; i > 0; i--)
        middle();
    char line[1024], *rest;
    for (FILE *mappings = open_mappings(); fgets(line, sizeof line, mappings);)
        if (strtoul(line, &rest, 16) <= (size_t)leaf && strtoul(rest + 1, NULL, 16) > (size_t)leaf)
            printf("leaf is in %s", line);
        else if (strstr(line, ".ticktree-plan"))
            puts("stubs are in a file");
    return 0;
}
