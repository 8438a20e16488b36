#include "collector/runtime/patch/pages.h"

#include "collector/runtime/base/system.h"
#include "collector/runtime/x86_64/code.h"

#include <sys/mman.h>

#define REACH (0x7FFFFFFFUL - TT_CODE_PAGE)

// Below this, a mapping would let a null pointer with an offset go unnoticed.
#define LOWEST 0x40000UL

static uintptr_t page_below(uintptr_t address) {
    return address & -(uintptr_t)TT_CODE_PAGE;
}

static uintptr_t page_above(uintptr_t address) {
    return page_below(address + TT_CODE_PAGE - 1);
}

// Takes the range at `hint` if it is free, or else the kernel's choice if that is within bounds.
static void *map_between(uintptr_t hint, size_t size, uintptr_t low, uintptr_t high) {
    long address = TT_SYSCALL(SYS_mmap, hint, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address < 0)
        return NULL;
    if ((uintptr_t)address >= low && (uintptr_t)address + size <= high)
        return (void *)address;
    TT_SYSCALL(SYS_munmap, address, size);
    return NULL;
}

// A program's heap grows up from its end. So the search goes down from the module's start, and
// then down from as far above it as a jump reaches.
void *tt_pages_map_near(uintptr_t start, uintptr_t end, size_t size) {
    size = page_above(size);
    if (end - start + size > REACH)
        return NULL;
    uintptr_t low = end > REACH + LOWEST ? page_above(end - REACH) : LOWEST;
    uintptr_t high = page_below(start + REACH);
    const uintptr_t ranges[][2] = {{page_below(start), low}, {high, end}};
    for (int i = 0; i < 2; i++) {
        uintptr_t top = ranges[i][0], bottom = ranges[i][1];
        for (uintptr_t gap = 0; top >= bottom + gap + size;
             gap = page_above(gap + gap / 16 + 65536)) {
            void *memory = map_between(top - gap - size, size, low, high);
            if (memory)
                return memory;
        }
    }
    return NULL;
}

bool tt_pages_protect(uintptr_t address, size_t size, uint64_t protection) {
    uintptr_t start = page_below(address);
    return TT_SYSCALL(SYS_mprotect, start, page_above(address + size) - start, protection) == 0;
}
