// Replaces malloc with an instrumented one, so a collector that allocates re-enters itself.
// libc may allocate too, so only the program's own edges to malloc and free are expected.
// flags: -fno-builtin
// expect calls use_block 1000
// expect edge main use_block 1000
// expect edge use_block malloc 1000
// expect edge use_block free 1000
// expect exit 0
#include "common.h"
#include <stdatomic.h>
#include <string.h>

enum { HEADER = 16, ARENA_SIZE = 256 << 20 };

static _Alignas(HEADER) char arena[ARENA_SIZE];
static atomic_size_t used;

COUNTED void *malloc(size_t size) {
    if (size > ARENA_SIZE)
        return NULL;
    size_t span = HEADER + (size + HEADER - 1) / HEADER * HEADER;
    size_t offset = atomic_fetch_add(&used, span);
    if (offset + span > ARENA_SIZE)
        return NULL;
    memcpy(arena + offset, &size, sizeof size);
    return arena + offset + HEADER;
}

// Blocks are never reused, so each new one is already zero.
COUNTED void free(void *block) {
    KEEP((long)block);
}

COUNTED void *calloc(size_t count, size_t size) {
    return __builtin_mul_overflow(count, size, &size) ? NULL : (void *)KEEP((long)malloc(size));
}

COUNTED void *realloc(void *old, size_t size) {
    void *block = malloc(size);
    size_t old_size = old ? *(size_t *)((char *)old - HEADER) : 0;
    if (block && old)
        memcpy(block, old, old_size < size ? old_size : size);
    return block;
}

COUNTED long use_block(long value) {
    long *block = malloc(sizeof *block);
    CHECK((char *)block > arena && (char *)block < arena + ARENA_SIZE);
    value = *block = value + 1;
    free(block);
    return KEEP(value);
}

int main(void) {
    long sum = 0;
    for (int i = 0; i < 1000; i++)
        sum = use_block(sum);
    CHECK(sum == 1000);
    printf("own_malloc sum=%ld\n", sum);
    return 0;
}
