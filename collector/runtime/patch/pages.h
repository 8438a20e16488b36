// Finds room for code within a jump's reach, and changes the protection of code.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Writable pages that a 32-bit distance reaches from anywhere between `start` and `end`, or NULL.
void *tt_pages_map_near(uintptr_t start, uintptr_t end, size_t size);

// As mprotect(), for all the pages that the range touches.
bool tt_pages_protect(uintptr_t address, size_t size, uint64_t protection);
