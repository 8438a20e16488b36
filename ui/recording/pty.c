#include "ui/recording/pty.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum { READ_SIZE = 16 << 10, MOST_BACKLOG = 2 << 20 };

// Each delivery costs a frame, so a flood is shown less often than the echo of a key.
enum { REST_MS = 15, FLOOD_REST_MS = 250, FLOOD_SIZE = 4 << 10 };

struct TtPty {
    GSource source; // Ready when the backlog is to be delivered.
    TtPtyOutput output;
    gpointer data;
    guint most_lines;
    char device[64];
    int master, wakeup;
    int slave; // Held open, or the terminal would hang up before the program has opened it.
    GThread *thread;

    GMutex lock;
    GString *backlog, *input;
    gint64 next_delivery;
    gboolean skipped, closing;
};

static gboolean read_output(TtPty *pty) {
    char bytes[READ_SIZE];
    gssize size = read(pty->master, bytes, sizeof bytes);
    if (size <= 0)
        return size < 0 && (errno == EAGAIN || errno == EINTR);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pty->lock);
    if (pty->backlog->len == 0)
        g_source_set_ready_time(&pty->source, pty->next_delivery);
    g_string_append_len(pty->backlog, bytes, size);
    if (pty->backlog->len > MOST_BACKLOG) {
        g_string_erase(pty->backlog, 0, MOST_BACKLOG / 2);
        pty->skipped = TRUE;
    }
    return TRUE;
}

static gpointer relay(gpointer data) {
    TtPty *pty = data;
    for (;;) {
        g_mutex_lock(&pty->lock);
        gssize written = pty->input->len ? write(pty->master, pty->input->str, pty->input->len) : 0;
        g_string_erase(pty->input, 0, MAX(written, 0));
        struct pollfd watched[] = {
            {.fd = pty->master, .events = pty->input->len ? POLLIN | POLLOUT : POLLIN},
            {.fd = pty->wakeup, .events = POLLIN},
        };
        gboolean closing = pty->closing;
        g_mutex_unlock(&pty->lock);
        if (closing)
            return NULL;
        poll(watched, G_N_ELEMENTS(watched), -1);
        if (watched[1].revents)
            eventfd_read(pty->wakeup, &(eventfd_t){0});
        if (watched[0].revents & ~POLLOUT && !read_output(pty))
            return NULL;
    }
}

static gsize start_of_last_lines(const GString *text, guint lines) {
    const char *newline = text->str + text->len;
    for (guint i = 0; newline && i <= lines; i++)
        newline = memrchr(text->str, '\n', newline - text->str);
    return newline ? newline + 1 - text->str : 0;
}

static gboolean deliver(GSource *source, GSourceFunc unused, gpointer unused_data) {
    TtPty *pty = (TtPty *)source;
    g_mutex_lock(&pty->lock);
    g_autoptr(GString) text = pty->backlog;
    gboolean skipped = pty->skipped;
    pty->backlog = g_string_new(NULL);
    pty->skipped = FALSE;
    gint64 rest = text->len > FLOOD_SIZE ? FLOOD_REST_MS : REST_MS;
    pty->next_delivery = g_get_monotonic_time() + rest * G_TIME_SPAN_MILLISECOND;
    g_source_set_ready_time(source, -1);
    g_mutex_unlock(&pty->lock);
    gsize start = start_of_last_lines(text, pty->most_lines);
    pty->output(pty->data, text->str + start, text->len - start, skipped || start > 0);
    return G_SOURCE_CONTINUE;
}

static gboolean open_device(TtPty *pty) {
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    struct termios modes;
    if ((pty->master = posix_openpt(flags | O_NONBLOCK)) < 0 || unlockpt(pty->master) != 0 ||
        ptsname_r(pty->master, pty->device, sizeof pty->device) != 0 ||
        (pty->slave = open(pty->device, flags)) < 0 || tcgetattr(pty->slave, &modes) != 0)
        return FALSE;
    // With flow control, a Ctrl+S that was meant to save the session would block the program.
    modes.c_iflag = (modes.c_iflag | IUTF8) & ~IXON;
    return tcsetattr(pty->slave, TCSANOW, &modes) == 0;
}

TtPty *tt_pty_new(guint most_lines, TtPtyOutput output, gpointer data, GError **error) {
    static GSourceFuncs functions = {.dispatch = deliver};
    TtPty *pty = (TtPty *)g_source_new(&functions, sizeof *pty);
    pty->output = output;
    pty->data = data;
    pty->most_lines = most_lines;
    pty->master = pty->slave = -1;
    pty->backlog = g_string_new(NULL);
    pty->input = g_string_new(NULL);
    g_mutex_init(&pty->lock);
    if ((pty->wakeup = eventfd(0, EFD_CLOEXEC)) < 0 || !open_device(pty)) {
        g_set_error_literal(error, G_IO_ERROR, g_io_error_from_errno(errno), g_strerror(errno));
        tt_pty_free(pty);
        return NULL;
    }
    g_source_attach(&pty->source, NULL);
    pty->thread = g_thread_new("pty", relay, pty);
    return pty;
}

void tt_pty_free(TtPty *pty) {
    if (pty->thread) {
        g_mutex_lock(&pty->lock);
        pty->closing = TRUE;
        g_mutex_unlock(&pty->lock);
        eventfd_write(pty->wakeup, 1);
        g_thread_join(pty->thread);
    }
    const int descriptors[] = {pty->slave, pty->master, pty->wakeup};
    for (gsize i = 0; i < G_N_ELEMENTS(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    g_string_free(pty->backlog, TRUE);
    g_string_free(pty->input, TRUE);
    g_mutex_clear(&pty->lock);
    g_source_destroy(&pty->source);
    g_source_unref(&pty->source);
}

const char *tt_pty_get_device(TtPty *pty) {
    return pty->device;
}

void tt_pty_write(TtPty *pty, const char *bytes, gsize size) {
    g_mutex_lock(&pty->lock);
    g_string_append_len(pty->input, bytes, (gssize)size);
    g_mutex_unlock(&pty->lock);
    eventfd_write(pty->wakeup, 1);
}

void tt_pty_set_size(TtPty *pty, int rows, int columns) {
    ioctl(pty->master, TIOCSWINSZ, &(struct winsize){.ws_row = rows, .ws_col = columns});
}
