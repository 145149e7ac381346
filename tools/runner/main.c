#include <errno.h>
#include <string.h>

#include "commands/commands.h"
#include "inputs/files.h"
#include "inspect/trial_inputs.h"

typedef struct command {
    const char *name;
    command_id id;
    int (*start)(arena *memory, const options *given);
    size_t fewest_arguments, most_arguments;
    const char *arguments, *summary;
} command;

static const command commands[] = {
    {"run", RUN, run_command, 1, SIZE_MAX,
     "MODEL [FILE...] [-i NAME=FILE|NUMBER]... [-o [NAME=]FILE]...",
     "Run a model once. Bare files go to its inputs, and bare -o files take its outputs, in "
     "order."},
    {"stream", STREAM, stream_command, 1, SIZE_MAX,
     "MODEL FILE... [--chunk N] [--context N] [--stft N:HOP:WINDOW] [--delay N] [-o "
     "[NAME=]FILE]...",
     "Run a model over a signal of any length: exactly as run would, or with its state fed back."},
    {"test", TEST, test_command, 1, SIZE_MAX, "DIR...",
     "Run test cases, or folders of them, and compare with their expected outputs."},
    {"bench", BENCH, bench_command, 1, SIZE_MAX,
     "MODEL|CASE [inputs as for run] [--runs N] [--json]",
     "Time a model, on random inputs where none are given."},
    {"info", INFO, info_command, 1, SIZE_MAX, "MODEL [--json] [--plan [inputs as for bench]]",
     "Show what a model takes, gives and holds, and all that keeps it from running."},
    {"models", MODELS, models_command, 0, 0, "[--json]",
     "List the ready models, whose names MODEL can be."},
    {"devices", DEVICES, devices_command, 0, 0, "[--json]", "List what --provider can name."},
};

static int print_overview(FILE *file)
{
    (void)fputs("Usage: onnx-runner COMMAND [OPTION]...\n\n", file);
    for (const command *c = commands; c < commands + COUNT(commands); c++)
        (void)fprintf(file, "  %s %s\n      %s\n", c->name, c->arguments, c->summary);
    (void)fputs("\nCommon options: --threads N, --provider NAME, --isa NAME, --help, --version.\n"
                "'onnx-runner COMMAND --help' lists all of a command's options.\n"
                "The exit status is 0, 1 for a failure, or 2 for bad usage.\n",
                file);
    return file == stdout ? EXIT_SUCCESS : EXIT_USAGE;
}

static int print_version(void)
{
    printf("onnx-runner (Phasor) %s\ninstruction sets:", phasor_version());
    for (size_t i = 0; phasor_isa_name(i); i++)
        printf(" %s", phasor_isa_name(i));
    printf("\n");
    return EXIT_SUCCESS;
}

static bool check_isa(const char *isa)
{
    static const char *const names[] = {"scalar", "sse2",       "avx2", "avxvnni",
                                        "avx512", "avx512vnni", "neon", "neondot"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (!isa || !strcmp(isa, names[i]))
            return true;
    return fail(
        "--isa takes scalar, sse2, avx2, avxvnni, avx512, avx512vnni, neon or neondot, not '%s'",
        isa);
}

static bool check_provider(const char *name)
{
    int64_t index;
    return !name || !strcmp(name, "cpu") || !strcmp(name, "opencl") ||
           (!strncmp(name, "opencl:", 7) && parse_count(name + 7, &index)) ||
           fail("--provider takes cpu, opencl or opencl:N, not '%s'", name);
}

static bool check_assignments(const char *option, const word_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (!strchr(list->words[i], '='))
            return fail("%s takes NAME=VALUE, not '%s'", option, list->words[i]);
    return true;
}

static int start(arena *memory, const command *chosen, int count, char **words)
{
    options given;
    if (!parse_options(memory, chosen->id, count, words, &given) || !check_isa(given.isa) ||
        !check_provider(given.provider) || !check_assignments("-i", &given.inputs) ||
        !check_shapes(memory, &given) || !check_assignments("--state", &given.states) ||
        !check_format_options(memory, &given))
        return usage_error();
    if (given.version)
        return print_version();
    if (given.help) {
        printf("Usage: onnx-runner %s %s\n%s\n\n", chosen->name, chosen->arguments,
               chosen->summary);
        print_options(chosen->id);
        return EXIT_SUCCESS;
    }
    if (given.arguments.count < chosen->fewest_arguments ||
        given.arguments.count > chosen->most_arguments) {
        set_failure("usage: onnx-runner %s %s", chosen->name, chosen->arguments);
        return usage_error();
    }
    set_quiet(given.quiet);
    return chosen->start(memory, &given);
}

static int dispatch(arena *memory, int count, char **words)
{
    if (count < 1)
        return print_overview(stderr);
    if (!strcmp(words[0], "--help") || !strcmp(words[0], "-h") || !strcmp(words[0], "help"))
        return print_overview(stdout);
    if (!strcmp(words[0], "--version"))
        return print_version();
    for (size_t i = 0; i < COUNT(commands); i++)
        if (!strcmp(words[0], commands[i].name))
            return start(memory, &commands[i], count, words);
    set_failure(words[0][0] == '-' ? "the command comes before '%s'" : "unknown command '%s'",
                words[0]);
    return usage_error();
}

int main(int argc, char **argv)
{
    (void)setvbuf(stderr, NULL, _IOLBF, 0);
    arena memory = {0};
    int status = dispatch(&memory, argc - 1, argv + 1);
    arena_free(&memory);
    if ((fflush(stdout) || ferror(stdout)) && status == EXIT_SUCCESS)
        return exit_status(fail("cannot write to standard output: %s", strerror(errno)));
    return status;
}
