// Takes apart one line of "perf script", whichever fields -F chose.
//
// The fields keep their order, but any may be missing and few have a label:
//
//   command pid/tid [cpu] mode date time: period event: data… address symbol+0x1f (module) more…
//
// "data" is a tracepoint's text, a weight, or the address of a memory access with a symbol of its
// own. "more" is registers, branches or the instruction's bytes.
#pragma once

#include "data/formats/io/input.h"

typedef struct {
    guint64 address;
    TtText symbol, module; // Empty if not given.
    gboolean is_clear;     // Its padding, its offset or its module sets it apart from prose.
    gboolean is_likely;    // At least its address is neither a word nor a decimal number.
    gboolean is_ambiguous; // What follows the address suggests a sample, and a thread's id.
} TtPerfFrame;

typedef struct {
    TtText command, event;   // Empty if not given.
    gint64 pid, tid, period; // TT_UNKNOWN if not given.
    gint64 time;             // In nanoseconds, with `has_time`; below 0 if it is out of range.
    gboolean has_time, has_frame;
    TtPerfFrame frame; // Where a stack follows, this is a memory access and not a frame.
} TtPerfSample;

// A line of a stack: "1169 leaf+0x30 (/tmp/work)".
gboolean tt_perf_frame_parse(TtText line, TtPerfFrame *frame);

// The first line of a sample. Any text is at least a command, so this cannot fail. Without
// `may_have_task`, a number after the command is part of it, as in "worker 2".
void tt_perf_sample_parse(TtText line, gboolean may_have_task, TtPerfSample *sample);

// Whether the line is blank, or holds what perf prints in place of the blank line after a stack.
gboolean tt_perf_line_is_gap(TtText line);

// Whether the line gives the source of the frame before it.
gboolean tt_perf_line_is_source(TtText line);

// "cycles" for "cycles:ppp", but "sched:sched_switch" as it is.
TtText tt_perf_event_name(TtText event);
