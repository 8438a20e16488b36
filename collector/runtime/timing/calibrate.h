// Measures what the hooks cost on this processor, in the process that they will run in.
#pragma once

// Fills in the header's costs. It takes about a millisecond.
void tt_calibrate(void);
