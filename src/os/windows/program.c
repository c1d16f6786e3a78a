#include "os/windows/program.h"

#include "base/path.h"
#include "os/fs.h"
#include "os/process.h"
#include "os/windows/jobs.h"

#include <fcntl.h>
#include <io.h>
#include <locale.h>

/* Handlers can reach nothing but globals. */
static gint interrupted;
static UINT console_code_page;

static void leave(void)
{
    g_autoptr(Handle) family = jobs_open_family();

    /* What a child that was not contained left behind may be serving others, as mspdbsrv does. */
    jobs_set_kill_on_close(family, false);
    SetConsoleOutputCP(console_code_page);
}

static int list_environment(void)
{
    g_auto(GStrv) variables = g_get_environ();

    for (char **variable = variables; *variable; variable++) {
        /* cmd.exe keeps its own state under names that begin with "=". */
        if (**variable != '=' && !strchr(*variable, '\n')) {
            puts(*variable);
        }
    }
    return fflush(stdout) != 0;
}

char **os_process_init(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv)
{
    char **arguments = g_win32_get_command_line();

    _setmode(fileno(stdout), _O_BINARY);
    _setmode(fileno(stderr), _O_BINARY);
    if (arguments[0] && g_strcmp0(arguments[1], LIST_ENVIRONMENT) == 0) {
        _exit(list_environment());
    }
    setlocale(LC_CTYPE, ".UTF-8");
    console_code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    if (_isatty(fileno(stderr))) {
        /* A console garbles a character whose bytes come one by one. Writers flush. */
        setvbuf(stderr, NULL, _IOFBF, 4096);
    }
    /* Children inherit this: a compiler that crashes must not wait for a click. */
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    jobs_open_family(); /* for life */
    atexit(leave);
    return arguments;
}

static BOOL WINAPI note_interrupt(DWORD event)
{
    g_atomic_int_set(&interrupted, 1);
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) {
        /* The window is closing. Windows ends us when this returns, or after a few seconds. */
        Sleep(INFINITE);
    }
    return TRUE;
}

void os_catch_interrupts(void)
{
    SetConsoleCtrlHandler(note_interrupt, TRUE);
}

bool os_interrupted(void)
{
    return g_atomic_int_get(&interrupted);
}

char *program_own_path(void)
{
    enum {
        LONGEST_PATH = 32768
    };
    g_autofree wchar_t *path = g_new0(wchar_t, LONGEST_PATH);

    GetModuleFileNameW(NULL, path, LONGEST_PATH);
    return win32_path_to_ours(path);
}

static bool has_suffix(const char *path, const char *suffix)
{
    return g_ascii_strcasecmp(strrchr(path, '.') ?: "", suffix) == 0;
}

bool program_is_batch(const char *path)
{
    return has_suffix(path, ".bat") || has_suffix(path, ".cmd");
}

static char *program_in(const char *folder, const char *name)
{
    static const char *const suffixes[] = {".exe", ".com", ".bat", ".cmd"};
    g_autofree char *joined = g_build_path("/", folder, name, NULL);
    /* Windows drops a final dot or space, by which a batch file could pass for a program. */
    bool complete = has_suffix(name, ".exe") || has_suffix(name, ".com") || program_is_batch(name);
    OsFileStamp stamp;

    for (size_t i = 0; i < (complete ? 1 : G_N_ELEMENTS(suffixes)); i++) {
        g_autofree char *path = g_strconcat(joined, complete ? "" : suffixes[i], NULL);
        if (os_file_stamp(path, &stamp)) {
            return path_absolute(path, NULL);
        }
    }
    return NULL;
}

char *os_program_find(const char *name, const char *search)
{
    g_auto(GStrv) folders = g_strsplit(search ?: g_getenv("PATH") ?: "", ";", -1);
    char *found = NULL;

    if (strpbrk(name, "/\\:")) {
        return program_in("", name);
    }
    for (char **folder = folders; !found && *folder; folder++) {
        const char *unquoted = g_strstrip(g_strdelimit(*folder, "\"", ' '));
        found = *unquoted ? program_in(unquoted, name) : NULL;
    }
    return found;
}

char *os_program_beside(const char *name)
{
    g_autofree char *started = program_own_path();
    g_autofree char *self = os_real_path(started);
    g_autofree char *folder = g_path_get_dirname(self ? self : started);
    g_autofree char *installed = g_strconcat(folder, "/" OS_HELPER_FOLDER, NULL);

    return program_in(folder, name) ?: program_in(installed, name);
}
