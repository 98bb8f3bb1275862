// man_page.h: kiln(1), from the tables of commands and flags.
#pragma once

#include "driver/cli/commands/table.h"

// The commands end with one that has no name.
void man_page_write(const command_def *commands, strbuf *out);
