#include "base/suggest.h"
#include "base/version.h"
#include "cli/arguments.h"
#include "cli/complete.h"
#include "cli/manual.h"
#include "cli/output.h"
#include "os/process.h"
#include "ssh/channel.h"
#include "ssh/serve.h"

/* Takes the text, which is our own. */
static Status print(FILE *stream, char *text, Status status)
{
    fputs(text, stream);
    g_free(text);
    return status;
}

static Status run_command(const Subcommand *command, char **words, GError **error)
{
    g_autoptr(Arguments) arguments = command ? arguments_parse(command, words, error) : NULL;

    if (!arguments) {
        return STATUS_USAGE;
    }
    return arguments_ask_for_help(arguments)
               ? print(stdout, manual_write(command, MANUAL_TEXT), STATUS_OK)
               : command->run(arguments, error);
}

static Status refuse_flag(const char *word, GError **error)
{
    const char *closest = suggest_closest(word, CHOICES("--help", "--version"));

    if (closest) {
        error_set(error, STATUS_USAGE, "unknown flag '%s'; did you mean '%s'?", word, closest);
    } else {
        error_set(error, STATUS_USAGE, "the command must come before '%s'; see wheelmatrix --help",
                  word);
    }
    return STATUS_USAGE;
}

static Status dispatch(char **words, GError **error)
{
    if (!words[0]) {
        return print(stderr, manual_write(NULL, MANUAL_TEXT), STATUS_USAGE);
    }
    if (g_strv_contains(CHOICES("--version", "-V", "version"), words[0])) {
        puts("wheelmatrix " WHEELMATRIX_VERSION);
        return STATUS_OK;
    }
    if (g_strv_contains(CHOICES("--help", "-h"), words[0])) {
        return run_command(&command_help, words, error);
    }
    if (g_str_equal(words[0], COMPLETE_REQUEST)) {
        return print(stdout, complete_words(words + 1), STATUS_OK);
    }
    if (g_str_equal(words[0], CHANNEL_SERVE)) {
        g_autofree char *cache = arguments_cache_folder(NULL);
        os_catch_interrupts();
        return serve_verify(cache, error) ? STATUS_OK : STATUS_FAILED;
    }
    return *words[0] == '-' ? refuse_flag(words[0], error)
                            : run_command(command_find(words[0], error), words, error);
}

static Status report(const GError *error)
{
    output_line(stderr, "%s", error->message);
    return error_status(error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GError) lost = NULL;

    argv = os_process_init(argc, argv);
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    Status status = dispatch(argv + 1, &error);
    if (error) {
        status = report(error);
    }
    if (!output_finish(&lost)) {
        Status failed = report(lost);
        status = status == STATUS_OK ? failed : status;
    }
    return (int)status;
}
