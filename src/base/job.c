#include "base/job.h"

#include "base/files.h"
#include "os/fs.h"
#include "os/process.h"

enum {
    QUOTED_BYTES = 4096,
    QUOTED_LINES = 15,
    POLL_MILLISECONDS = 50,
};

void job_log(const Job *job, const char *format, ...)
{
    g_autoptr(FILE) log = job->log ? file_open(job->log, "ab", NULL) : NULL;
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (log) {
        fprintf(log, "%s\n", line);
    }
}

void job_say(const Job *job, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    job_log(job, "%s", line);
    if (job->say) {
        job->say(job, line);
    } else {
        fprintf(stderr, "%s\n", line);
    }
}

bool job_continues(const Job *job, GError **error)
{
    return !(g_atomic_int_get(&job->cancelled) || os_interrupted()) ||
           fail(error, STATUS_INTERRUPTED, "stopped");
}

/* The last lines that were written to a file after `start`. */
static char *read_tail(FILE *file, long start)
{
    char text[QUOTED_BYTES + 1];
    int lines = 0;

    fseek(file, 0, SEEK_END);
    fseek(file, MAX(start, ftell(file) - QUOTED_BYTES), SEEK_SET);
    text[fread(text, 1, QUOTED_BYTES, file)] = '\0';
    const char *first = text + strlen(g_strchomp(text));
    while (first > text && (first[-1] != '\n' || ++lines < QUOTED_LINES)) {
        first--;
    }
    return g_utf8_make_valid(first, -1);
}

static bool wait_for(const Job *job, const Command *command, OsProcess *process, OsExit *end,
                     GError **error)
{
    gint64 start = g_get_monotonic_time();

    while (!os_process_wait(process, POLL_MILLISECONDS, end)) {
        double seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
        if (!job_continues(job, error)) {
            return false;
        }
        if (command->timeout > 0 && seconds > command->timeout) {
            return fail(error, STATUS_FAILED, "%s did not end within %.0f s", command->argv[0],
                        command->timeout);
        }
    }
    return job_continues(job, error);
}

static bool run(const Job *job, const Command *command, bool list_environment, char **output,
                GError **error)
{
    g_autoptr(FILE) log = job->log ? file_open(job->log, "a+b", error) : os_temporary_file(error);
    g_autoptr(FILE) captured = log && output ? os_temporary_file(error) : NULL;
    OsExit end;

    if (!log || (output && !captured)) {
        return false;
    }
    fseek(log, 0, SEEK_END);
    long start = ftell(log);
    OsSpawn spawn = {.argv = command->argv,
                     .folder = command->folder,
                     .environment = command->environment,
                     .output = captured ? captured : log,
                     .errors = log,
                     .contained = true,
                     .list_environment = list_environment};
    g_autoptr(OsProcess) process = os_process_start(&spawn, error);
    if (!process || !wait_for(job, command, process, &end, error)) {
        return false;
    }
    if (end.code != 0) {
        g_autofree char *name = g_path_get_basename(command->argv[0]);
        g_autofree char *tail = read_tail(log, start);
        return fail(error, STATUS_FAILED, "%s failed with exit code %d%s%s", name, end.code,
                    *tail ? ":\n" : "", tail);
    }
    if (output) {
        *output = file_read_stream(captured);
    }
    return true;
}

bool job_run(const Job *job, const Command *command, char **output, GError **error)
{
    return run(job, command, false, output, error);
}

GStrv job_run_batch(const Job *job, const Command *command, GError **error)
{
    g_autofree char *output = NULL;

    return run(job, command, true, &output, error) ? g_strsplit(g_strchomp(output), "\n", -1)
                                                   : NULL;
}

OsLock *job_lock(const Job *job, const char *path, GError **error)
{
    if (!folder_make_parent(path, error)) {
        return NULL;
    }
    while (job_continues(job, error)) {
        OsLock *lock = NULL;
        if (!os_lock_try(path, OS_LOCK_EXCLUSIVE, &lock, error) || lock) {
            return lock;
        }
        g_usleep((gulong)POLL_MILLISECONDS * 1000);
    }
    return NULL;
}
