// What the reader and the writer of the callgrind format agree on.
#pragma once

#define TT_CALLGRIND_MARK "# callgrind format"

// "desc:" lines, which other tools show and otherwise ignore.
#define TT_CALLGRIND_NO_COUNTS "Calls: unknown, written as 1"
#define TT_CALLGRIND_FREQUENCY "Ticks per second: "
