// Allocates as it is told, one letter at a time, and echoes each. A second thread never stops.
#include "heap.h"

#include <pthread.h>

static void *blocks[100];
static int count;

MEASURED void allocates(void) {
    blocks[count++] = keep(malloc(1000));
}

MEASURED void grows(void) {
    blocks[0] = keep(realloc(blocks[0], 5000));
}

MEASURED void *churns(void *unused) {
    for (;;) {
        for (int i = 0; i < 100; i++)
            free(keep(realloc(keep(malloc(10)), 2000)));
        usleep(100);
    }
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, churns, NULL);
    for (char command; read(STDIN_FILENO, &command, 1) == 1;) {
        if (command == 'a')
            allocates();
        else if (command == 'f')
            free(blocks[--count]);
        else if (command == 'g')
            grows();
        REQUIRE(write(STDOUT_FILENO, &command, 1) == 1);
    }
    return 0;
}
