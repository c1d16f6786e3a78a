/* A seccomp filter stops the processes only at the system calls that take a path, so that all
 * others run at full speed. A tracer is a thread, and so each watch has one of its own. */
#include "os/linux/watch.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NONE = -1,
    /* Every architecture has these numbers, but older headers lack them. */
    CALL_OPENAT2 = 437,
    CALL_FACCESSAT2 = 439,
    FOREIGN_CALL = 0xffff,
    LOADER_BYTES = 512 << 10,
    USUAL_PATH = 256,
};

typedef struct {
    int number;
    OsTouch how;
    int folder, path, flags; /* which argument each is. `flags` are open's. */
} PathCall;

static const PathCall path_calls[] = {
    {SYS_openat, OS_TOUCH_READ, 0, 1, 2},         {SYS_newfstatat, OS_TOUCH_LOOK, 0, 1, NONE},
    {SYS_statx, OS_TOUCH_LOOK, 0, 1, NONE},       {SYS_faccessat, OS_TOUCH_LOOK, 0, 1, NONE},
    {CALL_FACCESSAT2, OS_TOUCH_LOOK, 0, 1, NONE}, {CALL_OPENAT2, OS_TOUCH_READ, 0, 1, NONE},
    {SYS_renameat, OS_TOUCH_WRITE, 2, 3, NONE},   {SYS_renameat2, OS_TOUCH_WRITE, 2, 3, NONE},
    {SYS_readlinkat, OS_TOUCH_LINK, 0, 1, NONE},
#ifdef SYS_open
    {SYS_readlink, OS_TOUCH_LINK, NONE, 0, NONE}, {SYS_open, OS_TOUCH_READ, NONE, 0, 1},
    {SYS_creat, OS_TOUCH_WRITE, NONE, 0, NONE},   {SYS_stat, OS_TOUCH_LOOK, NONE, 0, NONE},
    {SYS_lstat, OS_TOUCH_LOOK, NONE, 0, NONE},    {SYS_access, OS_TOUCH_LOOK, NONE, 0, NONE},
    {SYS_rename, OS_TOUCH_WRITE, NONE, 1, NONE},
#endif
};

typedef struct {
    guint64 place; /* of the instruction */
    guint64 number;
    guint64 arguments[4];
} SystemCall;

#ifdef __aarch64__
#define ARCHITECTURE AUDIT_ARCH_AARCH64
static SystemCall call_in(const struct user_regs_struct *r)
{
    return (SystemCall){r->pc, r->regs[8], {r->regs[0], r->regs[1], r->regs[2], r->regs[3]}};
}
#else
#define ARCHITECTURE AUDIT_ARCH_X86_64
static SystemCall call_in(const struct user_regs_struct *r)
{
    return (SystemCall){r->rip, r->orig_rax, {r->rdi, r->rsi, r->rdx, r->r10}};
}
#endif

struct Watch {
    const OsSpawn *spawn; /* until the child has started */
    WatchStarter *start;
    OsWatcher watcher;
    GThread *thread;
    GAsyncQueue *news; /* one item when the child has started, and one when it has ended */
    GError *error;
    pid_t id;
    GHashTable *loaders; /* process -> where its loader lies, while only that has run */
    char *folder;        /* the current one of every process, until one of them leaves it */
    bool heard, missed;
    Remains remains;
};

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ANSWER(action) BPF_STMT(BPF_RET | BPF_K, action)

/* This runs between fork and exec, and so allocates nothing. */
void watch_submit(void)
{
    enum {
        HEAD = 11,
        CALLS = G_N_ELEMENTS(path_calls)
    };
    struct sock_filter code[HEAD + CALLS + 2] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0),
        ANSWER(SECCOMP_RET_TRACE | FOREIGN_CALL),
        /* glibc's fstat is this call with an empty path. */
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_newfstatat, 0, 3),
        LOAD(args[3]),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, AT_EMPTY_PATH, 0, 1),
        ANSWER(SECCOMP_RET_ALLOW),
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_chdir, CALLS + 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fchdir, CALLS + 1, 0),
        [HEAD + CALLS] = ANSWER(SECCOMP_RET_ALLOW),
        ANSWER(SECCOMP_RET_TRACE),
    };
    struct sock_fprog filter = {G_N_ELEMENTS(code), code};

    for (int i = 0; i < CALLS; i++) {
        code[HEAD + i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
                                                      path_calls[i].number, CALLS - i, 0);
    }
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) {
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
    }
}

/* Some containers allow ptrace and forbid process_vm_readv. There, and for a long path, it is read
 * by words. One that is aligned never reaches into a page that is not there. */
static bool read_path(pid_t id, guint64 address, char path[PATH_MAX])
{
    struct iovec here = {path, USUAL_PATH};
    struct iovec there = {GSIZE_TO_POINTER(address), USUAL_PATH};
    ssize_t got = process_vm_readv(id, &here, 1, &there, 1, 0);
    long word = 0;

    if (got > 0 && memchr(path, '\0', (size_t)got)) {
        return true;
    }
    for (size_t i = 0; i < PATH_MAX; i++) {
        size_t within = (address + i) % sizeof word;
        errno = 0;
        if (i == 0 || within == 0) {
            word = ptrace(PTRACE_PEEKDATA, id, GSIZE_TO_POINTER(address + i - within), NULL);
        }
        path[i] = ((const char *)&word)[within];
        if (errno || !path[i]) {
            return !errno;
        }
    }
    return false;
}

/* A process that was killed while it stood still never makes its call. */
static void miss(Watch *watch, pid_t id)
{
    unsigned long mark;

    watch->missed |= ptrace(PTRACE_GETEVENTMSG, id, NULL, &mark) == 0 || errno != ESRCH;
}

static char *folder_of(pid_t id, int descriptor)
{
    g_autofree char *link = descriptor == AT_FDCWD
                                ? g_strdup_printf("/proc/%d/cwd", id)
                                : g_strdup_printf("/proc/%d/fd/%d", id, descriptor);

    return g_file_read_link(link, NULL);
}

static void report(Watch *watch, pid_t id, OsTouch how, int descriptor, const char *path)
{
    if (*path == '/') {
        watch->watcher.touched(watch->watcher.data, how, NULL, path);
    } else if (*path) {
        g_autofree char *folder = descriptor == AT_FDCWD && watch->folder
                                      ? g_strdup(watch->folder)
                                      : folder_of(id, descriptor);
        if (folder) {
            watch->watcher.touched(watch->watcher.data, how, folder, path);
        } else {
            miss(watch, id);
        }
    }
}

/* Whether the loader is still looking for the program's shared libraries. The place alone does not
 * tell, since musl's loader is its C library too. */
static bool is_starting(Watch *watch, pid_t id, guint64 place, OsTouch how, const char *path)
{
    guint64 loader = GPOINTER_TO_SIZE(g_hash_table_lookup(watch->loaders, GINT_TO_POINTER(id)));
    bool opens = how == OS_TOUCH_READ || how == OS_TOUCH_WRITE;

    if (loader && place - loader < LOADER_BYTES && (!opens || strstr(path, ".so"))) {
        return true;
    }
    g_hash_table_remove(watch->loaders, GINT_TO_POINTER(id));
    return false;
}

static OsTouch touch_of(const PathCall *known, const SystemCall *call)
{
    guint64 flags = known->flags == NONE ? 0 : call->arguments[known->flags];

    if (flags & O_PATH) {
        return OS_TOUCH_LOOK;
    }
    return flags & (O_ACCMODE | O_CREAT) ? OS_TOUCH_WRITE : known->how;
}

static void on_path_call(Watch *watch, pid_t id, const PathCall *known, const SystemCall *call)
{
    OsTouch how = touch_of(known, call);
    guint64 address = call->arguments[known->path];
    char path[PATH_MAX] = "";

    if (address && !read_path(id, address, path)) {
        miss(watch, id);
    } else if (!is_starting(watch, id, call->place, how, path)) {
        report(watch, id, how,
               known->folder == NONE ? AT_FDCWD : (int)call->arguments[known->folder], path);
    }
}

static void on_call(Watch *watch, pid_t id)
{
    struct user_regs_struct registers = {0};
    struct iovec room = {&registers, sizeof registers};
    unsigned long mark = 0;

    watch->heard = true;
    if (ptrace(PTRACE_GETEVENTMSG, id, NULL, &mark) != 0 || mark == FOREIGN_CALL ||
        ptrace(PTRACE_GETREGSET, id, (long)NT_PRSTATUS, &room) != 0) {
        miss(watch, id);
        return;
    }
    SystemCall call = call_in(&registers);
    if (call.number == SYS_chdir || call.number == SYS_fchdir) {
        g_clear_pointer(&watch->folder, g_free);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(path_calls); i++) {
        if (call.number == (guint64)path_calls[i].number) {
            on_path_call(watch, id, &path_calls[i], &call);
        }
    }
}

static void on_exec(Watch *watch, pid_t id)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/auxv", id);
    g_autofree char *bytes = NULL;
    gsize size = 0;
    Elf64_auxv_t entry;
    char program[PATH_MAX] = "";

    if (!g_file_get_contents(path, &bytes, &size, NULL)) {
        miss(watch, id);
    }
    for (gsize at = 0; at + sizeof entry <= size; at += sizeof entry) {
        memcpy(&entry, bytes + at, sizeof entry);
        if (entry.a_type == AT_BASE) {
            g_hash_table_insert(watch->loaders, GINT_TO_POINTER(id),
                                GSIZE_TO_POINTER(entry.a_un.a_val));
        } else if (entry.a_type == AT_EXECFN && read_path(id, entry.a_un.a_val, program)) {
            report(watch, id, OS_TOUCH_RUN, AT_FDCWD, program);
        } else if (entry.a_type == AT_EXECFN) {
            miss(watch, id);
        }
    }
}

/* Returns the signal to pass on. Each new process begins with a SIGSTOP that is meant for us. */
static int on_stop(Watch *watch, pid_t id, int status, bool first)
{
    int event = status >> 16;

    if (first) {
        watch->folder = folder_of(id, AT_FDCWD);
        ptrace(PTRACE_SETOPTIONS, id, NULL,
               (long)(PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK |
                      PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL));
    }
    if (first || event == PTRACE_EVENT_EXEC) {
        on_exec(watch, id);
    } else if (event == PTRACE_EVENT_SECCOMP) {
        on_call(watch, id);
    }
    return first || event || WSTOPSIG(status) == SIGSTOP ? 0 : WSTOPSIG(status);
}

static void follow(Watch *watch)
{
    Remains *remains = &watch->remains;

    for (bool first = true;;) {
        pid_t id = wait4(-1, &remains->status, __WALL | __WNOTHREAD, &remains->usage);
        if (id > 0 && WIFSTOPPED(remains->status)) {
            ptrace(PTRACE_CONT, id, NULL, (long)on_stop(watch, id, remains->status, first));
            first = false;
        } else if (id == watch->id || (id < 0 && errno != EINTR)) {
            remains->watched = watch->heard && !watch->missed;
            return;
        }
    }
}

static void *trace(void *data)
{
    Watch *watch = data;

    watch->id = watch->start(watch->spawn, &watch->error);
    g_async_queue_push(watch->news, watch);
    if (watch->id) {
        follow(watch);
        g_async_queue_push(watch->news, watch);
    }
    return NULL;
}

Watch *watch_start(const OsSpawn *spawn, WatchStarter *start, pid_t *id, GError **error)
{
    Watch *watch = g_new(Watch, 1);

    *watch = (Watch){spawn, start, spawn->watcher, .news = g_async_queue_new(),
                     .loaders = g_hash_table_new(NULL, NULL)};
    watch->thread = g_thread_new("watch", trace, watch);
    g_async_queue_pop(watch->news);
    *id = watch->id;
    if (!watch->id) {
        g_propagate_error(error, watch->error);
        g_clear_pointer(&watch, watch_free);
    }
    return watch;
}

bool watch_wait(Watch *watch, int milliseconds, Remains *remains)
{
    if (!(milliseconds < 0
              ? g_async_queue_pop(watch->news)
              : g_async_queue_timeout_pop(watch->news, (guint64)milliseconds * 1000))) {
        return false;
    }
    *remains = watch->remains;
    return true;
}

void watch_free(Watch *watch)
{
    g_thread_join(watch->thread);
    g_async_queue_unref(watch->news);
    g_hash_table_unref(watch->loaders);
    g_free(watch->folder);
    g_free(watch);
}
