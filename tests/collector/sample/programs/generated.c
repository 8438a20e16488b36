// Runs x86-64 code that it made itself. With an argument it first names that code in a perf map:
// the file given, or its own under /tmp for "-". Prints its process id.
#include "spin.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret
static const unsigned char loop[] = {0x55, 0x48, 0x89, 0xE5, 0x48, 0xFF,
                                     0xCF, 0x75, 0xFB, 0x5D, 0xC3};

int main(int argc, char **argv) {
    void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, loop, sizeof loop);
    mprotect(code, 4096, PROT_READ | PROT_EXEC);
    char own[64];
    snprintf(own, sizeof own, "/tmp/perf-%d.map", getpid());
    FILE *map = argc > 1 ? fopen(strcmp(argv[1], "-") == 0 ? own : argv[1], "w") : NULL;
    if (map) {
        fprintf(map, "%lx %zx script: hot loop\n", (unsigned long)code, sizeof loop);
        fclose(map);
    }
    printf("%d\n", getpid());
    while (cpu_seconds() < 0.2)
        ((void (*)(long))code)(1000000);
    return 0;
}
