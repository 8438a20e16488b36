// Closes every descriptor, moves to an unwritable directory and clears its environment, then
// checks that nobody writes to the reused descriptors. Only the exit status reports that part.
// expect calls before 1000
// expect calls detach 1
// expect calls after 100000
// expect edge main before 1000
// expect edge main after 100000
// expect exit 0
#include "common.h"
#include <sys/mman.h>

enum { REUSED = 16 };

COUNTED long before(long x) {
    return KEEP(x + 1);
}
COUNTED long after(long x) {
    return KEEP(x + 1);
}

COUNTED void detach(void) {
    closefrom(0);
    CHECK(chdir("/proc") == 0);
    CHECK(clearenv() == 0);
    for (int fd = 0; fd < REUSED; fd++)
        CHECK(memfd_create("reused", 0) == fd);
}

int main(void) {
    long sum = 0;
    for (int i = 0; i < 1000; i++)
        sum = before(sum);
    printf("daemon_like sum=%ld\n", sum);
    fflush(stdout);
    detach();
    for (int i = 0; i < 100000; i++)
        sum = after(sum);
    CHECK(sum == 101000);
    for (int fd = 0; fd < REUSED; fd++)
        CHECK(lseek(fd, 0, SEEK_END) == 0);
    return 0;
}
