// Makes a thread's counters, and renews their grants.
#pragma once

#include <stdint.h>

// Makes every thread look up anew the calls into and out of a module that was unloaded.
void tt_counting_forget_module(uint32_t module);
