/* The process that stands between us and a contained child, and ends all below it. */
#pragma once

/* The argv[0] under which a copy of this program is a guard. */
#define GUARD_NAME "wheelmatrix-guard"

/* Runs the command until it ends or SIGTERM comes. Returns its exit code. */
int guard_run(char **argv);
/* A wait status as a shell reports it. */
int guard_shell_code(int status);
