/* The contract of src/os, the same on every platform. */
#include "self.h"

#include "base/text.h"
#include "os/certificates.h"
#include "os/command_line.h"
#include "os/ipc.h"
#include "os/machine.h"
#include "os/traits.h"
#include "os/tree.h"

#include <errno.h>
#include <signal.h>

#ifdef G_OS_WIN32
#include "os/windows/win32.h"
#else
#include <sched.h>
#include <sys/resource.h>
#endif

enum {
    HOARD_MIB = 96
};

/* What the platforms do differently */

#ifdef G_OS_WIN32
static bool under_wine(void)
{
    return GetProcAddress(GetModuleHandleA("ntdll"), "wine_get_version") != NULL;
}

static void kill_alone(int id)
{
    g_autoptr(Handle) process = OpenProcess(PROCESS_TERMINATE, FALSE, (DWORD)id);

    g_assert_true(TerminateProcess(process, 1));
}

static void start_plainly(char **argv)
{
    g_autofree char *line = command_line_for_program((const char *const *)argv, NULL);
    g_autofree wchar_t *wide = win32_text(line);
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;

    g_assert_true(CreateProcessW(NULL, wide, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child));
}

static void prepare_to_crash(void)
{
}

static void keep_to_one_core(void)
{
    g_assert_true(SetProcessAffinityMask(GetCurrentProcess(), 1));
}

/* In a console of its own, so that nobody else gets it. */
static void interrupt_self(void)
{
    FreeConsole();
    g_assert_true(AllocConsole());
    SetConsoleCtrlHandler(NULL, FALSE);
    os_catch_interrupts();
    g_assert_true(GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0));
}
#else
static bool under_wine(void)
{
    return false;
}

static void kill_alone(int id)
{
    g_assert_cmpint(kill(id, SIGKILL), ==, 0);
}

static void start_plainly(char **argv)
{
    g_assert_true(g_spawn_async(NULL, argv, NULL,
                                G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL,
                                NULL, NULL, NULL));
}

static void prepare_to_crash(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGSEGV, SIG_DFL);
}

static void keep_to_one_core(void)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(sched_getcpu(), &set);
    g_assert_cmpint(sched_setaffinity(0, sizeof set, &set), ==, 0);
}

static void interrupt_self(void)
{
    os_catch_interrupts();
    raise(SIGINT);
}
#endif

/* Children */

static OsProcess *start(OsSpawn spawn, const char *const *role)
{
    g_auto(GStrv) argv = self_command(role);
    g_autoptr(GError) error = NULL;

    spawn.argv = (const char *const *)argv;
    OsProcess *process = os_process_start(&spawn, &error);
    g_assert_no_error(error);
    return process;
}

/* As a compiler would start one: outside our care. */
static void start_stray(const char *const *role)
{
    g_auto(GStrv) argv = self_command(role);

    start_plainly(argv);
}

static OsExit finish(OsProcess *process)
{
    OsExit end;

    g_assert_true(os_process_wait(process, -1, &end));
    os_process_free(process);
    return end;
}

static char *output_of(OsSpawn spawn, const char *const *role)
{
    g_autoptr(FILE) output = os_temporary_file(NULL);

    spawn.output = output;
    g_assert_cmpint(finish(start(spawn, role)).code, ==, 0);
    return file_read_stream(output);
}

static bool can_lock(const char *path, OsLockKind kind)
{
    g_autoptr(OsLock) lock = NULL;

    g_assert_true(os_lock_try(path, kind, &lock, NULL));
    return lock != NULL;
}

static void await_holder(const char *path)
{
    EVENTUALLY(file_size(path) > 0);
    g_assert_false(can_lock(path, OS_LOCK_EXCLUSIVE));
}

/* Bounded, so that a failing test leaves nothing for long. */
static void linger(void)
{
    g_usleep((gulong)120 * G_USEC_PER_SEC);
}

/* The lock shows that it lives, and a byte in the file that it is ready. */
static void hold(const char *path)
{
    OsLock *lock = NULL;

    EVENTUALLY(os_lock_try(path, OS_LOCK_EXCLUSIVE, &lock, NULL) && lock);
    g_autoptr(FILE) file = os_fopen(path, "r+b");
    g_assert_true(os_write_at(file, "!", 1, 0));
    linger();
}

static char *hoard(void)
{
    volatile char *memory = g_malloc(HOARD_MIB * MIB);

    for (gint64 i = 0; i < HOARD_MIB * MIB; i += 1024) {
        memory[i] = 1;
    }
    return (char *)memory;
}

static void play_parent(const char *role, char **rest)
{
    if (g_str_equal(role, "parent")) {
        start_stray((const char *const *)rest);
        linger();
    } else if (g_str_equal(role, "abandon")) {
        start_stray((const char *const *)rest);
        EVENTUALLY(file_size(rest[1]) > 0);
    } else if (g_str_equal(role, "run") || g_str_equal(role, "shim")) {
        OsProcess *child =
            start((OsSpawn){.contained = g_str_equal(role, "run")}, (const char *const *)rest);
        printf("%d\n", os_process_id(child));
        fflush(stdout);
        exit(finish(child).ending);
    } else {
        g_assert_cmpstr(role, ==, "replace");
        os_process_replace((const char *const *)self_command((const char *const *)rest), NULL);
        g_assert_not_reached();
    }
}

static int play(const char *role, char **rest)
{
    if (g_str_equal(role, "echo")) {
        for (; *rest; rest++) {
            printf("[%s]\n", *rest);
        }
    } else if (g_str_equal(role, "surroundings")) {
        g_autofree char *folder = os_real_path(".");
        printf("%s|%s|%s|%d", folder, g_getenv("GIVEN"), g_getenv("WITHHELD") ?: "-", getchar());
    } else if (g_str_equal(role, "exit")) {
        return atoi(rest[0]);
    } else if (g_str_equal(role, "crash")) {
        int *volatile nowhere = (int *)16;
        prepare_to_crash();
        *nowhere = 1;
    } else if (g_str_equal(role, "interrupt")) {
        g_assert_false(os_interrupted());
        interrupt_self();
        EVENTUALLY(os_interrupted());
    } else if (g_str_equal(role, "cores")) {
        keep_to_one_core();
        printf("%d", os_available_cores("/"));
    } else if (g_str_equal(role, "hold") || g_str_equal(role, "hoard")) {
        g_autofree char *memory = g_str_equal(role, "hoard") ? hoard() : NULL;
        if (rest[0]) {
            hold(rest[0]);
        }
    } else if (g_str_equal(role, "call")) {
        g_autoptr(OsChannel) channel = os_connect(rest[0], NULL);
        /* Its child must not keep the channel open. */
        start_stray(ARGV("hold", rest[1]));
        os_channel_send(channel, "lease");
        linger();
    } else {
        play_parent(role, rest);
    }
    return 0;
}

/* Command lines */

static void test_quoting(void)
{
    static const char *const table[][2] = {
        {"plain", "p plain"},
        {"", "p \"\""},
        {"a b", "p \"a b\""},
        {"C:\\a\\", "p C:\\a\\"},
        {"C:\\a b\\", "p \"C:\\a b\\\\\""},
        {"-DX=\"y\"", "p \"-DX=\\\"y\\\"\""},
        {"a\\\"b", "p \"a\\\\\\\"b\""},
        {"*.cu", "p \"*.cu\""},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        g_autofree char *line = command_line_for_program(ARGV("p", table[i][0]), NULL);
        g_assert_cmpstr(line, ==, table[i][1]);
    }
}

static void test_line_limit(void)
{
    g_autofree char *fits = g_strnfill(32764, 'x');
    g_autofree char *line = command_line_for_program(ARGV("p", fits), NULL);
    g_autoptr(GError) error = NULL;

    g_assert_nonnull(line);
    g_assert_null(command_line_for_program(ARGV("pp", fits), &error));
    assert_says(error, "cannot run pp: its command line has 32767 characters*response file");
    g_assert_null(command_line_for_batch("cmd", ARGV("a.bat", fits + 24000), NULL, &error));
    assert_says(error, "*Windows allows 8191*");
    g_assert_null(command_line_for_program(ARGV("p", "\xff"), &error));
    assert_says(error, "*not UTF-8");
}

static void test_batch_line(void)
{
    static const char *const refused[] = {"%PATH%", "a\"&b", "a\nb", "a\rb", "a^b"};
    g_autofree char *line =
        command_line_for_batch("cmd", ARGV("a b.bat", "-v=1.2", "x&y", ""), ARGV("p", "-e"), NULL);
    g_autoptr(GError) error = NULL;

    g_assert_cmpstr(
        line, ==,
        "\"cmd\" /d /e:on /v:off /s /c "
        "\"call \"a b.bat\" -v=1.2 \"x&y\" \"\" 1>&2 && if not errorlevel 1 \"p\" -e\"");
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_assert_null(command_line_for_batch("cmd", ARGV("a.bat", refused[i]), NULL, &error));
        assert_says(error, "cannot run a.bat: cmd.exe would interpret*");
    }
}

/* Processes */

/* Every word of up to four awkward characters. On Windows, CommandLineToArgvW reads them back. */
static void test_arguments(void)
{
    static const char *const alphabet[] = {"", "\\", "\"", " ", "漢", "\n", "%"};
    const int count = G_N_ELEMENTS(alphabet);
    g_autoptr(GPtrArray) role = words_new();
    g_autoptr(GString) expected = g_string_new(NULL);

    words_add_all(role, (char **)ARGV("echo", AWKWARD_NAME, "*", "%PATH%", "$HOME", "a\tb"));
    for (int i = 0; i < count * count * count * count; i++) {
        g_ptr_array_add(role, g_strconcat(alphabet[i % count], alphabet[i / count % count],
                                          alphabet[i / count / count % count],
                                          alphabet[i / count / count / count], NULL));
    }
    for (guint i = 1; i < role->len; i++) {
        g_string_append_printf(expected, "[%s]\n", (char *)role->pdata[i]);
    }
    g_autofree char *output =
        output_of((OsSpawn){.contained = true}, (const char *const *)words_vector(role));
    g_assert_cmpstr(output, ==, expected->str);
}

static void test_surroundings(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "GIVEN", "a=" AWKWARD_NAME, TRUE);
    g_autofree char *expected = g_strconcat(folder, "|a=" AWKWARD_NAME "|-|-1", NULL);

    g_setenv("WITHHELD", "1", TRUE);
    g_autofree char *output =
        output_of((OsSpawn){.folder = folder, .environment = environment}, ARGV("surroundings"));
    g_unsetenv("WITHHELD");
    g_assert_cmpstr(output, ==, expected);
}

static void test_shared_log(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(FILE) log = os_fopen(in(folder, "log"), "a+b");
    g_autoptr(FILE) other = os_fopen(in(folder, "log"), "ab");

    fputs("first\n", log);
    finish(start((OsSpawn){.output = log}, ARGV("echo", "a")));
    fputs("between\n", other);
    fflush(other);
    finish(start((OsSpawn){.output = log}, ARGV("echo", "b")));
    assert_holds(in(folder, "log"), "first\n[a]\nbetween\n[b]\n");
}

static void test_endings(void)
{
    g_autoptr(FILE) errors = os_temporary_file(NULL);

    for (int contained = 0; contained < 2; contained++) {
        OsSpawn spawn = {.contained = contained, .errors = errors};
        OsExit end = finish(start(spawn, ARGV("exit", "7")));
        g_assert_cmpint(end.ending, ==, OS_EXITED);
        g_assert_cmpint(end.code, ==, 7);
        end = finish(start(spawn, ARGV("crash")));
        g_assert_cmpint(end.ending, ==, OS_CRASHED);
        g_assert_cmpint(end.code, !=, 0);
    }
}

static void test_cannot_start(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_auto(GStrv) argv = self_command(ARGV("exit", "0"));
    g_autoptr(GError) error = NULL;

    g_assert_null(os_process_start(&(OsSpawn){.argv = ARGV("no-such-program")}, &error));
    assert_says(error, "*no-such-program*No such file*");
    os_process_replace(ARGV("no-such-program"), &error);
    assert_says(error, "cannot run no-such-program: No such file*");
    g_assert_null(os_process_start(
        &(OsSpawn){.argv = (const char *const *)argv, .folder = in(folder, "absent")}, &error));
    assert_says(error, "*absent*");
}

static void test_replace(void)
{
    g_autofree char *output = output_of((OsSpawn){0}, ARGV("replace", "echo", "a \"b\""));

    g_assert_cmpstr(output, ==, "[a \"b\"]\n");
    g_assert_cmpint(finish(start((OsSpawn){0}, ARGV("replace", "exit", "9"))).code, ==, 9);
}

static void test_interrupt(void)
{
    g_assert_cmpint(finish(start((OsSpawn){0}, ARGV("interrupt"))).code, ==, 0);
}

static void test_usage(void)
{
    if (under_wine()) {
        g_test_skip("Wine keeps no accounts for a job object");
        return;
    }
    OsExit end = finish(start((OsSpawn){.contained = true}, ARGV("hoard")));
    g_assert_cmpint(end.peak_memory, >=, HOARD_MIB * MIB);
    g_assert_cmpint(end.peak_memory, <, GIB);
    g_assert_cmpfloat(end.cpu_seconds, >, 0);
}

static void test_free_ends_tree(void)
{
    for (int contained = 0; contained < 2; contained++) {
        g_autoptr(Scratch) folder = scratch_new();
        const char *alive = in(folder, "alive");
        OsProcess *process =
            start((OsSpawn){.contained = contained}, ARGV("parent", "parent", "hold", alive));
        OsExit end;
        await_holder(alive);
        g_assert_false(os_process_wait(process, 20, &end));
        os_process_free(process);
        EVENTUALLY(can_lock(alive, OS_LOCK_EXCLUSIVE));
    }
}

static bool skip_without_orphans(void)
{
    g_autofree char *qemu = emulator();

    if (qemu) {
        g_test_skip("qemu-user lets no process adopt orphans");
    }
    return qemu != NULL;
}

static void test_orphan_ends(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    const char *alive = in(folder, "alive");

    if (!skip_without_orphans()) {
        OsExit end = finish(start((OsSpawn){.contained = true}, ARGV("abandon", "hold", alive)));
        g_assert_cmpint(end.code, ==, 0);
        EVENTUALLY(can_lock(alive, OS_LOCK_EXCLUSIVE));
    }
}

static void test_tree_ends_with_us(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(FILE) output = os_temporary_file(NULL);
    const char *alive = in(folder, "alive");
    g_autoptr(OsProcess) run =
        start((OsSpawn){.output = output}, ARGV("run", "parent", "hold", alive));

    await_holder(alive);
    kill_alone(os_process_id(run));
    EVENTUALLY(can_lock(alive, OS_LOCK_EXCLUSIVE));
}

/* On Linux, the process that is killed here is the guard. */
static void test_tree_ends_with_its_top(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    const char *alive = in(folder, "alive");
    OsProcess *process = start((OsSpawn){.contained = true}, ARGV("parent", "hold", alive));

    await_holder(alive);
    kill_alone(os_process_id(process));
    g_assert_cmpint(finish(process).code, !=, 0);
    EVENTUALLY(can_lock(alive, OS_LOCK_EXCLUSIVE));
}

static int printed_id(const char *path)
{
    EVENTUALLY(file_size(path) > 0);
    g_autofree char *text = file_read(path, NULL);
    return atoi(text);
}

/* What the scheduler does with a step that a shim began. */
static void test_watch_and_kill_a_step(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(FILE) output = os_fopen(in(folder, "id"), "wb");
    g_autoptr(OsTree) tree = os_tree_new();
    const char *alive = in(folder, "alive");
    g_autoptr(OsProcess) idle = start((OsSpawn){0}, ARGV("hold", in(folder, "idle")));
    OsProcess *shim = start((OsSpawn){.output = output}, ARGV("shim", "parent", "hoard", alive));
    int step = printed_id(in(folder, "id"));

    await_holder(alive);
    await_holder(in(folder, "idle"));
    gint64 total = os_tree_sample(tree);
    gint64 of_step = os_tree_memory(tree, step);
    gint64 of_shim = os_tree_memory(tree, os_process_id(shim));
    gint64 of_idle = os_tree_memory(tree, os_process_id(idle));
    g_assert_cmpint(of_step, >, HOARD_MIB * MIB);
    g_assert_cmpint(of_shim, >, of_step);
    g_assert_cmpint(of_idle, >, 0);
    g_assert_cmpint(of_idle, <, HOARD_MIB * MIB);
    g_assert_cmpint(total, >=, of_shim + of_idle);

    os_process_kill(0);
    os_process_kill(step);
    g_assert_cmpint(finish(shim).code, ==, OS_KILLED);
    EVENTUALLY(can_lock(alive, OS_LOCK_EXCLUSIVE));
    EVENTUALLY(os_tree_sample(tree) < total - HOARD_MIB * MIB);
    g_assert_cmpint(os_tree_memory(tree, step), ==, 0);
    g_assert_false(can_lock(in(folder, "idle"), OS_LOCK_EXCLUSIVE));
}

static void test_orphan_counts(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(OsTree) tree = os_tree_new();
    const char *alive = in(folder, "alive");

    if (!skip_without_orphans()) {
        g_autoptr(OsProcess) process =
            start((OsSpawn){.contained = true}, ARGV("parent", "abandon", "hoard", alive));
        await_holder(alive);
        g_usleep(300000);
        os_tree_sample(tree);
        g_assert_cmpint(os_tree_memory(tree, os_process_id(process)), >, HOARD_MIB * MIB);
    }
}

static void test_find_program(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *name = g_strconcat("b/tool3.12", os_program_suffix(), NULL);
    const char *tool = in(folder, name);
    g_autofree char *search =
        g_strjoin(G_SEARCHPATH_SEPARATOR_S, in(folder, "a"), in(folder, "b"), NULL);

    put(in(folder, "a/tool3.12"), "not a program");
    put(tool, "");
    g_assert_true(file_set_executable(tool, true, NULL));
    g_autofree char *by_name = os_program_find("tool3.12", search);
    g_autofree char *by_path = os_program_find(in(folder, "b/tool3.12"), "");
    g_assert_cmpstr(by_name, ==, tool);
    g_assert_cmpstr(by_path, ==, tool);
    g_assert_null(os_program_find("tool3.12", folder));
    g_assert_null(os_program_find("b", folder));
    g_assert_null(os_program_beside("no-such-program"));
}

static void test_batch(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    const char *script = in(folder, "vars all.bat");
    g_autoptr(GError) error = NULL;

    if (!os_is_windows()) {
        g_test_skip("batch files run on Windows alone");
        return;
    }
    put(script, "@echo off\r\necho NOISE=1\r\nif \"%~1\"==\"bad\" exit /b 3\r\n"
                "set \"FIRST=%~1\"\r\nset \"SECOND=%~2\"\r\n");
    g_auto(GStrv) left =
        job_run_batch(&(Job){0}, &(Command){.argv = ARGV(script, "x64", "漢 (b)")}, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(g_environ_getenv(left, "first"), ==, "x64");
    g_assert_cmpstr(g_environ_getenv(left, "SECOND"), ==, "漢 (b)");
    g_assert_null(g_environ_getenv(left, "NOISE"));
    g_assert_null(job_run_batch(&(Job){0}, &(Command){.argv = ARGV(script, "bad")}, &error));
    assert_says(error, "vars all.bat failed with exit code ?:\nNOISE=1");

    g_autofree char *output = NULL;
    put(script, "@echo %1\r\n");
    job_run(&(Job){0}, &(Command){.argv = ARGV(script, "a&echo b")}, &output, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(output, ==, "\"a&echo b\"\n");
}

/* Channels */

static void *repeat_lines(void *channel)
{
    for (char *line; (line = os_channel_receive(channel)); g_free(line)) {
        g_assert_true(os_channel_send(channel, line));
    }
    os_channel_free(channel);
    return NULL;
}

static void *serve(void *listener)
{
    g_autoptr(GPtrArray) threads = g_ptr_array_new();

    for (OsChannel *channel; (channel = os_accept(listener));) {
        g_ptr_array_add(threads, g_thread_new("repeat", repeat_lines, channel));
    }
    for (guint i = 0; i < threads->len; i++) {
        g_thread_join(threads->pdata[i]);
    }
    return NULL;
}

static void *converse(void *name)
{
    g_autoptr(OsChannel) channel = os_connect(name, NULL);
    g_autofree char *long_line = g_strnfill(300000, 'x');
    const char *const lines[] = {AWKWARD_NAME, "", long_line};

    g_assert_nonnull(channel);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_assert_true(os_channel_send(channel, lines[i]));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *line = os_channel_receive(channel);
        g_assert_cmpstr(line, ==, lines[i]);
    }
    return NULL;
}

static void test_many_callers(void)
{
    g_autofree char *name = g_uuid_string_random();
    OsListener *listener = os_listen(name, NULL);
    GThread *server = g_thread_new("server", serve, listener);
    GThread *callers[40];
    g_autoptr(GError) error = NULL;

    /* Wine ignores FILE_FLAG_FIRST_PIPE_INSTANCE. */
    if (!under_wine()) {
        g_assert_null(os_listen(name, &error));
        assert_says(error, "cannot listen on *");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++) {
        callers[i] = g_thread_new("caller", converse, name);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++) {
        g_thread_join(callers[i]);
    }
    os_listener_stop(listener);
    g_thread_join(server);
    os_listener_free(listener);
    g_assert_null(os_connect(name, &error));
    assert_says(error, "cannot reach *");
}

static void test_last_words(void)
{
    g_autofree char *name = g_uuid_string_random();
    OsListener *listener = os_listen(name, NULL);
    OsChannel *caller = os_connect(name, NULL);

    g_assert_true(os_channel_send(caller, "done"));
    os_channel_free(caller);
    g_autoptr(OsChannel) channel = os_accept(listener);
    g_autofree char *line = os_channel_receive(channel);
    g_assert_cmpstr(line, ==, "done");
    g_assert_null(os_channel_receive(channel));
    os_listener_free(listener);
}

static void test_channel_ends_with_holder(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *name = g_uuid_string_random();
    OsListener *listener = os_listen(name, NULL);
    g_autoptr(OsProcess) holder = start((OsSpawn){0}, ARGV("call", name, in(folder, "alive")));
    g_autoptr(OsChannel) channel = os_accept(listener);
    g_autofree char *line = os_channel_receive(channel);

    g_assert_cmpstr(line, ==, "lease");
    await_holder(in(folder, "alive"));
    kill_alone(os_process_id(holder));
    g_assert_null(os_channel_receive(channel));
    g_assert_false(os_channel_send(channel, "go"));
    os_listener_free(listener);
}

/* Files */

static void *try_exclusive(void *path)
{
    return GINT_TO_POINTER(can_lock(path, OS_LOCK_EXCLUSIVE));
}

static void test_lock_kinds(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    const char *path = in(folder, "lock");
    g_autoptr(GError) error = NULL;
    OsLock *lock = NULL;

    put(path, "data");
    for (OsLockKind held = OS_LOCK_EXCLUSIVE; held <= OS_LOCK_SHARED; held++) {
        g_assert_true(os_lock_try(path, held, &lock, NULL) && lock);
        g_assert_cmpint(can_lock(path, OS_LOCK_SHARED), ==, held == OS_LOCK_SHARED);
        g_assert_null(g_thread_join(g_thread_new("other", try_exclusive, (char *)path)));
        assert_holds(path, "data");
        os_lock_free(lock);
        g_assert_true(can_lock(path, OS_LOCK_EXCLUSIVE));
    }
    g_assert_false(os_lock_try(in(folder, "absent/lock"), OS_LOCK_SHARED, &lock, &error));
    assert_says(error, "cannot open *lock: No such file*");
}

static void test_lock_ends_with_holder(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    const char *ours = in(folder, "ours");
    const char *theirs = in(folder, "theirs");
    OsLock *lock = job_lock(&(Job){0}, ours, NULL);
    g_autoptr(OsProcess) holder = start((OsSpawn){0}, ARGV("hold", theirs));

    await_holder(theirs);
    os_lock_free(lock);
    g_assert_true(can_lock(ours, OS_LOCK_EXCLUSIVE));
    kill_alone(os_process_id(holder));
    EVENTUALLY(can_lock(theirs, OS_LOCK_EXCLUSIVE));
}

static void *close_soon(void *file)
{
    g_usleep(50000);
    fclose(file);
    return NULL;
}

static void test_rename(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    const char *to = in(folder, AWKWARD_NAME);

    put(to, "old");
    put(in(folder, "new"), "new");
    GThread *scanner = g_thread_new("scanner", close_soon, os_fopen(to, "rb"));
    g_assert_true(os_rename(in(folder, "new"), to));
    g_thread_join(scanner);
    assert_holds(to, "new");
    g_assert_true(!os_rename(in(folder, "new"), to) && errno == ENOENT);

    put(in(folder, "newer"), "newer");
    g_chmod(to, 0444);
    g_assert_true(os_rename(in(folder, "newer"), to));
    assert_holds(to, "newer");
}

static void test_rename_folders(void)
{
    g_autoptr(Scratch) folder = scratch_new();

    put(in(folder, "a/file"), "a");
    put(in(folder, "b/file"), "b");
    folder_make(in(folder, "empty"), NULL);
    g_assert_false(os_rename(in(folder, "a"), in(folder, "b")));
    g_assert_true(errno == ENOTEMPTY || errno == EEXIST);
    g_assert_true(!os_rename(in(folder, "a/file"), in(folder, "empty")) && errno == EISDIR);
    g_assert_true(os_rename(in(folder, "a"), in(folder, "empty")));
    assert_holds(in(folder, "empty/file"), "a");
    assert_holds(in(folder, "b/file"), "b");
}

static void test_open_and_remove(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    const char *path = in(folder, "a/" AWKWARD_NAME);

    g_assert_true(!os_fopen(path, "rb") && errno == ENOENT);
    put(path, "a\r\n\x1a\n");
    assert_holds(path, "a\r\n\x1a\n");
    g_assert_cmpint(file_size(path), ==, 5);
    g_assert_true(!os_fopen(path, "wbx") && errno == EEXIST);
    g_assert_true(!os_remove(in(folder, "a")) && errno == ENOTEMPTY);
    g_chmod(path, 0444);
    g_assert_true(os_remove(path) && os_remove(in(folder, "a")));
    g_assert_true(!os_remove(path) && errno == ENOENT);
}

static void test_links(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(GError) error = NULL;

    put(in(folder, "lib/deep/" AWKWARD_NAME), "library");
    g_assert_true(os_link("lib", in(folder, "lib64"), NULL));
    g_assert_true(os_link(in(folder, "lib/deep/" AWKWARD_NAME), in(folder, "file"), NULL));
    assert_holds(in(folder, "lib64/deep/" AWKWARD_NAME), "library");
    assert_holds(in(folder, "file"), "library");
    g_assert_false(os_is_link(in(folder, "lib")) || os_is_link(in(folder, "absent")));
    g_assert_cmpint(os_is_link(in(folder, "lib64")), ==, !under_wine());
    g_assert_false(os_link("lib", in(folder, "lib64"), &error));
    assert_says(error, "cannot create the link *lib64: File exists");

    path_remove(in(folder, "lib64"));
    path_remove(in(folder, "file"));
    g_auto(GStrv) left = folder_list(folder);
    g_assert_cmpstrv(left, ARGV("lib"));
    assert_holds(in(folder, "lib/deep/" AWKWARD_NAME), "library");
}

static void test_real_path(void)
{
    g_autoptr(Scratch) folder = scratch_new();

    put(in(folder, "a/b"), "");
    g_autofree char *real = os_real_path(in(folder, "a/../a/./b"));
    g_assert_cmpstr(real, ==, in(folder, "a/b"));
    g_assert_null(strchr(real, '\\'));
    g_assert_null(os_real_path(in(folder, "absent")));
    if (os_current_folder_alias()) {
        g_autofree char *aliased = os_real_path(os_current_folder_alias());
        g_autofree char *current = os_real_path(".");
        g_assert_cmpstr(aliased, ==, current);
    }
}

static void test_stamps(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    OsFileStamp first;
    OsFileStamp again;

    put(in(folder, "a"), "one");
    put(in(folder, "b"), "one");
    g_assert_true(os_file_stamp(in(folder, "a"), &first) && os_file_stamp(in(folder, "a"), &again));
    g_assert_cmpmem(&first, sizeof first, &again, sizeof again);
    g_assert_cmpuint(first.size, ==, 3);
    g_assert_cmpint(ABS(first.modified / 1000 - g_get_real_time()), <, G_TIME_SPAN_HOUR / 4);
    g_assert_true(os_file_stamp(in(folder, "b"), &again) && again.inode != first.inode);
    g_assert_false(os_file_stamp(folder, &again) || os_file_stamp(in(folder, "c"), &again));

    g_usleep(50000);
    FILE *file = os_fopen(in(folder, "a"), "r+b");
    g_assert_true(os_write_at(file, "two", 3, 0) && fclose(file) == 0);
    g_assert_true(os_file_stamp(in(folder, "a"), &again));
    g_assert_cmpint(again.changed, >, first.changed);
}

static void test_offsets(void)
{
    g_autoptr(FILE) file = os_temporary_file(NULL);
    /* Real NTFS would write out the hole. */
    gint64 distant = os_is_windows() && !under_wine() ? MIB : 5 * GIB;
    char text[4] = {0};

    g_assert_true(os_write_at(file, "far", 3, distant) && os_write_at(file, "top", 3, 0));
    g_assert_true(os_read_at(file, text, 3, distant));
    g_assert_cmpstr(text, ==, "far");
    g_assert_true(os_read_at(file, text, 3, 0));
    g_assert_cmpstr(text, ==, "top");
    g_assert_true(os_read_at(file, text, 0, distant + 3));
    g_assert_false(os_read_at(file, text, 3, distant + 1) || os_read_at(file, text, 1, -2));
}

/* The machine */

static void test_machine(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(FILE) file = os_temporary_file(NULL);
    g_autofree char *cores = output_of((OsSpawn){0}, ARGV("cores"));

    g_assert_cmpint(g_str_has_prefix(os_platform(), "windows-"), ==, os_is_windows());
    g_assert_cmpint(os_glibc_version() == NULL, ==, os_is_windows());
    g_assert_true(g_path_is_absolute(os_cache_folder()) && !strchr(os_cache_folder(), '\\'));
    g_assert_cmpint(os_available_memory("/"), >, 16 * MIB);
    g_assert_cmpint(os_available_memory("/"), <, 65536 * GIB);
    g_assert_cmpint(os_available_cores("/"), >=, 1);
    g_assert_cmpstr(cores, ==, "1");
    g_assert_cmpint(os_free_disk(in(folder, "not/there/yet")), >, 0);
    g_assert_cmpint(os_free_disk(in(folder, "not/there/yet")), <, G_MAXINT64);
    g_assert_cmpint(os_terminal_columns(file), ==, 0);
}

static void test_certificates(void)
{
    g_autoptr(Scratch) folder = scratch_new();

    put(in(folder, "own.pem"), "");
    g_setenv("CURL_CA_BUNDLE", in(folder, "absent.pem"), TRUE);
    g_setenv("SSL_CERT_FILE", in(folder, "own.pem"), TRUE);
    g_assert_cmpstr(os_certificate_bundle(), ==, in(folder, "own.pem"));
}

int main(int argc, char **argv)
{
    char **role = self_init(argc, argv, "test_os");

    if (role) {
        return play(role[0], role + 1);
    }
    g_test_init(&argc, &argv, "no_g_set_prgname", NULL);
    g_test_add_func("/os/command-line/quoting", test_quoting);
    g_test_add_func("/os/command-line/limit", test_line_limit);
    g_test_add_func("/os/command-line/batch", test_batch_line);
    g_test_add_func("/os/process/arguments", test_arguments);
    g_test_add_func("/os/process/surroundings", test_surroundings);
    g_test_add_func("/os/process/shared-log", test_shared_log);
    g_test_add_func("/os/process/endings", test_endings);
    g_test_add_func("/os/process/cannot-start", test_cannot_start);
    g_test_add_func("/os/process/replace", test_replace);
    g_test_add_func("/os/process/interrupt", test_interrupt);
    g_test_add_func("/os/process/usage", test_usage);
    g_test_add_func("/os/process/find", test_find_program);
    g_test_add_func("/os/process/batch", test_batch);
    g_test_add_func("/os/tree/ends-when-freed", test_free_ends_tree);
    g_test_add_func("/os/tree/ends-with-us", test_tree_ends_with_us);
    g_test_add_func("/os/tree/ends-with-its-top", test_tree_ends_with_its_top);
    g_test_add_func("/os/tree/orphan-ends", test_orphan_ends);
    g_test_add_func("/os/tree/orphan-counts", test_orphan_counts);
    g_test_add_func("/os/tree/watch-and-kill-a-step", test_watch_and_kill_a_step);
    g_test_add_func("/os/ipc/many-callers", test_many_callers);
    g_test_add_func("/os/ipc/last-words", test_last_words);
    g_test_add_func("/os/ipc/ends-with-holder", test_channel_ends_with_holder);
    g_test_add_func("/os/lock/kinds", test_lock_kinds);
    g_test_add_func("/os/lock/ends-with-holder", test_lock_ends_with_holder);
    g_test_add_func("/os/fs/rename", test_rename);
    g_test_add_func("/os/fs/folder-rename", test_rename_folders);
    g_test_add_func("/os/fs/open-and-remove", test_open_and_remove);
    g_test_add_func("/os/fs/links", test_links);
    g_test_add_func("/os/fs/real-path", test_real_path);
    g_test_add_func("/os/fs/stamps", test_stamps);
    g_test_add_func("/os/fs/offsets", test_offsets);
    g_test_add_func("/os/machine", test_machine);
    g_test_add_func("/os/certificates", test_certificates);
    return g_test_run();
}
