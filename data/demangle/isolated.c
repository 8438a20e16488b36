#include "data/demangle/isolated.h"

#include "config.h"
#include "data/util/install-paths.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LONGEST_SYMBOL = 128 * 1024 };

static GMutex lock;
static FILE *connection; // NULL while the process does not run.
static gboolean has_warned;

// GSubprocess and GSocket would change how signals are handled, which a launched program inherits.
static FILE *start(GError **error) {
    g_autofree char *program = tt_install_paths_find(
        "data/ticktree-demangler", TT_PRIVATE_LIBDIR "/ticktree-demangler", error);
    if (!program)
        return NULL;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(errno), g_strerror(errno));
        return NULL;
    }
    gboolean started =
        g_spawn_async_with_fds(NULL, (char *[]){program, NULL}, NULL, G_SPAWN_STDERR_TO_DEV_NULL,
                               NULL, NULL, NULL, ends[1], ends[1], -1, error);
    close(ends[1]);
    if (started)
        return fdopen(ends[0], "r");
    close(ends[0]);
    return NULL;
}

static gboolean send_request(const char *request) {
    g_autoptr(GError) error = NULL;
    if (!connection && !(connection = start(&error))) {
        if (error && !has_warned)
            g_warning("Long names stay mangled. %s", error->message);
        has_warned = TRUE;
        return FALSE;
    }
    for (gssize left = (gssize)strlen(request) + 1, sent; left > 0; left -= sent, request += sent) {
        sent = TEMP_FAILURE_RETRY(send(fileno(connection), request, left, MSG_NOSIGNAL));
        if (sent < 0) {
            g_clear_pointer(&connection, fclose);
            return FALSE;
        }
    }
    return TRUE;
}

char *tt_isolated_demangle(const char *symbol, TtMangling mangling) {
    if (strlen(symbol) > LONGEST_SYMBOL)
        return NULL;
    g_autofree char *request = g_strdup_printf("%d%s", mangling, symbol);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    // Somebody may have killed the process since its last reply.
    gboolean was_running = connection != NULL;
    if (!send_request(request) && !(was_running && send_request(request)))
        return NULL;
    g_autofree char *name = NULL;
    size_t capacity = 0;
    gssize size = getdelim(&name, &capacity, '\0', connection);
    if (size > 0 && name[size - 1] == '\0')
        return *name ? g_steal_pointer(&name) : NULL;
    g_clear_pointer(&connection, fclose);
    return NULL;
}
