// What a program that runs by itself and its helper, `ticktree standalone PID`, say to each other.
//
// The helper greets the program once, on an inherited socket. After that the program keeps no
// descriptor: it connects anew for each notice, and waits for one byte in answer.
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { TT_GREETING_DESCRIPTOR = 3, TT_PROTOCOL_VERSION = 1 };
enum { TT_LOG_FILE, TT_DEF_FILE, TT_FILES };

typedef struct {
    uint32_t version;
    int32_t segment;
    struct sockaddr_un address;
    socklen_t address_size;
    char runtime[PATH_MAX];
} TtGreeting;

// If `exiting` is set, the sender's standard output and error come with it, as far as open.
typedef struct {
    int32_t exiting;
    int32_t streams[2]; // The descriptors' own numbers, in the order sent; 0 for none.
    char files[TT_FILES][PATH_MAX];
} TtNotice;
