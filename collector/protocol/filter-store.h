// Hands seccomp filters to a runtime that joins a process which is under them already: from the
// runtime before an exec, or from the host as it attaches. The store lies in the shared memory.
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

enum { TT_FILTER_WORDS = 16384 };

// From index 1 on, each filter is a head and its instructions. A head is their number, plus the
// index of the filter before it times 2^32. So one index stands for a list, and 0 for an empty one.
typedef struct {
    uint64_t used;
    int64_t attached; // The list of the process that the host attaches to.
    uint64_t words[TT_FILTER_WORDS];
} TtFilterStore;

// Returns the list that is `list` and this filter, or -1 if there is no room.
int64_t tt_filter_store_add(TtFilterStore *store, int64_t list, const struct sock_fprog *filter);

// Takes the last filter off a list that is not empty. False if the store is damaged.
bool tt_filter_store_pop(const TtFilterStore *store, int64_t *list, struct sock_fprog *filter);
