// A library that makes calls as it is loaded and unloaded.
#include "../common.h"

COUNTED long eager_leaf(long x) {
    return KEEP(x + 1);
}
COUNTED long eager_run(long x) {
    return KEEP(eager_leaf(x));
}
__attribute__((constructor)) COUNTED void eager_load(void) {
    KEEP(eager_leaf(0));
}
__attribute__((destructor)) COUNTED void eager_unload(void) {
    KEEP(eager_leaf(0));
}
