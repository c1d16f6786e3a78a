#include "os/linux/guard.h"

#include "os/linux/tree_kill.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int guard_shell_code(int status)
{
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Orphans come to the guard, so this ends even what left its parent and its session. */
static void end_descendants(void)
{
    g_autoptr(OsTree) tree = os_tree_new();

    while (waitpid(-1, NULL, WNOHANG) >= 0) {
        os_tree_sample(tree);
        tree_kill(tree);
        wait(NULL);
    }
}

int guard_run(char **argv)
{
    sigset_t awaited;
    sigset_t before;
    int code = -1;

    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &before, NULL);
        execvp(argv[0], argv);
    }
    if (child <= 0) {
        fprintf(stderr, "cannot run %s: %s\n", argv[0], g_strerror(errno));
        return 127;
    }
    while (code < 0 && sigwaitinfo(&awaited, NULL) != SIGTERM) {
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            code = ended == child ? guard_shell_code(status) : code;
        }
    }
    end_descendants();
    return code < 0 ? 128 + SIGTERM : code;
}
