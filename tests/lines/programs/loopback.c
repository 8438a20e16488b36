// Preloaded into debuginfod, which has no option for it, this keeps its socket to the loopback.
#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int descriptor, const struct sockaddr *address, socklen_t size) {
    struct sockaddr_storage own;
    __builtin_memcpy(&own, address, size);
    if (own.ss_family == AF_INET)
        inet_pton(AF_INET, "127.0.0.1", &((struct sockaddr_in *)&own)->sin_addr);
    if (own.ss_family == AF_INET6)
        inet_pton(AF_INET6, "::ffff:127.0.0.1", &((struct sockaddr_in6 *)&own)->sin6_addr);
    return (int)syscall(SYS_bind, descriptor, &own, size);
}
