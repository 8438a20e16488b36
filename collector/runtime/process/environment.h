// Hides from the program the two variables that load the runtime, and hands them on to children.
//
// They are LD_PRELOAD and TICKTREE_SEGMENT, and are taken out before any constructor runs.
#pragma once

#include "collector/runtime/base/state.h"

enum { TT_PRELOAD_SIZE = 2048 };

// The two variables for one child, as NAME=VALUE.
typedef struct {
    char preload[TT_PRELOAD_SIZE];
    char segment[64];
} TtHandover;

// What they tell a program.
typedef struct {
    long segment; // -1 if none is named.
    long filters; // For tt_sandbox_inherit().
} TtInheritance;

// Takes them out of the environment.
TtInheritance tt_environment_take(char **environment);

// The value of the last variable whose entry begins with `prefix`, or NULL.
char *tt_environment_get(char *const *environment, const char *prefix);

// Asks the host whether the runtime can follow into `program`, and with what. If the calling
// thread `executes` it, the host may follow that through ptrace instead, and then this is false.
bool tt_environment_hand_over(TtHandover *handover, const char *program, char *const *environment,
                              bool executes);
