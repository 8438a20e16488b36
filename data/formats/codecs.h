// The readers and writers that the table of formats points to.
#pragma once

#include "data/formats/formats.h"

TtRecogniser tt_ticktree_recognise, tt_trace_log_recognise;
TtReader tt_ticktree_read, tt_trace_log_read;
TtWriter tt_ticktree_write, tt_trace_log_write;
TtWriter tt_trace_def_write, tt_symbol_order_write, tt_section_order_write, tt_linker_script_write;
