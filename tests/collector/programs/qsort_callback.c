// A callback reached through uninstrumented libc frames. Sorting two elements takes one
// comparison, so the count does not depend on the algorithm.
// expect calls sort_pair 1000
// expect calls compare 1000
// expect calls key 2000
// expect edge main sort_pair 1000
// expect edge sort_pair compare 1000
// expect edge compare key 2000
// expect exit 0
#include "common.h"

COUNTED long key(const void *element) {
    return KEEP(*(const long *)element);
}

COUNTED int compare(const void *left, const void *right) {
    long a = key(left), b = key(right);
    return (a > b) - (a < b);
}

COUNTED long sort_pair(long a, long b) {
    long pair[] = {a, b};
    qsort(pair, 2, sizeof pair[0], compare);
    return pair[1] - pair[0];
}

int main(void) {
    long sum = 0;
    for (long i = 0; i < 1000; i++)
        sum += sort_pair(i, 500);
    CHECK(sum == 250000);
    printf("qsort_callback sum=%ld\n", sum);
    return 0;
}
