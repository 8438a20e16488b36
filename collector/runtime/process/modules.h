// Follows the dynamic loader: tells the host of each module, and applies the plan that it answers.
#pragma once

// Forgets what it knew, introduces all modules, and from then on those that come.
void tt_modules_start(void);

// As the process exits, tells the host if there may have been modules that it never heard of.
void tt_modules_finish(void);
