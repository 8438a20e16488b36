#include "data/util/error.h"

GQuark tt_error_quark(void) {
    return g_quark_from_static_string("ticktree-error");
}
