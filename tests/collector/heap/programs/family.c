// Every function of the malloc family, and every way that realloc can end.
#define _GNU_SOURCE
#include "heap.h"

#include <malloc.h>
#include <stdint.h>

static volatile size_t too_much = SIZE_MAX / 2, nothing = 0;

// 7 blocks of 1 + 2 + 4 + 8 + 16 + 32 + 64 bytes, all temporary.
MEASURED void each_once(void) {
    void *block = NULL;
    free(keep(malloc(1)));
    free(keep(calloc(2, 1)));
    free(keep(realloc(keep(NULL), 4)));
    free(keep(memalign(64, 8)));
    free(keep(valloc(16)));
    free(keep(aligned_alloc(32, 32)));
    REQUIRE(posix_memalign(&block, 64, 64) == 0);
    free(keep(block));
}

// Nothing.
MEASURED void fails(void) {
    void *block = keep(&block);
    REQUIRE(!keep(malloc(too_much)) && !keep(calloc(too_much, 4)));
    REQUIRE(posix_memalign(&block, 3, 8) != 0);
    free(keep(NULL));
}

// 100 bytes, which a failed realloc leaves leaked.
MEASURED void *fails_to_grow(void) {
    void *block = keep(malloc(100));
    REQUIRE(!keep(realloc(keep(block), too_much)) && !keep(reallocarray(keep(block), too_much, 4)));
    return keep(block);
}

// 10 bytes, which are no longer its own at the peak.
MEASURED void *begins(void) {
    return keep(malloc(10));
}

// 3 blocks of 1,000 + 2,000 + 3,000,000 bytes. The last is there at the peak, and none leaks.
MEASURED void grows(void *block) {
    block = keep(realloc(block, 1000));
    block = keep(reallocarray(block, 2, 1000));
    block = keep(realloc(block, 3000000));
    REQUIRE(!keep(realloc(block, nothing)));
}

// 2 blocks of 5 bytes, of which only the second is temporary.
MEASURED void overlaps(void) {
    void *first = keep(malloc(5)), *second = keep(malloc(5));
    free(first);
    free(second);
}

// 6 bytes that the C library allocates for it, leaked.
MEASURED void copies(void) {
    keep(strdup("hello"));
}

// 7 bytes, leaked. It ends in a jump, so no stack shows it.
MEASURED void *jumps(size_t size) {
    return malloc(size);
}

// A buffer that is the C library's.
MEASURED void prints(void) {
    keep((void *)(intptr_t)puts("done"));
}

// An argument adds one allocation.
int main(int argc, char **argv) {
    if (argc > 1)
        free(begins());
    each_once();
    fails();
    fails_to_grow();
    grows(begins());
    overlaps();
    copies();
    keep(jumps(7));
    prints();
    return 0;
}
