// An inlined function in a file of its own.
#pragma once

#include "spin.h"

INLINED unsigned long light(unsigned long x) {
    SPIN(x, 10000) // light
    return x;
}
