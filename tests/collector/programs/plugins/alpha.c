// A plugin for dlopen_plugins.c, with the same layout as omega.c.
#include "../common.h"

COUNTED long alpha_leaf(long x) {
    return KEEP(x + 1);
}
COUNTED long alpha_run(long x) {
    return KEEP(alpha_leaf(x));
}
