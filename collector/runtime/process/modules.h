// Follows the dynamic loader: tells the host of each module, and applies the plan that it answers.
#pragma once

// Forgets what it knew, introduces all modules, and from then on those that come.
void tt_modules_start(void);
