// Opens ELF files through libelf, and finds their separate debug files.
#include "data/symbols/elf-private.h"
#include "data/util/error.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <lzma.h>
#include <unistd.h>
#include <zlib.h>

// A mapping would raise SIGBUS once the file was truncated, so files are copied. One larger than
// this is read piece by piece instead, for as long as it stays unchanged.
#define COPY_LIMIT (32 << 20)
#define DEBUG_FOLDER "/usr/lib/debug"

static gboolean refuse(const char *name, GError **error) {
    g_autofree char *shown = g_filename_display_name(name);
    g_set_error(error, TT_ERROR, TT_ERROR_UNKNOWN_FORMAT, _("%s is not an ELF program or library."),
                shown);
    return FALSE;
}

static gboolean fail(const char *name, int number, GError **error) {
    g_autofree char *shown = g_filename_display_name(name);
    g_set_error(error, TT_ERROR, number == ENOENT ? TT_ERROR_NOT_FOUND : TT_ERROR_FAILED,
                _("Cannot read %s: %s."), shown, g_strerror(number));
    return FALSE;
}

static gboolean is_elf(Elf *handle) {
    GElf_Ehdr header;
    return handle && elf_kind(handle) == ELF_K_ELF && gelf_getehdr(handle, &header);
}

gboolean tt_elf_file_take(TtElfFile *file, char *image, gsize size, const char *name,
                          GError **error) {
    elf_version(EV_CURRENT);
    file->copy = image;
    file->handle = elf_memory(image, size);
    return is_elf(file->handle) || refuse(name, error);
}

static gssize read_whole(int descriptor, char *buffer, gsize size) {
    gsize done = 0;
    while (done < size) {
        gssize got = TEMP_FAILURE_RETRY(pread(descriptor, buffer + done, size - done, (off_t)done));
        if (got < 0)
            return -1;
        if (got == 0)
            break;
        done += got;
    }
    return (gssize)done;
}

gboolean tt_elf_file_open(TtElfFile *file, const char *path, const char *name, GError **error) {
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file->descriptor < 0 || fstat(file->descriptor, &file->status) < 0)
        return fail(name, errno, error);
    if (!S_ISREG(file->status.st_mode) || file->status.st_size < EI_NIDENT)
        return refuse(name, error);
    if (file->status.st_size > COPY_LIMIT) {
        elf_version(EV_CURRENT);
        file->handle = elf_begin(file->descriptor, ELF_C_READ, NULL);
        return is_elf(file->handle) || refuse(name, error);
    }
    g_autofree char *image = g_malloc(file->status.st_size);
    gssize size = read_whole(file->descriptor, image, file->status.st_size);
    if (size < 0)
        return fail(name, errno, error);
    close(file->descriptor);
    file->descriptor = -1;
    return tt_elf_file_take(file, g_steal_pointer(&image), size, name, error);
}

void tt_elf_file_close(TtElfFile *file) {
    elf_end(file->handle);
    g_free(file->copy);
    if (file->descriptor >= 0)
        close(file->descriptor);
    *file = (TtElfFile){.descriptor = -1};
}

Elf *tt_elf_file_handle(TtElfFile *file) {
    struct stat now;
    if (file->descriptor < 0)
        return file->handle;
    gboolean same = fstat(file->descriptor, &now) == 0 && now.st_size == file->status.st_size &&
                    now.st_mtim.tv_sec == file->status.st_mtim.tv_sec &&
                    now.st_mtim.tv_nsec == file->status.st_mtim.tv_nsec;
    return same ? file->handle : NULL;
}

Elf_Scn *tt_elf_find_section(Elf *handle, guint32 type, GElf_Shdr *header) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(handle, section));)
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    return NULL;
}

Elf_Scn *tt_elf_find_named_section(Elf *handle, const char *name, GElf_Shdr *header) {
    size_t names;
    if (elf_getshdrstrndx(handle, &names) < 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(handle, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(handle, names, header->sh_name), name) == 0)
            return section;
    return NULL;
}

char *tt_elf_format_build_id(const void *bytes, gssize size) {
    if (size < 2)
        return NULL;
    GString *text = g_string_new(NULL);
    for (gssize i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", ((const guint8 *)bytes)[i]);
    return g_string_free(text, FALSE);
}

char *tt_elf_read_build_id(Elf *handle) {
    const void *bytes = NULL;
    gssize size = dwelf_elf_gnu_build_id(handle, &bytes);
    return tt_elf_format_build_id(bytes, size);
}

char *tt_elf_installed_debug_file(const char *build_id) {
    if (!build_id || strlen(build_id) < 4 || build_id[strspn(build_id, "0123456789abcdef")])
        return NULL;
    return g_strdup_printf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
}

// A debug file of another build would give wrong names, so each one has to prove itself.
static gboolean belongs(TtElf *elf, GElf_Word checksum) {
    Elf *handle = elf->debug_file.handle;
    if (elf->debug_file.status.st_ino == elf->info.inode &&
        elf->debug_file.status.st_dev == elf->info.device)
        return FALSE;
    if (elf->info.build_id) {
        g_autofree char *build_id = tt_elf_read_build_id(handle);
        return g_strcmp0(build_id, elf->info.build_id) == 0;
    }
    size_t size;
    const char *bytes = elf_rawfile(handle, &size);
    return bytes && crc32_z(0, (const guint8 *)bytes, size) == checksum;
}

// Takes `path`.
static gboolean try_debug_file(TtElf *elf, char *path, GElf_Word checksum) {
    gboolean found = tt_elf_file_open(&elf->debug_file, path, path, NULL) && belongs(elf, checksum);
    if (!found)
        tt_elf_file_close(&elf->debug_file);
    g_free(path);
    return found;
}

static void seek_debug_file(TtElf *elf) {
    char *installed = tt_elf_installed_debug_file(elf->info.build_id);
    if (installed && try_debug_file(elf, installed, 0))
        return;
    GElf_Word checksum = 0;
    Elf *handle = tt_elf_file_handle(&elf->file);
    const char *link = handle ? dwelf_elf_gnu_debuglink(handle, &checksum) : NULL;
    if (!link)
        return;
    g_autofree char *real = realpath(elf->info.path, NULL);
    g_autofree char *folder = g_path_get_dirname(real ? real : elf->info.path);
    const char *const places[][2] = {{folder, ""}, {folder, ".debug"}, {DEBUG_FOLDER, folder}};
    for (gsize i = 0; i < G_N_ELEMENTS(places); i++)
        if (try_debug_file(elf, g_build_filename(places[i][0], places[i][1], link, NULL), checksum))
            return;
}

Elf *tt_elf_debug_handle(TtElf *elf) {
    if (!elf->debug_file_sought)
        seek_debug_file(elf);
    elf->debug_file_sought = TRUE;
    return tt_elf_file_handle(&elf->debug_file);
}

// NULL if it is damaged, or larger than any table of symbols.
static GByteArray *unpack_xz(const Elf_Data *packed) {
    enum { STEP = 1 << 16, LARGEST = 256 << 20 };
    g_autoptr(GByteArray) image = g_byte_array_new();
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret result = lzma_stream_decoder(&stream, LARGEST, 0);
    stream.next_in = packed->d_buf;
    stream.avail_in = packed->d_size;
    while (result == LZMA_OK && image->len < LARGEST) {
        stream.next_out = g_byte_array_set_size(image, image->len + STEP)->data + stream.total_out;
        stream.avail_out = image->len - stream.total_out;
        result = lzma_code(&stream, LZMA_FINISH);
    }
    g_byte_array_set_size(image, (guint)stream.total_out);
    lzma_end(&stream);
    return result == LZMA_STREAM_END ? g_steal_pointer(&image) : NULL;
}

Elf *tt_elf_mini_debug_handle(TtElf *elf) {
    if (elf->mini_debug_file_sought)
        return elf->mini_debug_file.handle;
    elf->mini_debug_file_sought = TRUE;
    GElf_Shdr header;
    Elf_Data *packed = elf_getdata(
        tt_elf_find_named_section(tt_elf_file_handle(&elf->file), ".gnu_debugdata", &header), NULL);
    GByteArray *image = packed && packed->d_buf ? unpack_xz(packed) : NULL;
    gsize size = image ? image->len : 0;
    if (image && !tt_elf_file_take(&elf->mini_debug_file, (char *)g_byte_array_free(image, FALSE),
                                   size, elf->info.path, NULL))
        tt_elf_file_close(&elf->mini_debug_file);
    return elf->mini_debug_file.handle;
}
