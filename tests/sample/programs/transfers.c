// Moves large blocks by calls that return early only if something interrupts them. Says "ready",
// then prints how many were damaged, or ends at one that is short. Usage: transfers ROUNDS.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

enum { SIZE = 4 << 20, WAYS = 2 };

static char pattern[SIZE], received[SIZE], scratch[SIZE];
static int pipes[2], sockets[2];
static long rounds, damaged;

static void *receive(void *unused) {
    for (long round = 0; round < rounds; round++) {
        for (int way = 0; way < WAYS; way++) {
            for (ssize_t have = 0, got = 1; have < SIZE && got > 0; have += got)
                got = read(pipes[0], received + have, SIZE - have);
            damaged += memcmp(received, pattern, SIZE) != 0;
        }
        for (int way = 0; way < WAYS; way++)
            damaged += recv(sockets[0], received, SIZE, MSG_WAITALL) != SIZE ||
                       memcmp(received, pattern, SIZE) != 0;
    }
    return unused;
}

static void expect(ssize_t moved, ssize_t wanted) {
    if (moved != wanted) {
        printf("moved %zd of %zd\n", moved, wanted);
        exit(1);
    }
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
    rounds = strtol(argv[1], NULL, 10);
    pthread_create(&reader, NULL, receive, NULL);
    puts("ready");
    fflush(stdout);
    for (long round = 0; round < rounds; round++) {
        expect(write(pipes[1], pattern, SIZE), SIZE);
        expect(writev(pipes[1], parts, 3), SIZE);
        expect(send(sockets[1], pattern, SIZE, 0), SIZE);
        expect(sendmsg(sockets[1], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 3}, 0), SIZE);
        expect(read(zeros, scratch, SIZE), SIZE);
        expect(getrandom(scratch, SIZE / 8, 0), SIZE / 8);
    }
    close(pipes[1]);
    close(sockets[1]);
    pthread_join(reader, NULL);
    printf("damaged %ld\n", damaged);
    return 0;
}
