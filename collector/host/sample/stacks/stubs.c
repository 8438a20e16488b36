#include "collector/host/sample/stacks/stubs.h"

#include "collector/host/process/task.h"
#include "collector/protocol/attachment.h"
#include "collector/protocol/layout.h"

enum { BATCH = 512, MOST_STUBS = 1 << 20 };

struct TtStubs {
    guint64 start, size, count;
    guint64 originals[];
};

// Until the loader has relocated the runtime, its pointers are offsets, and it has made no stubs.
static gboolean read_attachment(GPid pid, const TtMapping *mapping, TtAttachment *attachment) {
    g_autofree char *path = tt_mapping_find_file(pid, mapping, NULL);
    g_autoptr(TtElf) runtime = path ? tt_elf_open(path, NULL) : NULL;
    guint64 code, record;
    return runtime && tt_elf_address_of_offset(runtime, mapping->offset, &code) &&
           tt_elf_defines(runtime, TT_ATTACHMENT_SYMBOL, &record) &&
           tt_task_peek(pid, mapping->start - code + record, attachment, sizeof *attachment) &&
           attachment->magic == TT_ATTACHMENT_MAGIC && attachment->stub_size &&
           attachment->stubs > mapping->start - code;
}

TtStubs *tt_stubs_read(GPid pid, const TtMapping *mapping) {
    TtAttachment attachment;
    if (!g_str_has_suffix(mapping->path, "/" TT_RUNTIME_NAME) ||
        !read_attachment(pid, mapping, &attachment))
        return NULL;
    // Stubs are made in order, so the first unused one ends them.
    g_autoptr(GArray) originals = g_array_new(FALSE, FALSE, sizeof(guint64));
    guint64 batch[BATCH];
    while (originals->len < MOST_STUBS &&
           tt_task_peek(pid, attachment.return_addresses + originals->len * sizeof *batch, batch,
                        sizeof batch) &&
           batch[0])
        g_array_append_vals(originals, batch, BATCH);
    TtStubs *stubs = g_rc_box_alloc(sizeof *stubs + originals->len * sizeof *batch);
    *stubs = (TtStubs){attachment.stubs, attachment.stub_size, originals->len};
    for (guint i = 0; i < originals->len; i++)
        stubs->originals[i] = g_array_index(originals, guint64, i);
    return stubs;
}

guint64 tt_stubs_look_through(const TtStubs *stubs, guint64 address) {
    guint64 index = stubs ? (address - stubs->start) / stubs->size : 0;
    return stubs && index < stubs->count && stubs->originals[index] ? stubs->originals[index]
                                                                    : address;
}
