// interrupt.h: lets a long search end in good order when the user has had enough.
#pragma once

#include <stdatomic.h>

// From now on SIGINT and SIGTERM set the flag that this returns. A later one ends the process.
const atomic_bool *interrupt_catch(void);
