// Tells the kinds of line in a trace.log apart, whether or not its tabs have survived.
#pragma once

#include "data/formats/io/text.h"

#define TT_LOG_RULE "------------------"
#define TT_LOG_TIMER_BEFORE "======== Timer Is "
#define TT_LOG_TIMER_AFTER " Ticks/Sec, Times are in Microsecs ========"
#define TT_LOG_TIMER_UNKNOWN "======== Timer frequency unknown, Times are in Megaticks ========"

typedef enum {
    TT_LOG_BLANK,
    TT_LOG_BLOCK,   // The dashes that open a block.
    TT_LOG_EDGE,    // name, calls
    TT_LOG_RECORD,  // name, calls, tree, func
    TT_LOG_TIMER,   // frequency
    TT_LOG_HEADING, // Either of the table's.
    TT_LOG_OTHER,
} TtLogLineKind;

typedef struct {
    TtLogLineKind kind;
    TtText name;
    gint64 calls, tree, func;
    gboolean wrapped;  // `calls` had overflowed 32 bits into a negative number, and was restored.
    guint64 frequency; // 0 if unknown.
} TtLogLine;

TtLogLine tt_log_line_parse(TtText text);
