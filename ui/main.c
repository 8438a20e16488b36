// The window's program, which `ticktree` executes when it is given no command.
#include "data/i18n.h"
#include "ui/application.h"
#include "ui/settings.h"

int main(int argc, char **argv) {
    tt_i18n_init();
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
