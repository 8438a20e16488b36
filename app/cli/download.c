#include "app/cli/download.h"

#include "app/cli/terminal.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>
#include <signal.h>
#include <unistd.h>

typedef struct {
    TtDownload download;
    sigset_t interrupt, before;
    char *name;        // Of what was announced last.
    gboolean has_line; // Of progress, on a terminal.
} Progress;

static void erase_line(Progress *progress) {
    if (progress->has_line)
        fputs("\r\033[K", stderr);
    progress->has_line = FALSE;
}

// The library calls this at least once a second, so the signal needs no handler.
static void show_progress(const char *name, gint64 bytes, gint64 total, gpointer data) {
    Progress *progress = data;
    if (g_strcmp0(name, progress->name) != 0) {
        erase_line(progress);
        tt_say(_("Downloading for “%s”; Ctrl+C goes on without it."), name);
        g_free(progress->name);
        progress->name = g_strdup(name);
    }
    erase_line(progress);
    if (sigtimedwait(&progress->interrupt, NULL, &(struct timespec){0}) > 0) {
        tt_say(_("The download was cancelled."));
        g_cancellable_cancel(progress->download.cancellable);
    } else if (bytes < total && isatty(STDERR_FILENO)) {
        g_autofree char *percent = tt_units_percent((double)bytes / (double)total);
        g_autofree char *size = g_format_size(total);
        fprintf(stderr, _("%s of %s"), percent, size);
        progress->has_line = TRUE;
    }
}

TtDownload *tt_download_new(void) {
    if (!tt_debuginfod_is_enabled())
        return NULL;
    Progress *progress = g_new0(Progress, 1);
    progress->download = (TtDownload){g_cancellable_new(), show_progress, progress};
    sigemptyset(&progress->interrupt);
    sigaddset(&progress->interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &progress->interrupt, &progress->before);
    return &progress->download;
}

void tt_download_free(TtDownload *download) {
    Progress *progress = download->data;
    erase_line(progress);
    pthread_sigmask(SIG_SETMASK, &progress->before, NULL);
    g_object_unref(download->cancellable);
    g_free(progress->name);
    g_free(progress);
}
