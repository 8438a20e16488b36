// Built twice under different file names, for two static functions of one name.
#include "../../programs/common.h"

enum { CALLS = 3 };

static COUNTED void helper(void) {
    KEEP(0);
}

__attribute__((constructor)) static void begin(void) {
    for (int i = 0; i < CALLS; i++)
        helper();
}
