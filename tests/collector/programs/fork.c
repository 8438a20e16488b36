// fork inside a nested call, with calls in both processes. Calls made before the fork,
// and the frames open during it, must be counted once.
// expect calls main 1
// expect calls before 100
// expect calls split 1
// expect calls in_child 200
// expect calls in_parent 300
// expect calls leaf 600
// expect edge main before 100
// expect edge main in_child 200
// expect edge main in_parent 300
// expect edge in_child leaf 200
// expect exit 0
#include "common.h"
#include <sys/wait.h>

COUNTED long leaf(long x) {
    return KEEP(x + 1);
}
COUNTED long before(long x) {
    return KEEP(leaf(x));
}
COUNTED long in_child(long x) {
    return KEEP(leaf(x));
}
COUNTED long in_parent(long x) {
    return KEEP(leaf(x));
}
COUNTED pid_t split(void) {
    return KEEP(fork());
}

int main(void) {
    long sum = 0;
    int status;
    for (int i = 0; i < 100; i++)
        sum = before(sum);
    pid_t child = split();
    CHECK(child >= 0);
    if (child == 0) {
        for (int i = 0; i < 200; i++)
            sum = in_child(sum);
        CHECK(sum == 300);
        return 0;
    }
    for (int i = 0; i < 300; i++)
        sum = in_parent(sum);
    CHECK(waitpid(child, &status, 0) == child && status == 0 && sum == 400);
    printf("fork sum=%ld\n", sum);
    return 0;
}
