// Where entries.S finds the fields of the structs. tasks.c and counting.c check them.
#pragma once

#define TT_TASK_LEVEL_SIZE 16384
#define TT_TASK_LEVELS 4
#define TT_TASK_STACK_SIZE 65536
#define TT_TASK_BUCKETS 16384

#define TT_TASK_TABLE 4096
#define TT_TASK_FIRST_LEVEL (TT_TASK_TABLE + 8 * TT_TASK_BUCKETS)
#define TT_TASK_STACK_TOP                                                                          \
    (TT_TASK_FIRST_LEVEL + TT_TASK_LEVELS * TT_TASK_LEVEL_SIZE + TT_TASK_STACK_SIZE)

#define TT_CHAINED_COUNTER 8 // In a TtChainedCounter, after its link.
