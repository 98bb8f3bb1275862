// main.c: the `kiln` command.
#include "driver/cli/commands.h"

int main(int argc, char **argv) { return session_main(commands_run, argc, argv); }
