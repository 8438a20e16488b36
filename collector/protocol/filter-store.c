#include "collector/protocol/filter-store.h"

static uint64_t word_of(const struct sock_fprog *filter, uint64_t index) {
    uint64_t word;
    __builtin_memcpy(&word, &filter->filter[index], sizeof word);
    return word;
}

static bool holds(const uint64_t *words, const struct sock_fprog *filter) {
    for (uint64_t i = 0; i < filter->len; i++)
        if (words[i] != word_of(filter, i))
            return false;
    return true;
}

// Many children have the same filters, so they share one copy.
int64_t tt_filter_store_add(TtFilterStore *store, int64_t list, const struct sock_fprog *filter) {
    uint64_t head = (uint64_t)list << 32 | filter->len;
    for (uint64_t at = 1, found; at + filter->len < TT_FILTER_WORDS; at += 1ULL + (uint32_t)found) {
        found = __atomic_load_n(&store->words[at], __ATOMIC_ACQUIRE);
        if (!found)
            break;
        if (found == head && holds(&store->words[at + 1], filter))
            return (int64_t)at;
    }
    uint64_t used = __atomic_fetch_add(&store->used, 1 + filter->len, __ATOMIC_RELAXED);
    if (list < 0 || used >= TT_FILTER_WORDS || used + 1 + filter->len >= TT_FILTER_WORDS)
        return -1;
    for (uint64_t i = 0; i < filter->len; i++)
        store->words[used + 2 + i] = word_of(filter, i);
    __atomic_store_n(&store->words[used + 1], head, __ATOMIC_RELEASE);
    return (int64_t)used + 1;
}

bool tt_filter_store_pop(const TtFilterStore *store, int64_t *list, struct sock_fprog *filter) {
    uint64_t at = (uint64_t)*list;
    uint64_t head = at < TT_FILTER_WORDS ? __atomic_load_n(&store->words[at], __ATOMIC_ACQUIRE) : 0;
    uint16_t length = (uint16_t)head;
    if (!length || at + length >= TT_FILTER_WORDS || head >> 32 >= at)
        return false;
    *filter = (struct sock_fprog){length, (struct sock_filter *)&store->words[at + 1]};
    *list = (int64_t)(head >> 32);
    return true;
}
