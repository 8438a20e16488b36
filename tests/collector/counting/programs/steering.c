// Pauses and regions of the C API around calls that are only counted.
#include "hot.h"

#include <ticktree.h>

int main(void) {
    repeat(HOT);
    for (int i = 0; i < 100; i++) {
        ticktree_pause();
        repeat(12345);
        ticktree_resume();
        repeat(1000);
    }
    ticktree_region_begin("phase");
    repeat(HOT);
    usleep(50000);
    ticktree_region_end();
    ticktree_pause();
    repeat(HOT);
    return 0;
}
