// Inlined calls right after a hand-written switch, on both sides of it. One coroutine's stack lies
// above its resumer's, and both begin with a return address that points nowhere.
// builds: hooks
// expect edge generate produce 200
// expect edge produce leaf 200
// expect edge consume take 200
// expect edge take leaf 200
// expect edge main consume 2
// expect exit 0
#include "switch.h"

enum { WORDS = 8192 };

static void *home, *saved;

COUNTED void leaf(void) {
    KEEP(0);
}
INLINED void produce(void) {
    leaf();
}
INLINED void take(void) {
    leaf();
}

COUNTED void generate(void) {
    for (;;) {
        produce();
        switch_stacks(&saved, home);
    }
}

COUNTED void consume(void **top) {
    saved = new_stack(top, generate, (void *)0xdead0000beef);
    for (int i = 0; i < 100; i++) {
        switch_stacks(&home, saved);
        take();
    }
}

int main(void) {
    static _Alignas(16) void *below[WORDS];
    _Alignas(16) void *above[WORDS];
    consume(below + WORDS);
    consume(above + WORDS);
    return 0;
}
