// A plugin for dlopen_plugins.c, with the same layout as alpha.c.
#include "../common.h"

COUNTED long omega_leaf(long x) {
    return KEEP(x + 2);
}
COUNTED long omega_run(long x) {
    return KEEP(omega_leaf(x));
}
