// Execs itself twice from a nested call: three program images under one process id.
// expect calls main 3
// expect calls leaf 300
// expect calls restart 2
// expect edge main leaf 300
// expect edge main restart 2
// expect exit 0
#include "common.h"

COUNTED long leaf(long x) {
    return KEEP(x + 1);
}

COUNTED long restart(const char *path, long sum) {
    char text[32];
    snprintf(text, sizeof text, "%ld", sum);
    return KEEP(execl(path, path, text, (char *)NULL));
}

int main(int argc, char **argv) {
    long sum = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    for (int i = 0; i < 100; i++)
        sum = leaf(sum);
    if (sum < 300)
        restart(argv[0], sum);
    CHECK(sum == 300);
    printf("exec_self sum=%ld\n", sum);
    return 0;
}
