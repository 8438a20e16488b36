// Regions, one of them left by an exception, and a pause.
// Calls: load 3, parse 3, "phase" 1, "item" 3, "early" 1; none of hidden.
#include <ticktree.h>

#define APART extern "C" __attribute__((noinline))

static volatile int sink;

APART void load() {
    sink = sink + 1;
}

APART void parse() {
    sink = sink + 2;
}

APART void hidden() {
    sink = sink + 3;
}

APART void fail() {
    TICKTREE_REGION("early");
    throw 1;
}

int main() {
    try {
        fail();
    } catch (int) {
    }
    ticktree_region_begin("phase");
    for (int i = 0; i < 3; i++) {
        load();
        TICKTREE_REGION("item");
        parse();
    }
    ticktree_region_end();
    ticktree_pause();
    hidden();
    ticktree_resume();
    return sink == 12 ? 0 : 1;
}
