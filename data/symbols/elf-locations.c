// Turns addresses into a session's locations. Each address is looked up once.
#include "data/model/locations.h"
#include "data/symbols/dwarf-private.h"
#include "data/symbols/source-file.h"

// A file that is newer than the module need not be the one that it was built from. NULL then.
static const TtSourceFile *content_of(TtElf *elf, const char *path) {
    if (!path || !g_path_is_absolute(path))
        return NULL;
    TtSourceFile *file = g_hash_table_lookup(elf->lines->contents, path);
    if (!file) {
        file = g_new0(TtSourceFile, 1);
        const struct timespec built = {elf->info.modified, elf->info.modified_nanoseconds};
        tt_source_file_read(path, &built, file);
        g_hash_table_insert(elf->lines->contents, (gpointer)path, file);
    }
    return file->path ? file : NULL;
}

const TtElfSource *tt_elf_source_at(TtElf *elf, guint64 address) {
    static const TtElfSource unknown;
    TT_ELF_LOCK(elf);
    if (!tt_elf_dwarf(elf))
        return &unknown;
    TtElfSource *source = g_hash_table_lookup(elf->lines->sources, GSIZE_TO_POINTER(address));
    if (source)
        return source;
    source = g_new0(TtElfSource, 1);
    source->inlined = tt_dwarf_inlined_at(elf, address, &(gboolean){FALSE});
    tt_elf_line_at(elf, address, &source->file, &source->line);
    g_hash_table_insert(elf->lines->sources, GSIZE_TO_POINTER(address), source);
    return source;
}

void tt_elf_prepare_location(TtElf *elf, guint64 address) {
    TT_ELF_LOCK(elf);
    const TtElfSource *source = tt_elf_source_at(elf, address);
    content_of(elf, source->file);
    for (const TtElfInlinedCall *call = source->inlined; call; call = call->outer)
        content_of(elf, call->call_file);
}

static void add_content(TtElf *elf, TtBuilder *builder, const char *path) {
    const TtSourceFile *file = content_of(elf, path);
    if (file)
        tt_builder_add_source_file(builder, file);
}

static TtId add_calls(TtElf *elf, TtBuilder *builder, const TtElfInlinedCall *innermost) {
    const TtElfInlinedCall *calls[TT_DEEPEST_INLINING];
    guint count = 0;
    for (const TtElfInlinedCall *call = innermost; call && count < G_N_ELEMENTS(calls);
         call = call->outer)
        if (!call->in_itself)
            calls[count++] = call;
    TtId id = TT_NO_ID;
    while (count-- > 0) {
        const TtElfInlinedCall *call = calls[count];
        id = tt_builder_inlined_call(builder,
                                     &(TtInlinedCall){id, call->line, call->call_line, call->symbol,
                                                      call->file, call->call_file});
        add_content(elf, builder, call->call_file);
    }
    return id;
}

TtId tt_elf_add_location(TtElf *elf, TtBuilder *builder, TtId function, guint64 address,
                         gboolean with_inlining) {
    TT_ELF_LOCK(elf);
    const TtElfSource *source = tt_elf_source_at(elf, address);
    add_content(elf, builder, source->file);
    TtId inlined = with_inlining ? add_calls(elf, builder, source->inlined) : TT_NO_ID;
    return tt_builder_location(
        builder, &(TtLocation){function, inlined, address, source->file, source->line});
}
