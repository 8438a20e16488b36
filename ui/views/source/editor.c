#include "ui/views/source/editor.h"

#include <adwaita.h>
#include <gio/gdesktopappinfo.h>
#include <glib/gi18n.h>

// Desktop files have no way to pass a line, so each editor's own is listed here.
typedef struct {
    const char *programs;
    const char *option;   // Before the file.
    gboolean after_colon; // The line follows the file's name, and not the option.
    guint adwaita;        // Stands for the GNOME release that brought the option.
} Dialect;

static const Dialect dialects[] = {
    {"gedit pluma xed emacs emacsclient vi vim gvim nvim nano micro", "+", FALSE, 0},
    {"gnome-text-editor", "+", FALSE, 5},
    {"kate kwrite geany mousepad clion idea", "--line ", FALSE, 0},
    {"code code-oss code-insiders codium", "--goto", TRUE, 0},
    {"subl sublime_text zed zeditor qtcreator kdevelop hx", "", TRUE, 0},
};

static const Dialect *find_dialect(const char *program) {
    g_autofree char *name = g_path_get_basename(program);
    for (const Dialect *dialect = dialects; dialect < dialects + G_N_ELEMENTS(dialects);
         dialect++) {
        g_auto(GStrv) programs = g_strsplit(dialect->programs, " ", -1);
        if (g_strv_contains((const char *const *)programs, name))
            return adw_get_minor_version() >= dialect->adwaita ? dialect : NULL;
    }
    return NULL;
}

// The editor's own command with the option. GIO appends the file, so its name is never parsed.
static GAppInfo *with_option(GAppInfo *editor, char **words, const Dialect *dialect, guint line,
                             GError **error) {
    g_autoptr(GString) command = g_string_new(NULL);
    for (; *words; words++) {
        g_autofree char *quoted = g_shell_quote(*words);
        if (**words != '%' && !g_str_equal(*words, "--"))
            g_string_append_printf(command, "%s ", quoted);
    }
    g_string_append(command, dialect->option);
    if (!dialect->after_colon)
        g_string_append_printf(command, "%u", line);
    gboolean terminal = g_desktop_app_info_get_boolean(G_DESKTOP_APP_INFO(editor), "Terminal");
    return g_app_info_create_from_commandline(
        command->str, g_app_info_get_name(editor),
        terminal ? G_APP_INFO_CREATE_NEEDS_TERMINAL : G_APP_INFO_CREATE_NONE, error);
}

// The path comes from a profile, so its own type must not choose the program: it could be a
// launcher or a script. Whatever edits C gets it, which by default is the text editor.
static GAppInfo *find_editor(GError **error) {
    GAppInfo *editor = g_app_info_get_default_for_type("text/x-csrc", FALSE);
    if (!editor)
        editor = g_app_info_get_default_for_type("text/plain", FALSE);
    if (!editor)
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                            _("No application is set to open text files"));
    return editor;
}

gboolean tt_editor_open(GFile *file, guint line, GAppLaunchContext *context, gboolean *at_line,
                        GError **error) {
    g_autoptr(GAppInfo) editor = find_editor(error);
    if (!editor)
        return FALSE;
    const char *command = g_app_info_get_commandline(editor);
    g_auto(GStrv) words = NULL;
    const Dialect *dialect =
        command && g_shell_parse_argv(command, NULL, &words, NULL) ? find_dialect(words[0]) : NULL;
    *at_line = dialect != NULL;
    if (!dialect)
        return g_app_info_launch(editor, &(GList){.data = file}, context, error);
    g_autoptr(GAppInfo) pointed = with_option(editor, words, dialect, line, error);
    g_autofree char *place = g_strdup_printf("%s:%u", g_file_peek_path(file), line);
    g_autoptr(GFile) target =
        dialect->after_colon ? g_file_new_for_path(place) : g_object_ref(file);
    return pointed && g_app_info_launch(pointed, &(GList){.data = target}, context, error);
}
