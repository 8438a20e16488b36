// Replaces its code with a copy in anonymous memory, as programs do to get huge pages, and works.
#include "spin.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names.
extern char _init[], etext[];

APART static void moved(void) {
    spin(0.1);
}

int main(void) {
    char *start = _init - (uintptr_t)_init % 4096;
    size_t size = (etext - start + 4095) & ~4095UL;
    char *copy =
        mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, start, size);
    if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) != start ||
        mprotect(start, size, PROT_READ | PROT_EXEC) != 0)
        return 1;
    moved();
    return 0;
}
