#include "os/windows/jobs.h"

Handle *jobs_open_family(void)
{
    FILETIME created = {0};
    FILETIME unused;

    GetProcessTimes(GetCurrentProcess(), &created, &unused, &unused, &unused);
    g_autofree char *name =
        g_strdup_printf("wheelmatrix-family-%lu-%lu", GetCurrentProcessId(), created.dwLowDateTime);
    Handle *job = CreateJobObjectA(NULL, name);
    if (job && GetLastError() != ERROR_ALREADY_EXISTS) {
        jobs_set_kill_on_close(job, true);
    }
    return job;
}

/* An id is not reused while the parent holds the child's handle, which outlasts this name. */
static char *child_job_name(DWORD id)
{
    return g_strdup_printf("wheelmatrix-child-%lu", id);
}

Handle *jobs_create_for_child(DWORD id)
{
    g_autofree char *name = child_job_name(id);

    return CreateJobObjectA(NULL, name);
}

Handle *jobs_open_for_child(DWORD id)
{
    g_autofree char *name = child_job_name(id);

    return OpenJobObjectA(JOB_OBJECT_QUERY | JOB_OBJECT_TERMINATE, FALSE, name);
}

bool jobs_set_kill_on_close(HANDLE job, bool kill)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
        .BasicLimitInformation.LimitFlags = kill ? JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE : 0};

    return SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

GArray *jobs_members(HANDLE job)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(DWORD));

    for (DWORD size = 4096;; size *= 2) {
        g_autofree JOBOBJECT_BASIC_PROCESS_ID_LIST *list = g_malloc0(size);
        if (QueryInformationJobObject(job, JobObjectBasicProcessIdList, list, size, NULL)) {
            const ULONG_PTR *listed = list->ProcessIdList;
            for (DWORD i = 0; i < list->NumberOfProcessIdsInList; i++) {
                DWORD id = (DWORD)listed[i];
                g_array_append_val(ids, id);
            }
            return ids;
        }
        if (GetLastError() != ERROR_MORE_DATA) {
            return ids;
        }
    }
}

PROCESS_MEMORY_COUNTERS jobs_member_memory(DWORD id)
{
    g_autoptr(Handle) process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, id);
    PROCESS_MEMORY_COUNTERS counters;

    return process && GetProcessMemoryInfo(process, &counters, sizeof counters)
               ? counters
               : (PROCESS_MEMORY_COUNTERS){0};
}
