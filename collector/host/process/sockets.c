#include "collector/host/process/sockets.h"

#include <arpa/inet.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    MOST_KNOWN = 65536,
    // The kernel takes a millisecond or more to list its sockets. So that a program which makes
    // many is not slowed, the lists get one part in this many of the time, after a first allowance.
    TIME_PARTS = 200,
    ALLOWANCE_MICROSECONDS = 20000,
};

struct TtSockets {
    GHashTable *known; // TtSocket, by inode.
    TtSocket unlisted;
    gint64 paid_until;
};

typedef struct {
    struct sockaddr_storage local, remote;
    guint state, port;
    guint64 inode;
} Listed;

static void free_socket(gpointer data) {
    g_free(((TtSocket *)data)->name);
    g_free(data);
}

TtSockets *tt_sockets_new(void) {
    TtSockets *sockets = g_new0(TtSockets, 1);
    sockets->known = g_hash_table_new_full(NULL, NULL, NULL, free_socket);
    return sockets;
}

void tt_sockets_free(TtSockets *sockets) {
    g_hash_table_unref(sockets->known);
    g_free(sockets->unlisted.name);
    g_free(sockets);
}

char *tt_socket_address_text(const struct sockaddr_storage *address) {
    const struct sockaddr_in *four = (const struct sockaddr_in *)address;
    const struct sockaddr_in6 *six = (const struct sockaddr_in6 *)address;
    const char *path = ((const struct sockaddr_un *)address)->sun_path;
    char host[INET6_ADDRSTRLEN];
    if (address->ss_family == AF_INET && inet_ntop(AF_INET, &four->sin_addr, host, sizeof host))
        return g_strdup_printf("%s:%u", host, ntohs(four->sin_port));
    if (address->ss_family == AF_INET6 && inet_ntop(AF_INET6, &six->sin6_addr, host, sizeof host))
        return g_strdup_printf("[%s]:%u", host, ntohs(six->sin6_port));
    if (address->ss_family != AF_UNIX || (!path[0] && !path[1]))
        return NULL;
    return path[0] ? g_strdup(path) : g_strconcat("@", path + 1, NULL);
}

// Takes `address`, which may be NULL.
static void remember(TtSockets *sockets, guint64 inode, const char *protocol, char *address,
                     gboolean listens, gboolean accepted) {
    TtSocket socket = {g_strconcat(protocol, address ? " " : NULL, address,
                                   listens    ? " (listening)"
                                   : accepted ? " (accepted)"
                                              : "",
                                   NULL),
                       listens};
    g_hash_table_insert(sockets->known, GSIZE_TO_POINTER(inode), g_memdup2(&socket, sizeof socket));
    g_free(address);
}

// The kernel prints each word of the host's address as a number, and then the port.
static guint parse_address(const char *text, struct sockaddr_storage *address) {
    struct sockaddr_in6 *six = (struct sockaddr_in6 *)address;
    struct sockaddr_in *four = (struct sockaddr_in *)address;
    gsize digits = strcspn(text, ":");
    guint port = text[digits] ? (guint)g_ascii_strtoull(text + digits + 1, NULL, 16) : 0;
    address->ss_family = digits == 32 ? AF_INET6 : AF_INET;
    *(digits == 32 ? &six->sin6_port : &four->sin_port) = htons((guint16)port);
    guint32 *words = digits == 32 ? six->sin6_addr.s6_addr32 : &four->sin_addr.s_addr;
    for (gsize i = 0; i < (digits == 32 ? 4 : MIN(digits / 8, 1)); i++) {
        char word[9];
        g_strlcpy(word, text + 8 * i, sizeof word);
        words[i] = (guint32)g_ascii_strtoull(word, NULL, 16);
    }
    return port;
}

// A socket that a server accepted goes by the server's address, so that its clients are summed and
// are not named. The kernel lists the listening ones first.
static void read_list(TtSockets *sockets, GPid tid, const char *table) {
    g_autofree char *path = g_strdup_printf("/proc/%d/net/%s", tid, table);
    g_autoptr(GHashTable) served = g_hash_table_new(NULL, NULL);
    const char *protocol = g_str_has_prefix(table, "tcp") ? "tcp" : "udp";
    FILE *file = fopen(path, "re");
    char line[256], local[48], remote[48], state[4], inode[24];
    while (file && fgets(line, sizeof line, file)) {
        if (sscanf(line, "%*s %47s %47s %3s %*s %*s %*s %*s %*s %23s", local, remote, state,
                   inode) != 4)
            continue;
        Listed row = {.state = (guint)g_ascii_strtoull(state, NULL, 16),
                      .inode = g_ascii_strtoull(inode, NULL, 10)};
        row.port = parse_address(local, &row.local);
        gboolean listens = parse_address(remote, &row.remote) == 0 && row.state == TCP_LISTEN;
        if (listens)
            g_hash_table_add(served, GUINT_TO_POINTER(row.port));
        gboolean is_own = row.state == TCP_CLOSE; // As is a datagram socket without a peer.
        gboolean serves = g_hash_table_contains(served, GUINT_TO_POINTER(row.port));
        if (row.inode)
            remember(sockets, row.inode, protocol,
                     tt_socket_address_text(serves || is_own ? &row.local : &row.remote), listens,
                     serves);
    }
    if (file)
        fclose(file);
}

// Returns the socket's own address, or NULL.
static char *ask_about_unix(guint32 inode, guint32 *peer, gboolean *listens) {
    struct {
        struct nlmsghdr header;
        struct unix_diag_req body;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
                 {AF_UNIX, .udiag_ino = inode, .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER,
                  .udiag_cookie = {~0U, ~0U}}};
    struct {
        struct nlmsghdr header;
        struct unix_diag_msg body;
        guint8 attributes[256];
    } reply = {0};
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return NULL;
    gssize size = send(kernel, &request, sizeof request, 0) < 0
                      ? 0
                      : recv(kernel, &reply, sizeof reply, MSG_DONTWAIT);
    close(kernel);
    if (size <= 0 || reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return NULL;
    struct sockaddr_storage address = {.ss_family = AF_UNIX};
    char *path = ((struct sockaddr_un *)&address)->sun_path;
    int left = (int)size - (int)(sizeof reply - sizeof reply.attributes);
    for (struct rtattr *at = (struct rtattr *)reply.attributes; RTA_OK(at, left);
         at = RTA_NEXT(at, left)) {
        if (at->rta_type == UNIX_DIAG_PEER)
            memcpy(peer, RTA_DATA(at), sizeof *peer);
        else if (at->rta_type == UNIX_DIAG_NAME)
            memcpy(path, RTA_DATA(at), MIN(RTA_PAYLOAD(at), sizeof(struct sockaddr_un) - 2));
    }
    *listens = reply.body.udiag_state == TCP_LISTEN;
    return tt_socket_address_text(&address);
}

// A client's end has no address, so it goes by the server's.
static void read_unix(TtSockets *sockets, guint64 inode) {
    guint32 peer = 0;
    gboolean listens = FALSE;
    char *address = ask_about_unix((guint32)inode, &peer, &listens);
    gboolean accepted = address && peer;
    if (!address && peer)
        address = ask_about_unix(peer, &peer, &(gboolean){FALSE});
    // Until the server accepts it, it has no peer.
    if (address || peer)
        remember(sockets, inode, "unix", address, listens, accepted);
}

const TtSocket *tt_sockets_find(TtSockets *sockets, GPid tid, const char *link, guint64 inode) {
    const TtSocket *found = g_hash_table_lookup(sockets->known, GSIZE_TO_POINTER(inode));
    if (found)
        return found;
    if (g_hash_table_size(sockets->known) > MOST_KNOWN)
        g_hash_table_remove_all(sockets->known);
    char protocol[32] = "";
    getxattr(link, "system.sockprotoname", protocol, sizeof protocol - 1);
    gboolean is_six = g_str_has_suffix(protocol, "v6");
    g_free(sockets->unlisted.name);
    // Such as "TCPv6" or "UNIX-STREAM".
    char *name = sockets->unlisted.name =
        *protocol ? g_ascii_strdown(protocol, (gssize)strcspn(protocol, "v-")) : NULL;
    gint64 now = g_get_monotonic_time();
    if (g_strcmp0(name, "unix") == 0) {
        read_unix(sockets, inode);
    } else if ((g_strcmp0(name, "tcp") == 0 || g_strcmp0(name, "udp") == 0) &&
               sockets->paid_until - now < (gint64)ALLOWANCE_MICROSECONDS * TIME_PARTS) {
        g_autofree char *table = g_strconcat(name, is_six ? "6" : "", NULL);
        read_list(sockets, tid, table);
        sockets->paid_until =
            MAX(sockets->paid_until, now) + (g_get_monotonic_time() - now) * TIME_PARTS;
    }
    found = g_hash_table_lookup(sockets->known, GSIZE_TO_POINTER(inode));
    return found ? found : &sockets->unlisted;
}
