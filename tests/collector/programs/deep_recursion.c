// Recursion 100,000 frames deep, with a call at the bottom and more calls afterwards.
// expect calls descend 100000
// expect calls bottom 1
// expect calls after 10
// expect edge descend descend 99999
// expect edge descend bottom 1
// expect edge main after 10
// expect exit 0
#include "common.h"

COUNTED long bottom(void) {
    return KEEP(0);
}
COUNTED long descend(long n) {
    return KEEP(n == 1 ? bottom() : descend(n - 1)) + n;
}
COUNTED long after(long sum) {
    return KEEP(sum + 1);
}

int main(void) {
    long sum = descend(100000);
    for (int i = 0; i < 10; i++)
        sum = after(sum);
    CHECK(sum == 5000050010);
    printf("deep_recursion sum=%ld\n", sum);
    return 0;
}
