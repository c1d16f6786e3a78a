#include "cli/actions.h"

#include "cli/output.h"

enum {
    SUMMARY_MESSAGE_LIMIT = 300
};

bool actions_are_watching(void)
{
    return g_strcmp0(g_getenv("GITHUB_ACTIONS"), "true") == 0;
}

void actions_print(const char *text)
{
    if (!strstr(text, "::") && !strstr(text, "##[")) {
        puts(text);
        return;
    }
    g_autofree char *token = g_uuid_string_random();
    printf("::stop-commands::%s\n%s\n::%s::\n", token, text, token);
}

void actions_show_work(const Work *work)
{
    g_autofree char *log = file_read(work->log, NULL);

    if (log) {
        printf("::group::Log of %s\n", work->cell->id);
        actions_print(g_strchomp(log));
        puts("::endgroup::");
    }
    if (work_state(work) == STATE_FAILED) {
        g_autoptr(GString) message = g_string_new(work->message);
        g_string_replace(message, "%", "%25", 0);
        g_string_replace(message, "\r", "%0D", 0);
        g_string_replace(message, "\n", "%0A", 0);
        printf("::error title=%s::%s\n", work->cell->id, message->str);
    }
}

/* As character references, no punctuation can be Markdown or HTML. */
static void write_cell(FILE *file, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, SUMMARY_MESSAGE_LIMIT));

    for (const char *at = valid; *at; at++) {
        if (g_ascii_ispunct(*at) && !strchr(".,-+", *at)) {
            fprintf(file, "&#%d;", *at);
        } else {
            fputc(g_ascii_iscntrl(*at) ? ' ' : *at, file);
        }
    }
    fputs(" | ", file);
}

void actions_summarize(const Run *run)
{
    const char *path = g_getenv("GITHUB_STEP_SUMMARY");
    g_autoptr(FILE) file = path ? file_open(path, "ab", NULL) : NULL;

    if (!file) {
        return;
    }
    fputs("\n| cell | state | wheel | note |\n|---|---|---|---|\n", file);
    for (guint i = 0; i < run->works->len; i++) {
        const Work *work = run->works->pdata[i];
        fputs("| ", file);
        write_cell(file, work->cell->id);
        write_cell(file, state_name(work_state(work)));
        write_cell(file, work->wheel ? work->wheel : "");
        write_cell(file, work->message ? work->message : "");
        fputc('\n', file);
    }
}
