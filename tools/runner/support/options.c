#include "support/options.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum option_kind {
    FLAG,
    TEXT,
    LIST,
    WHOLE,
    POSITIVE_WHOLE,
    POSITIVE,
    BYTES,
    TIME
} option_kind;

typedef struct option_rule {
    const char *name;
    const char *argument;
    size_t offset;
    option_kind kind;
    unsigned commands;
    const char *help;
    char letter;
} option_rule;

#define AT(field) offsetof(options, field)
enum { READS = RUN | STREAM | BENCH | INFO, ALL = READS | TEST, LISTS = DEVICES | MODELS };
enum { FIRST_LONG_OPTION = 256 };

static const option_rule rules[] = {
    {"input", "NAME=FILE|NUMBER", AT(inputs), LIST, READS, "give an input by name", 'i'},
    {"output", "[NAME=]FILE", AT(outputs), LIST, RUN | STREAM,
     "write an output or any inner tensor; - is a pipe", 'o'},
    {"chunk", "N", AT(chunk), POSITIVE_WHOLE, STREAM, "new samples or frames per call", 0},
    {"separate", NULL, AT(separate), FLAG, STREAM, "call the model on each chunk alone", 0},
    {"context", "N", AT(context), WHOLE, STREAM, "earlier samples put before each chunk", 0},
    {"stft", "N:HOP:WINDOW", AT(stft), TEXT, STREAM, "STFT before the model, inverse after", 0},
    {"delay", "N", AT(delay), WHOLE, STREAM, "samples by which the output lags, to trim", 0},
    {"state", "OUT=IN", AT(states), LIST, STREAM, "feed an output back to an input", 0},
    {"rate", "HZ", AT(rate), POSITIVE, READS, "the model's sample rate; audio is resampled", 0},
    {"column", "NAME|N", AT(columns), LIST, READS, "pick a column or a channel, from 1", 0},
    {"start", "[[H:]M:]S", AT(start), TIME, READS, "where to start reading a signal", 0},
    {"duration", "[[H:]M:]S", AT(duration), TIME, READS, "how much of it to read", 0},
    {"decimal", "point|comma", AT(decimal), TEXT, READS, "the decimal mark of a CSV file", 0},
    {"header", "yes|no", AT(header), TEXT, READS, "whether a table's first numbers are names", 0},
    {"array", "NAME", AT(array), TEXT, READS, "the signal in a .mat or .npz file", 0},
    {"time-axis", "N", AT(time_axis), WHOLE, READS, "an array's axis of time, from 0", 0},
    {"salvage", NULL, AT(salvage), FLAG, READS, "take what can be read of damaged sound", 0},
    {"input-format", "F[:HZ[:CH]]", AT(input_format), TEXT, READS,
     "for pipes and raw PCM: csv, npy, s16le:16000:1...", 0},
    {"output-format", "F", AT(output_format), TEXT, RUN | STREAM,
     "for pipes and raw PCM: wav, csv, json, s16le...", 0},
    {"output-rate", "HZ", AT(output_rate), POSITIVE, RUN | STREAM,
     "the rate of the sound that is written", 0},
    {"mono", NULL, AT(mono), FLAG, RUN | STREAM, "mix channels down, and do not filter each", 0},
    {"each", NULL, AT(each), FLAG, RUN | STREAM, "once for each FILE, and those in folders", 0},
    {"output-dir", "DIR", AT(output_dir), TEXT, RUN | STREAM,
     "where --each writes; -o gives suffixes", 0},
    {"jobs", "N", AT(jobs), POSITIVE_WHOLE, RUN | STREAM, "files that --each works on at once", 0},
    {"skip-existing", NULL, AT(skip_existing), FLAG, RUN | STREAM,
     "have --each skip finished files", 0},
    {"shape", "NAME=1x16000", AT(shapes), LIST, BENCH | INFO, "the shape of a random input", 0},
    {"runs", "N", AT(runs), POSITIVE_WHOLE, BENCH, "timed runs (default 100)", 0},
    {"profile", NULL, AT(profile), FLAG, BENCH, "also give the time of each step", 0},
    {"plan", NULL, AT(plan), FLAG, INFO, "list a run's steps, rewrites and guards", 0},
    {"json", NULL, AT(json), FLAG, BENCH | INFO | LISTS, "print JSON", 0},
    {"threads", "N", AT(threads), POSITIVE_WHOLE, ALL, "for large steps (run: every core; else 1)",
     0},
    {"provider", "NAME", AT(provider), TEXT, ALL, "cpu (the default), opencl or opencl:N", 0},
    {"isa", "NAME", AT(isa), TEXT, ALL, "an instruction set that --version lists", 0},
    {"no-optimize", NULL, AT(no_optimize), FLAG, ALL, "turn off every rewrite of the plan", 0},
    {"no-rewrites", "NAME,...", AT(no_rewrites), TEXT, ALL, "turn off these rewrites", 0},
    {"timeout", "SECONDS", AT(timeout), POSITIVE, ALL, "stop a run that takes longer", 0},
    {"max-memory", "BYTES", AT(max_memory), BYTES, ALL, "cap the model's memory, as in 512M", 0},
    {"seed", "N", AT(seed), WHOLE, ALL, "make random operators repeatable", 0},
    {"quiet", NULL, AT(quiet), FLAG, ALL, "no notes and no progress bar", 'q'},
    {"help", NULL, AT(help), FLAG, ALL | LISTS, "print this", 'h'},
    {"version", NULL, AT(version), FLAG, ALL | LISTS, "print the version", 0},
};

static bool parse_bytes(const char *text, int64_t *bytes)
{
    static const char units[] = "KMGT";
    char *end;
    double number = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        number = ldexp(number, 10 * (int)(unit - units + 1));
        end += end[1] == 'i' ? 2 : 1;
    }
    end += *end == 'B';
    TRY(!*end && number >= 1 && number < 0x1p62);
    *bytes = (int64_t)number;
    return true;
}

static bool parse_time(const char *text, double *seconds)
{
    *seconds = 0;
    for (int field = 0; field < 3 && (isdigit((unsigned char)*text) || *text == '.'); field++) {
        char *end;
        const double number = strtod(text, &end);
        TRY(end > text && (!field || number < 60));
        *seconds = 60 * *seconds + number;
        if (*end != ':')
            return !*end && isfinite(*seconds);
        text = end + 1;
    }
    return false;
}

static bool store(arena *memory, const option_rule *rule, const char *text, options *given)
{
    void *field = (char *)given + rule->offset;
    const char *wanted = NULL;
    switch (rule->kind) {
    case FLAG:
        *(bool *)field = true;
        break;
    case TEXT:
        *(const char **)field = text;
        break;
    case LIST:
        add_word(memory, field, text);
        break;
    case WHOLE:
        wanted = parse_count(text, field) ? NULL : "a whole number";
        break;
    case POSITIVE_WHOLE:
        if (!parse_count(text, field) || *(int64_t *)field < 1 || *(int64_t *)field > INT32_MAX)
            wanted = "a whole number from 1 to 2147483647";
        break;
    case POSITIVE:
        wanted = parse_positive(text, field) ? NULL : "a number above 0";
        break;
    case BYTES:
        wanted = parse_bytes(text, field) ? NULL : "a size such as 512M or 2G";
        break;
    case TIME:
        wanted = parse_time(text, field) ? NULL : "a time such as 90, 2.5 or 1:30";
        break;
    }
    return !wanted || fail("--%s takes %s, not '%s'", rule->name, wanted, text);
}

static const option_rule *find_rule(int code)
{
    for (size_t i = 0; i < COUNT(rules); i++)
        if (code == FIRST_LONG_OPTION + (int)i || (code && code == rules[i].letter))
            return &rules[i];
    return NULL;
}

/* Sets the defaults, and returns the rules as getopt wants them. */
static struct option *prepare(arena *memory, options *given)
{
    struct option *table = ARENA_NEW(memory, struct option, COUNT(rules) + 1);
    *given = (options){.duration = INFINITY};
    for (size_t i = 0; i < COUNT(rules); i++) {
        void *field = (char *)given + rules[i].offset;
        if (rules[i].kind == WHOLE || rules[i].kind == POSITIVE_WHOLE)
            *(int64_t *)field = -1;
        table[i] =
            (struct option){rules[i].name, rules[i].kind != FLAG, NULL, FIRST_LONG_OPTION + (int)i};
    }
    return table;
}

static bool check_together(const options *given)
{
    if (given->each && (!given->output_dir || !*given->output_dir || given->arguments.count < 2))
        return fail("--each needs files or folders, and --output-dir");
    if (!given->each && (given->output_dir || given->jobs > 0 || given->skip_existing))
        return fail("--output-dir, --jobs and --skip-existing need --each");
    return given->duration > 0 || fail("--duration takes a time above 0");
}

bool parse_options(arena *memory, command_id command, int count, char **words, options *given)
{
    const struct option *table = prepare(memory, given);
    given->command = command;
    for (int code; (code = getopt_long(count, words, "-:i:o:qh", table, NULL)) != -1;) {
        const option_rule *rule = find_rule(code);
        if (code == 1)
            add_word(memory, &given->arguments, optarg);
        else if (code == ':')
            return fail("%s needs a value", words[optind - 1]);
        else if (!rule && optopt && optopt < FIRST_LONG_OPTION)
            return fail("unknown option -%c", optopt);
        else if (!rule)
            return fail("unknown option %s", words[optind - 1]);
        else if (!(rule->commands & command))
            return fail("--%s is not an option of '%s'", rule->name, words[0]);
        else
            TRY(store(memory, rule, optarg, given));
    }
    while (optind < count)
        add_word(memory, &given->arguments, words[optind++]);
    return check_together(given);
}

void print_options(command_id command)
{
    for (const option_rule *rule = rules; rule < rules + COUNT(rules); rule++) {
        if (!(rule->commands & command))
            continue;
        int width = rule->letter ? printf("  -%c, ", rule->letter) : printf("      ");
        width += printf("--%s %s", rule->name, rule->argument ? rule->argument : "");
        printf("%*s%s\n", 34 - width, "", rule->help);
    }
}
