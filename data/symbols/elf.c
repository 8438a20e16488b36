#include "data/symbols/elf-private.h"

#include <glib/gi18n.h>
#include <string.h>
#include <sys/xattr.h>

// The files that tt_elf_open_shared() has open, by their `key`. Its lock also guards their last
// references.
static GHashTable *shared;
static guint generation;
static GMutex shared_lock;

static TtElf *elf_new(const char *path) {
    TtElf *elf = g_atomic_rc_box_new0(TtElf);
    g_rec_mutex_init(&elf->lock);
    elf->mini_debug_file.descriptor = -1;
    elf->file.descriptor = elf->debug_file.descriptor = elf->common_file.descriptor = -1;
    elf->strings = g_string_chunk_new(4096);
    elf->paths = g_hash_table_new(tt_hash_text, g_str_equal);
    elf->needed = g_ptr_array_new();
    elf->segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
    elf->info.path = g_string_chunk_insert(elf->strings, path);
    return elf;
}

static void elf_clear(gpointer data) {
    TtElf *elf = data;
    GArray *tables[] = {elf->segments, elf->sections,  elf->relocations, elf->frames,
                        elf->labels,   elf->functions, elf->variables,   elf->section_names};
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
        g_clear_pointer(&tables[i], g_array_unref);
    g_clear_pointer(&elf->exports, g_hash_table_unref);
    g_clear_pointer(&elf->imports, g_hash_table_unref);
    if (elf->key)
        g_hash_table_remove(shared, elf->key);
    g_clear_pointer(&elf->lines, tt_elf_lines_free);
    g_clear_pointer(&elf->unwind, dwarf_cfi_end);
    tt_elf_file_close(&elf->file);
    tt_elf_file_close(&elf->debug_file);
    tt_elf_file_close(&elf->common_file);
    tt_elf_file_close(&elf->mini_debug_file);
    g_ptr_array_unref(elf->needed);
    g_hash_table_unref(elf->paths);
    g_string_chunk_free(elf->strings);
    g_rec_mutex_clear(&elf->lock);
}

TtElf *tt_elf_ref(TtElf *elf) {
    return g_atomic_rc_box_acquire(elf);
}

void tt_elf_unref(TtElf *elf) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker =
        elf->key ? g_mutex_locker_new(&shared_lock) : NULL;
    g_atomic_rc_box_release_full(elf, elf_clear);
}

static Elf_Data *segment_data(TtElf *elf, const GElf_Phdr *segment, Elf_Type type) {
    return elf_getdata_rawchunk(elf->file.handle, (gint64)segment->p_offset, segment->p_filesz,
                                type);
}

static void read_interpreter(TtElf *elf, const GElf_Phdr *segment) {
    Elf_Data *data = segment_data(elf, segment, ELF_T_BYTE);
    if (data && data->d_size)
        elf->info.interpreter = g_string_chunk_insert_len(
            elf->strings, data->d_buf, (gssize)strnlen(data->d_buf, data->d_size));
}

// Returns whether the file is marked as a position-independent program.
static gboolean read_dynamic(TtElf *elf) {
    GElf_Shdr header;
    GElf_Dyn entry;
    gboolean program = FALSE;
    Elf_Data *data = elf_getdata(tt_elf_find_section(elf->file.handle, SHT_DYNAMIC, &header), NULL);
    for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        guint64 value = entry.d_un.d_val;
        if (entry.d_tag == DT_NEEDED || entry.d_tag == DT_SONAME) {
            char *name = elf_strptr(elf->file.handle, header.sh_link, value);
            if (entry.d_tag == DT_SONAME)
                elf->info.soname = name;
            else if (name)
                g_ptr_array_add(elf->needed, name);
        }
        if (entry.d_tag == DT_FLAGS_1 && value & DF_1_PIE)
            program = TRUE;
    }
    g_ptr_array_add(elf->needed, NULL);
    elf->info.needed = (const char *const *)elf->needed->pdata;
    return program;
}

static void read_segments(TtElf *elf) {
    TtElfInfo *info = &elf->info;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf->file.handle, i, &segment); i++) {
        if (segment.p_type == PT_GNU_EH_FRAME)
            elf->info.unwind_index = segment.p_vaddr;
        if (segment.p_type == PT_INTERP)
            read_interpreter(elf, &segment);
        if (segment.p_type != PT_LOAD)
            continue;
        info->start = elf->segments->len ? MIN(info->start, segment.p_vaddr) : segment.p_vaddr;
        info->end = MAX(info->end, segment.p_vaddr + segment.p_memsz);
        g_array_append_val(elf->segments, segment);
    }
}

static void read_info(TtElf *elf) {
    Elf *handle = elf->file.handle;
    TtElfInfo *info = &elf->info;
    GElf_Ehdr header;
    GElf_Shdr section;
    gelf_getehdr(handle, &header);
    info->bits = header.e_ident[EI_CLASS] == ELFCLASS64 ? 64 : 32;
    info->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
    info->machine = header.e_machine;
    info->entry = header.e_entry;
    info->position_independent = header.e_type == ET_DYN;
    read_segments(elf);
    gboolean program = read_dynamic(elf) || header.e_type == ET_EXEC;
    info->is_static = program && !info->interpreter;
    info->go = tt_elf_find_named_section(handle, ".go.buildinfo", &section) ||
               tt_elf_find_named_section(handle, ".note.go.buildid", &section) ||
               tt_elf_find_named_section(handle, ".gopclntab", &section);
    g_autofree char *build_id = tt_elf_read_build_id(handle);
    if (build_id)
        info->build_id = g_string_chunk_insert(elf->strings, build_id);
}

TtElf *tt_elf_open_as(const char *source, const char *path, GError **error) {
    g_autoptr(TtElf) elf = elf_new(path);
    if (!tt_elf_file_open(&elf->file, source, path, error))
        return NULL;
    const struct stat *status = &elf->file.status;
    const mode_t setgid = S_ISGID | S_IXGRP;
    elf->info.device = status->st_dev;
    elf->info.inode = status->st_ino;
    elf->info.size = status->st_size;
    elf->info.modified = status->st_mtime;
    elf->info.modified_nanoseconds = status->st_mtim.tv_nsec;
    elf->info.setuid = status->st_mode & S_ISUID || (status->st_mode & setgid) == setgid ||
                       getxattr(source, "security.capability", NULL, 0) > 0;
    read_info(elf);
    return g_steal_pointer(&elf);
}

TtElf *tt_elf_open(const char *path, GError **error) {
    return tt_elf_open_as(path, path, error);
}

TtElf *tt_elf_new_from_memory(const void *image, gsize size, const char *path, GError **error) {
    g_autoptr(TtElf) elf = elf_new(path);
    if (!tt_elf_file_take(&elf->file, g_memdup2(image, size), size, path, error))
        return NULL;
    elf->info.size = size;
    read_info(elf);
    return g_steal_pointer(&elf);
}

const TtElfInfo *tt_elf_info(TtElf *elf) {
    return &elf->info;
}

static void describe_file(GString *text, const struct stat *file) {
    g_string_append_printf(text, " %ju %ju %jd %jd.%ld", (uintmax_t)file->st_dev,
                           (uintmax_t)file->st_ino, (intmax_t)file->st_size,
                           (intmax_t)file->st_ctim.tv_sec, file->st_ctim.tv_nsec);
}

TtElf *tt_elf_open_shared(const char *source, const char *path) {
    struct stat status;
    if (stat(source, &status) != 0)
        return NULL;
    g_autoptr(GString) key = g_string_new(path);
    describe_file(key, &status);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shared_lock);
    g_string_append_printf(key, " %u", generation);
    if (!shared)
        shared = g_hash_table_new(tt_hash_text, g_str_equal);
    TtElf *elf = g_hash_table_lookup(shared, key->str);
    if (elf)
        return tt_elf_ref(elf);
    if ((elf = tt_elf_open_as(source, path, NULL))) {
        elf->key = g_string_chunk_insert(elf->strings, key->str);
        g_hash_table_insert(shared, elf->key, elf);
    }
    return elf;
}

void tt_elf_share_anew(void) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shared_lock);
    generation++;
}

char *tt_elf_identity(TtElf *elf) {
    TT_ELF_LOCK(elf);
    GString *text = g_string_new(elf->info.build_id);
    describe_file(text, &elf->file.status);
    if (tt_elf_debug_handle(elf))
        describe_file(text, &elf->debug_file.status);
    g_string_append_printf(text, " %s", elf->info.path);
    return g_string_free(text, FALSE);
}

gboolean tt_elf_address_of_offset(TtElf *elf, guint64 offset, guint64 *address) {
    for (guint i = 0; i < elf->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(elf->segments, GElf_Phdr, i);
        if (offset >= segment->p_offset && offset - segment->p_offset < segment->p_filesz) {
            *address = offset - segment->p_offset + segment->p_vaddr;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean warn_of_zstd(TtElf *elf, TtBuilder *builder) {
    if (!tt_elf_lacks_zstd(elf))
        return FALSE;
    tt_builder_warn(
        builder,
        _("The debug information of “%s” is compressed with zstd, which this system’s "
          "libelf cannot read, so there are no lines and no inlined functions. Unpack a "
          "copy with “objcopy --decompress-debug-sections”, and give it with --symbols."),
        elf->info.path);
    return TRUE;
}

TtId tt_elf_add_module(TtElf *elf, TtBuilder *builder) {
    TtId id = tt_builder_module(builder, elf->info.path);
    TtModule *module = &g_array_index(tt_builder_session(builder)->modules, TtModule, id);
    if (!module->build_id)
        module->build_id = tt_builder_intern(builder, elf->info.build_id);
    if (!module->modified) {
        module->modified = elf->info.modified;
        module->stripped = !tt_elf_has_debug_info(elf) || warn_of_zstd(elf, builder);
    }
    return id;
}
