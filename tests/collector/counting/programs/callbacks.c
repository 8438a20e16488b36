// Calls that come from code that is not counted.
#include "hot.h"

enum { ITEMS = 100000 };

static long items[ITEMS], comparisons;

COUNTED int compare(const void *one, const void *other) {
    comparisons++;
    return (*(const long *)one > *(const long *)other) -
           (*(const long *)one < *(const long *)other);
}

COUNTED void left_out(void) {
    leaf();
    BARRIER();
}

COUNTED void first(void) {
    left_out();
    BARRIER();
}

COUNTED void second(void) {
    left_out();
    left_out();
    BARRIER();
}

int main(void) {
    for (long i = 0; i < ITEMS; i++)
        items[i] = i * 7919 % ITEMS;
    qsort(items, ITEMS, sizeof *items, compare);
    printf("%ld\n", comparisons);
    for (long i = 0; i < HOT; i++) {
        first();
        second();
    }
    return 0;
}
