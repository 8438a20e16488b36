#include "data/symbols/module-files.h"

#include "data/symbols/elf-private.h"
#include "data/util/error.h"

#include <elfutils/libdwelf.h>
#include <glib/gi18n.h>

gboolean tt_module_files_match(const TtModule *module, TtElf *elf) {
    if (module->build_id || elf->info.build_id)
        return g_strcmp0(module->build_id, elf->info.build_id) == 0;
    return module->modified == elf->info.modified;
}

// The file goes by the module's path and time, which tell whether its sources have changed since.
static TtElf *open_matching(const TtModule *module, const char *path) {
    g_autoptr(TtElf) elf = path ? tt_elf_open_as(path, module->path, NULL) : NULL;
    if (!elf || !tt_module_files_match(module, elf))
        return NULL;
    if (elf->info.modified != module->modified) {
        elf->info.modified = module->modified;
        elf->info.modified_nanoseconds = 0;
    }
    return g_steal_pointer(&elf);
}

static TtElf *open_with_code(const TtModule *module, const char *path) {
    g_autoptr(TtElf) elf = open_matching(module, path);
    guint count = 0;
    const TtElfSection *sections = elf ? tt_elf_sections(elf, &count) : NULL;
    for (guint i = 0; i < count; i++)
        if (sections[i].executable)
            return g_steal_pointer(&elf);
    return NULL;
}

TtElf *tt_module_files_open_code(const TtModule *module, const TtModuleSearch *search,
                                 GError **error) {
    if (!module->path || *module->path == '[') {
        g_set_error(error, TT_ERROR, TT_ERROR_NOT_FOUND, _("This code is in no file."));
        return NULL;
    }
    TtElf *elf = open_with_code(module, module->path);
    if (!elf)
        elf = open_with_code(module, search->symbols);
    g_autofree char *fetched = elf ? NULL
                                   : tt_debuginfod_fetch(search->download, TT_DOWNLOAD_PROGRAM,
                                                         module->build_id, module->path, NULL);
    if (elf || (elf = open_with_code(module, fetched)))
        return elf;
    g_autofree char *name = g_filename_display_name(module->path);
    g_set_error(error, TT_ERROR, TT_ERROR_NOT_FOUND,
                g_file_test(module->path, G_FILE_TEST_EXISTS)
                    ? _("“%s” is not the build that was recorded.")
                    : _("“%s” is not there."),
                name);
    return NULL;
}

// dwz moves what a package's debug files have in common to one more file.
static void fetch_common_file(TtElf *elf, const TtDownload *download) {
    const char *name;
    const void *id;
    Dwarf *dwarf = dwarf_begin_elf(elf->file.handle, DWARF_C_READ, NULL);
    gssize size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) : 0;
    g_autofree char *build_id = size > 0 ? tt_elf_format_build_id(id, size) : NULL;
    g_autofree char *path =
        tt_debuginfod_fetch(download, TT_DOWNLOAD_DEBUG_FILE, build_id, elf->info.path, NULL);
    if (path && !tt_elf_file_open(&elf->common_file, path, path, NULL))
        tt_elf_file_close(&elf->common_file);
    dwarf_end(dwarf);
}

static TtElf *open_with_debug_info(const TtModule *module, const char *path) {
    g_autoptr(TtElf) elf = open_matching(module, path);
    return elf && tt_elf_has_debug_info(elf) && !tt_elf_lacks_zstd(elf) ? g_steal_pointer(&elf)
                                                                        : NULL;
}

TtElf *tt_module_files_open_debug(const TtModule *module, const TtModuleSearch *search,
                                  GError **error) {
    if (!module->path || *module->path == '[')
        return NULL;
    TtElf *elf = open_matching(module, search->symbols);
    if (!elf)
        elf = open_with_debug_info(module, module->path);
    g_autofree char *installed = elf ? NULL : tt_elf_installed_debug_file(module->build_id);
    if (elf || (elf = open_with_debug_info(module, installed)))
        return elf;
    g_autofree char *fetched = tt_debuginfod_fetch(search->download, TT_DOWNLOAD_DEBUG_FILE,
                                                   module->build_id, module->path, error);
    elf = open_matching(module, fetched);
    if (elf)
        fetch_common_file(elf, search->download);
    return elf;
}
