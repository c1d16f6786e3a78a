#include "cli/command.h"
#include "cli/format.h"
#include "doctor/diagnosis.h"
#include "publish/advice.h"

static json_t *examine(const char *operand, const Host *host, const Job *job, char **text,
                       GError **error)
{
    bool index = operand && advice_is_index(operand);
    json_t *result = index     ? advice_from_index(operand, host, job, error)
                     : operand ? diagnose_wheel(operand, host, error)
                               : diagnose_host(host, error);

    if (result) {
        json_object_set_new(result, "format", json_integer(1));
        json_object_set_new(result, "machine", host_to_json(host));
        *text = index ? advice_describe(result) : diagnosis_describe(result);
    }
    return result;
}

Status command_doctor(char **argv, GError **error)
{
    g_auto(HostFlags) flags = {0};
    g_autofree char *format = NULL;
    g_autofree char *cache_flag = NULL;
    const GOptionEntry entries[] = {
        {"python", 0, 0, G_OPTION_ARG_FILENAME, &flags.python,
         "An interpreter to examine, or a version such as 3.12", "PYTHON"},
        {"torch", 0, 0, G_OPTION_ARG_STRING, &flags.torch, "Such as 2.11, 2.11.0+cu130 or none",
         "VERSION"},
        {"cuda", 0, 0, G_OPTION_ARG_STRING, &flags.cuda, "torch's CUDA: 12.8, cu128 or cpu",
         "VERSION"},
        {"gpu", 0, 0, G_OPTION_ARG_STRING, &flags.gpu, "Such as T4, \"RTX 4090\" or 8.9", "GPU"},
        {"driver", 0, 0, G_OPTION_ARG_STRING, &flags.driver, "NVIDIA's driver, such as 550.54",
         "VERSION"},
        {"glibc", 0, 0, G_OPTION_ARG_STRING, &flags.glibc, "Such as 2.31", "VERSION"},
        {"glibcxx", 0, 0, G_OPTION_ARG_STRING, &flags.glibcxx, "Such as 3.4.28", "VERSION"},
        {"os", 0, 0, G_OPTION_ARG_STRING, &flags.os,
         "linux-x86_64, linux-aarch64 or windows-x86_64", "OS"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &format, "text (the default) or json", "FORMAT"},
        {"cache-dir", 0, 0, G_OPTION_ARG_FILENAME, &cache_flag,
         "Where to remember what a Python holds", "DIR"},
        {0},
    };
    const Usage usage = {"[WHEEL|INDEX]",
                         "Says whether a wheel works on this machine and why not, or which wheel "
                         "to install.\nThe flags stand in for a machine that is not at hand.",
                         entries, 0, 1};
    g_auto(GStrv) operands = command_parse(argv, &usage, error);
    bool as_json = false;

    if (!operands || !format_is_json(format, &as_json, error)) {
        return STATUS_USAGE;
    }
    Job job = {0};
    g_autofree char *cache = command_cache_folder(cache_flag);
    g_autofree char *text = NULL;
    g_autoptr(Host) host = host_describe(&flags, cache, &job, error);
    g_autoptr(json_t) result = host ? examine(operands[0], host, &job, &text, error) : NULL;
    if (!result) {
        return STATUS_FAILED;
    }
    if (as_json) {
        json_print(result);
    } else {
        fputs(text, stdout);
    }
    return json_is_false(json_object_get(result, "fits")) ? STATUS_REJECTED : STATUS_OK;
}
