#include "collector/host/sample/stacks/stack-pages.h"

#include "collector/host/process/task.h"

#include <string.h>

enum { PAGE_BYTES = 4096, SLOTS = 4096 };

typedef struct {
    GPid tid;
    guint64 start;
    gint64 read_at;
    guint8 bytes[PAGE_BYTES];
} Page;

// A page has one slot, by its address, and pushes out whichever was there.
struct TtStackPages {
    Page *slots[SLOTS];
};

TtStackPages *tt_stack_pages_new(void) {
    return g_new0(TtStackPages, 1);
}

void tt_stack_pages_free(TtStackPages *pages) {
    for (gsize i = 0; i < SLOTS; i++)
        g_free(pages->slots[i]);
    g_free(pages);
}

gboolean tt_stack_pages_read(TtStackPages *pages, GPid tid, gint64 time, guint64 address, void *to,
                             gsize size) {
    guint64 offset = address % PAGE_BYTES, start = address - offset;
    Page **slot = &pages->slots[(start / PAGE_BYTES + (guint64)tid * 61) % SLOTS];
    gboolean known = *slot && (*slot)->tid == tid && (*slot)->start == start;
    if (!known || (*slot)->read_at < time) {
        Page fresh = {tid, start, .read_at = g_get_monotonic_time()};
        if (tt_task_peek(tid, start, fresh.bytes, PAGE_BYTES)) {
            g_free(*slot);
            *slot = g_memdup2(&fresh, sizeof fresh);
        } else if (known) {
            (*slot)->read_at = fresh.read_at;
        } else {
            return FALSE;
        }
    }
    if (offset + size > PAGE_BYTES)
        return FALSE;
    memcpy(to, (*slot)->bytes + offset, size);
    return TRUE;
}
