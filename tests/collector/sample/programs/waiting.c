// Waits in each way that Ticktree tells apart. The argument chooses a scene.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OWN __attribute__((noipa))

enum { WAIT_MICROSECONDS = 80000 };

static pthread_mutex_t big = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t jobs = PTHREAD_COND_INITIALIZER;
static sem_t taken;
static int ends[2];

static void must(int holds) {
    if (!holds)
        _exit(99);
}

static pthread_t start(void *(*body)(void *)) {
    pthread_t thread;
    must(pthread_create(&thread, NULL, body, NULL) == 0);
    return thread;
}

static inline __attribute__((always_inline)) void compute(long microseconds) {
    struct timespec first, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &first);
    do {
        for (volatile int i = 0; i < 20000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - first.tv_sec) * 1000000 + (now.tv_nsec - first.tv_nsec) / 1000 <
             microseconds);
}

OWN static void *pool_worker(void *unused) {
    static pthread_mutex_t queue = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&queue);
    while (pthread_cond_wait(&jobs, &queue) == 0)
        continue;
    return unused;
}

OWN static void flush_log(void) {
    compute(2L * WAIT_MICROSECONDS);
}

OWN static void *logger(void *unused) {
    pthread_mutex_lock(&big);
    sem_post(&taken);
    flush_log();
    pthread_mutex_unlock(&big);
    return unused;
}

OWN static void wants_mutex(void) {
    must(pthread_mutex_lock(&big) == 0); // The call site.
    pthread_mutex_unlock(&big);
}

static void mutex(void) {
    for (int i = 0; i < 3; i++)
        start(pool_worker);
    start(logger);
    sem_wait(&taken);
    wants_mutex();
}

OWN static void *writer(void *unused) {
    pthread_rwlock_wrlock(&table);
    sem_post(&taken);
    must(usleep(WAIT_MICROSECONDS) == 0);
    pthread_rwlock_unlock(&table);
    return unused;
}

OWN static void *reader(void *unused) {
    pthread_rwlock_rdlock(&table);
    sem_post(&taken);
    must(usleep(WAIT_MICROSECONDS) == 0);
    pthread_rwlock_unlock(&table);
    return unused;
}

OWN static void wants_to_read(void) {
    must(pthread_rwlock_rdlock(&table) == 0);
}

OWN static void wants_to_write(void) {
    must(pthread_rwlock_wrlock(&table) == 0);
}

static void rwlock(void) {
    start(writer);
    sem_wait(&taken);
    wants_to_read();
    pthread_rwlock_unlock(&table);
    start(reader);
    sem_wait(&taken);
    wants_to_write();
}

OWN static void outside(void) {
    compute(50);
}

OWN static void inside(void) {
    compute(50);
}

OWN static void *take_turns(void *unused) {
    for (int i = 0; i < 700; i++) {
        outside();
        pthread_mutex_lock(&big);
        inside();
        pthread_mutex_unlock(&big);
    }
    return unused;
}

static void brief(void) {
    pthread_t threads[] = {start(take_turns), start(take_turns), start(take_turns)};
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

OWN static void *answer_late(void *unused) {
    must(usleep(WAIT_MICROSECONDS) == 0 && write(ends[1], "", 1) == 1);
    return unused;
}

#define READER(name)                                                                               \
    OWN static void name(void) {                                                                   \
        start(answer_late);                                                                        \
        must(read(ends[0], &(char){0}, 1) == 1);                                                   \
    }
READER(reads_pipe)
READER(reads_fifo)
READER(reads_tcp)
READER(reads_unix)

static int connect_ends(struct sockaddr *address, socklen_t size) {
    int server = socket(address->sa_family, SOCK_STREAM, 0);
    ends[0] = socket(address->sa_family, SOCK_STREAM, 0);
    must(!bind(server, address, size) && !listen(server, 1) &&
         !getsockname(server, address, &size) && !connect(ends[0], address, size));
    ends[1] = accept(server, NULL, NULL);
    return server;
}

OWN static void serves(int server) {
    int epoll = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    must(!epoll_ctl(epoll, EPOLL_CTL_ADD, server, &event));
    must(epoll_wait(epoll, &event, 1, WAIT_MICROSECONDS / 1000) == 0);
}

OWN static void naps(void) {
    for (int i = 0; i < 5; i++)
        must(poll(NULL, 0, i == 2 ? 120 : 20) == 0);
}

OWN static void joins(void) {
    must(pthread_join(start(answer_late), NULL) == 0);
}

OWN static void locks_file(int file) {
    must(flock(file, LOCK_EX) == 0);
}

OWN static void awaits_child(void) {
    int file = open("secret.lock", O_CREAT | O_RDWR, 0600);
    must(flock(file, LOCK_EX) == 0);
    pid_t child = fork();
    if (child == 0)
        _exit(usleep(WAIT_MICROSECONDS) || close(file) || usleep(WAIT_MICROSECONDS));
    close(file);
    locks_file(open("secret.lock", O_RDWR));
    must(waitpid(child, NULL, 0) == child);
}

static void kinds(void) {
    naps();
    must(pipe(ends) == 0);
    reads_pipe();
    joins();
    unlink("secret.fifo");
    must(mkfifo("secret.fifo", 0600) == 0);
    ends[0] = ends[1] = open("secret.fifo", O_RDWR);
    reads_fifo();
    struct sockaddr_in loopback = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int server = connect_ends((struct sockaddr *)&loopback, sizeof loopback);
    reads_tcp();
    serves(server);
    unlink("secret.socket");
    connect_ends((struct sockaddr *)&(struct sockaddr_un){AF_UNIX, "secret.socket"},
                 sizeof(struct sockaddr_un));
    reads_unix();
    awaits_child();
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"mutex", mutex}, {"rwlock", rwlock}, {"brief", brief}, {"kinds", kinds}};
    sem_init(&taken, 0, 0);
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    return 2;
}
