// Measures how fast this processor runs code like a hook's, just now.
//
// That changes by half and more with its frequency and with what its sibling does, so the cost that
// was calibrated at the start does not hold for long.
#pragma once

#include <stdint.h>

// The time of a fixed amount of such work, about half a microsecond. It touches only the stack.
int64_t tt_gauge_read(void);
