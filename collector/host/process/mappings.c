#include "collector/host/process/mappings.h"

#include "collector/protocol/plan.h"

#include <glib/gi18n.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define DELETED " (deleted)"

static void clear_mapping(gpointer mapping) {
    g_free(((TtMapping *)mapping)->path);
}

GArray *tt_mappings_new(void) {
    GArray *mappings = g_array_new(FALSE, FALSE, sizeof(TtMapping));
    g_array_set_clear_func(mappings, clear_mapping);
    return mappings;
}

void tt_mappings_add(GArray *mappings, const TtMapping *mapping) {
    TtMapping copy = *mapping;
    gsize suffix = g_str_has_suffix(mapping->path, DELETED) ? strlen(DELETED) : 0;
    copy.path = g_strndup(mapping->path, strlen(mapping->path) - suffix);
    // Stubs and patched code from the cache stand for what a process would otherwise have copied.
    if (g_str_has_suffix(copy.path, TT_PLAN_SUFFIX)) {
        copy.offset = copy.inode = 0;
        *copy.path = '\0';
    }
    g_array_append_val(mappings, copy);
}

// A line is "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH".
static void add_line(GArray *mappings, char *at) {
    TtMapping mapping = {0};
    mapping.start = g_ascii_strtoull(at, &at, 16);
    if (*at != '-')
        return;
    mapping.end = g_ascii_strtoull(at + 1, &at, 16);
    if (strnlen(at, 5) < 5)
        return;
    mapping.executable = at[3] == 'x';
    mapping.offset = g_ascii_strtoull(at + 5, &at, 16);
    at += strspn(at, " ");
    mapping.inode = g_ascii_strtoull(at + strcspn(at, " "), &at, 10);
    mapping.path = at + strspn(at, " ");
    tt_mappings_add(mappings, &mapping);
}

GArray *tt_mappings_parse(char *text) {
    GArray *mappings = tt_mappings_new();
    while (text)
        add_line(mappings, strsep(&text, "\n"));
    return mappings;
}

GArray *tt_mappings_read(GPid task) {
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", task);
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return tt_mappings_parse(text);
}

static int compare_address(const void *key, const void *row) {
    guint64 address = *(const guint64 *)key;
    const TtMapping *mapping = row;
    return address < mapping->start ? -1 : address >= mapping->end;
}

const TtMapping *tt_mappings_find(const GArray *mappings, guint64 address) {
    if (!mappings->len)
        return NULL;
    return bsearch(&address, mappings->data, mappings->len, sizeof(TtMapping), compare_address);
}

// A stacked file system reports another inode than the mapping's, so its word has to be taken.
static gboolean is_mapped_file(const char *name, const TtMapping *mapping,
                               gboolean on_diagnostics) {
    struct stat file;
    struct statfs system;
    if (stat(name, &file) != 0 || !S_ISREG(file.st_mode))
        return FALSE;
    return file.st_ino == mapping->inode ||
           (on_diagnostics && statfs(name, &system) == 0 &&
            (system.f_type == OVERLAYFS_SUPER_MAGIC || system.f_type == FUSE_SUPER_MAGIC));
}

char *tt_mapping_find_file(GPid pid, const TtMapping *mapping, const char *loaded_as) {
    enum { BY_PATH = 2 }; // The first names.
    if (mapping->path[0] != '/')
        return NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names, g_strdup(mapping->path)); // It outlasts the process, as no other does.
    g_ptr_array_add(names, g_strdup_printf("/proc/%d/root%s", pid, mapping->path));
    g_ptr_array_add(names, g_strdup_printf("/proc/%d/exe", pid));
    g_ptr_array_add(names, g_strdup_printf("/proc/%d/map_files/%" G_GINT64_MODIFIER
                                           "x-%" G_GINT64_MODIFIER "x",
                                           pid, mapping->start, mapping->end));
    if (loaded_as && g_str_has_prefix(loaded_as, "/proc/self/"))
        g_ptr_array_add(names,
                        g_strdup_printf("/proc/%d/%s", pid, loaded_as + strlen("/proc/self/")));
    for (guint i = 0; i < names->len; i++)
        if (is_mapped_file(names->pdata[i], mapping, FALSE))
            return g_strdup(names->pdata[i]);
    for (guint i = BY_PATH; i-- > 0;)
        if (is_mapped_file(names->pdata[i], mapping, TRUE))
            return g_strdup(names->pdata[i]);
    return NULL;
}

// Every 64-bit process has the same vDSO as Ticktree.
TtElf *tt_mapping_open_vdso(const TtMapping *mapping) {
    g_autoptr(GArray) own = tt_mappings_read(getpid());
    const TtMapping *vdso = tt_mappings_find(own, getauxval(AT_SYSINFO_EHDR));
    if (!vdso || mapping->start <= G_MAXUINT32)
        return NULL;
    return tt_elf_new_from_memory((const void *)(guintptr)vdso->start, vdso->end - vdso->start,
                                  mapping->path, NULL);
}

gboolean tt_mapping_has_changed(TtElf *elf, const char *path) {
    const TtElfInfo *info = tt_elf_info(elf);
    struct stat now;
    return stat(path, &now) == 0 &&
           ((guint64)now.st_size != info->size || now.st_mtime != info->modified ||
            now.st_mtim.tv_nsec != info->modified_nanoseconds || now.st_ino != info->inode);
}

void tt_mapping_warn_if_changed(TtElf *elf, const char *path, TtBuilder *builder) {
    // In a container, the path is that of another file than here.
    struct stat here;
    if (!tt_mapping_has_changed(elf, path) ||
        (stat(path, &here) == 0 && here.st_dev != tt_elf_info(elf)->device))
        return;
    g_autofree char *name = g_filename_display_name(path);
    tt_builder_warn(builder,
                    _("“%s” was rebuilt or replaced during the run. The profile is of the file as "
                      "it was loaded."),
                    name);
}
