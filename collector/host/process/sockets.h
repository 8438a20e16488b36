// Names the sockets of other processes by their addresses, without touching them.
#pragma once

#include <glib.h>
#include <sys/socket.h>

typedef struct TtSockets TtSockets;

typedef struct {
    char *name; // Such as "tcp 10.0.0.5:5432", or only "tcp"; NULL if even that is unknown.
    gboolean listens;
} TtSocket;

TtSockets *tt_sockets_new(void);
void tt_sockets_free(TtSockets *sockets);

// `link` is the descriptor's path in /proc. The result lasts until the next call.
const TtSocket *tt_sockets_find(TtSockets *sockets, GPid tid, const char *link, guint64 inode);

// "10.0.0.5:5432", "[::1]:80" or "/run/socket"; NULL for other families. The address must be
// followed by zeros.
char *tt_socket_address_text(const struct sockaddr_storage *address);
