// The window's program, which `ticktree` executes when it is given no command.
#include "data/util/i18n.h"
#include "ui/application.h"
#include "ui/util/settings.h"

#include <malloc.h>

int main(int argc, char **argv) {
    // Large tables come and go on many threads. This way their memory returns to the system,
    // where glibc would raise the threshold and keep it in each thread's arena.
    mallopt(M_MMAP_THRESHOLD, 256 * 1024);
    tt_i18n_init();
    g_log_writer_default_set_use_stderr(TRUE);
    g_autoptr(GError) error = NULL;
    g_autoptr(GSettings) settings = tt_settings_open(&error);
    if (!settings) {
        g_printerr("ticktree: %s\n", error->message);
        return 2;
    }
    g_autoptr(GApplication) application = tt_application_new(settings);
    int status = g_application_run(application, argc, argv);
    g_settings_sync();
    return status;
}
