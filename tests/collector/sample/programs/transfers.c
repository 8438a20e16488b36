// Moves large blocks by calls that return early only if something interrupts them. Says "ready",
// then prints how many were damaged, or ends at one that is short. Usage: transfers ROUNDS.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

enum { SIZE = 4 << 20, WAYS = 2, SOCKET_WAYS = 4, PIPE_SIZE = 1 << 20, BATCH = 500 };

static char pattern[SIZE], received[SIZE], scratch[SIZE];
static int pipes[2], sockets[2], datagrams[2], relay[2];
static long rounds, damaged;

static void expect(ssize_t moved, ssize_t wanted) {
    if (moved != wanted) {
        printf("moved %zd of %zd\n", moved, wanted);
        exit(1);
    }
}

static void *receive(void *unused) {
    for (long round = 0; round < rounds; round++) {
        for (int way = 0; way < WAYS; way++) {
            for (ssize_t have = 0, got = 1; have < SIZE && got > 0; have += got)
                got = read(pipes[0], received + have, SIZE - have);
            damaged += memcmp(received, pattern, SIZE) != 0;
        }
        for (int way = 0; way < SOCKET_WAYS; way++) {
            struct iovec halves[] = {{received, SIZE / 2}, {received + SIZE / 2, SIZE / 2}};
            struct msghdr message = {.msg_iov = halves, .msg_iovlen = 2};
            ssize_t got = (round + way) % 2 ? recv(sockets[0], received, SIZE, MSG_WAITALL)
                                            : recvmsg(sockets[0], &message, MSG_WAITALL);
            damaged += got != SIZE || memcmp(received, pattern, SIZE) != 0;
        }
        struct mmsghdr messages[BATCH] = {0};
        expect(recvmmsg(datagrams[0], messages, BATCH, 0, NULL), BATCH);
    }
    return unused;
}

int main(int argc, char **argv) {
    struct iovec parts[] = {
        {pattern, 1000}, {pattern + 1000, SIZE / 2 - 1000}, {pattern + SIZE / 2, SIZE / 2}};
    int zeros = open("/dev/zero", O_RDONLY);
    pthread_t reader;
    for (unsigned i = 0; i < SIZE; i++)
        pattern[i] = (char)(i * 2654435761U >> 24);
    if (argc < 2 || pipe(pipes) != 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0)
        return 1;
    int file = memfd_create("pattern", 0), copy = memfd_create("copy", 0);
    struct mmsghdr messages[BATCH] = {0};
    if (write(file, pattern, SIZE) != SIZE || socketpair(AF_UNIX, SOCK_DGRAM, 0, datagrams) != 0 ||
        pipe(relay) != 0 || fcntl(relay[0], F_SETPIPE_SZ, PIPE_SIZE) < 0)
        return 1;
    rounds = strtol(argv[1], NULL, 10);
    pthread_create(&reader, NULL, receive, NULL);
    puts("ready");
    fflush(stdout);
    for (long round = 0; round < rounds; round++) {
        expect(write(pipes[1], pattern, SIZE), SIZE);
        expect(writev(pipes[1], parts, 3), SIZE);
        expect(send(sockets[1], pattern, SIZE, 0), SIZE);
        expect(sendmsg(sockets[1], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 3}, 0), SIZE);
        expect(sendfile(sockets[1], file, &(off_t){0}, SIZE), SIZE);
        for (loff_t at = 0; at < SIZE;) {
            expect(splice(file, &at, relay[1], NULL, PIPE_SIZE, 0), PIPE_SIZE);
            expect(splice(relay[0], NULL, sockets[1], NULL, SIZE, 0), PIPE_SIZE);
        }
        expect(sendmmsg(datagrams[1], messages, BATCH, 0), BATCH);
        expect(copy_file_range(file, &(loff_t){0}, copy, &(loff_t){0}, SIZE, 0), SIZE);
        expect(read(zeros, scratch, SIZE), SIZE);
        expect(getrandom(scratch, SIZE / 8, 0), SIZE / 8);
    }
    close(pipes[1]);
    close(sockets[1]);
    pthread_join(reader, NULL);
    printf("damaged %ld\n", damaged);
    return 0;
}
