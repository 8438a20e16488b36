// Exceptions thrown in, through and into inlined frames. clang reports no exit from any of them.
// builds: hooks
// expect edge catcher outer 200
// expect edge outer inner 300
// expect edge inner thrower 100
// expect edge catcher recover 200
// expect edge catcher after 200
// expect edge host inlined_catcher 100
// expect edge inlined_catcher outer 100
// expect edge inlined_catcher recover 100
// expect edge host after 100
// expect edge main catcher 200
// expect exit 0
#include "common.h"

COUNTED void recover() {
    KEEP(0);
}
COUNTED void thrower() {
    throw 1;
}
INLINED void after() {
    KEEP(0);
}

INLINED void inner(bool directly) {
    if (directly)
        throw 2;
    thrower();
}

INLINED void outer(bool directly) {
    inner(directly);
}

COUNTED void catcher(bool directly) {
    try {
        outer(directly);
    } catch (int) {
        recover();
    }
    after();
}

INLINED void inlined_catcher() {
    try {
        outer(true);
    } catch (int) {
        recover();
    }
}

COUNTED void host() {
    inlined_catcher();
    after();
}

int main() {
    for (int i = 0; i < 100; i++) {
        catcher(false);
        catcher(true);
        host();
    }
}
