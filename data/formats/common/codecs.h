// The readers and writers that the table of formats points to.
#pragma once

#include "data/formats/io/format.h"

TtRecogniser tt_ticktree_recognise, tt_trace_log_recognise, tt_callgrind_recognise,
    tt_folded_recognise, tt_gmon_recognise, tt_perf_script_recognise, tt_pprof_recognise;
TtReader tt_ticktree_read, tt_trace_log_read, tt_callgrind_read, tt_folded_read, tt_gmon_read,
    tt_perf_script_read, tt_pprof_read;
TtWriter tt_ticktree_write, tt_trace_log_write, tt_callgrind_write, tt_folded_write, tt_pprof_write,
    tt_speedscope_write, tt_chrome_write, tt_firefox_write, tt_dot_write, tt_svg_write;
TtWriter tt_trace_def_write, tt_symbol_order_write, tt_section_order_write, tt_linker_script_write;

TtRecogniser tt_pprof_is_legacy;
const char *tt_chrome_obstacle(const TtSession *session);
const char *tt_firefox_obstacle(const TtSession *session);
