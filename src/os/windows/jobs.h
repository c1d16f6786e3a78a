/* Job objects. Unlike parents' ids, membership outlives a parent and is never mistaken. */
#pragma once

#include "os/windows/win32.h"

#include <psapi.h>

/* As a shell reports SIGKILL, so that a wrapper which passes the code on is understood too. */
enum {
    KILLED_CODE = 137
};

/* The job of all that this process starts. They end when its last handle closes, as when we are
 * killed. We stay outside, where the limits of the job that we were started in remain in sight. */
Handle *jobs_open_family(void);
/* The job of one child and its descendants, which other processes find by the child's id. */
Handle *jobs_create_for_child(DWORD id);
Handle *jobs_open_for_child(DWORD id);

bool jobs_set_kill_on_close(HANDLE job, bool kill);
/* The ids, as DWORDs. NULL stands for the job that we are in. */
GArray *jobs_members(HANDLE job);
/* Zeros for a process that has gone. */
PROCESS_MEMORY_COUNTERS jobs_member_memory(DWORD id);
