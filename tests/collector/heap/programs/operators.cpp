// Every operator new, one that throws, and with -DPOOL one that hides its blocks.
#include "heap.h"

#include <new>

#ifdef POOL
alignas(64) static char pool[1 << 20];
static size_t used;

MEASURED void *operator new(size_t size) {
    return pool + (used += (size + 63) / 64 * 64) % (sizeof pool / 2);
}

MEASURED void operator delete(void *) noexcept {}
MEASURED void operator delete(void *, size_t) noexcept {}
#endif

struct alignas(64) Wide {
    char bytes[128];
};

extern "C" {

// 5 blocks of 4 + 40 + 8 + 128 + 256 bytes, none leaked.
MEASURED void each_once() {
    delete static_cast<int *>(keep(new int));
    delete[] static_cast<int *>(keep(new int[10]));
    delete static_cast<long *>(keep(new (std::nothrow) long));
    delete static_cast<Wide *>(keep(new Wide));
    delete[] static_cast<Wide *>(keep(new Wide[2]));
}

MEASURED void throws(size_t size) {
    try {
        keep(new char[size]);
    } catch (const std::bad_alloc &) {
    }
}

// 1,000 blocks of 4 bytes, leaked, from deeper than the operator that threw.
MEASURED void leaks() {
    char room[4096];
    keep(room);
    for (int i = 0; i < 1000; i++)
        keep(new int);
}
}

int main(int argc, char **) {
    each_once();
#ifndef POOL
    throws(static_cast<size_t>(argc) << 60);
#endif
    leaks();
    return 0;
}
