/* Times Phasor, FFTW and MKL in turns on the same arrays, and checks that their results agree. */
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "transforms/transform.h"

static const char usage[] =
    "A GROUP is batches, single, primes or nearby; the default is all of them. A ROW is fft:N,\n"
    "rfft:N or irfft:N, with xBATCH after it for a batch, or fft2:HEIGHTxWIDTH.\n"
    "  --double       in double precision\n"
    "  --avx2         hold every library to AVX2\n"
    "  --threads N    also time Phasor on N threads\n"
    "  --rounds N     turns that each library takes on a row (default 21)\n"
    "  --describe     print Phasor's plans\n"
    "  --stock-mkl    let MKL see that a processor is not Intel's\n"
    "  --wisdom PATH  keep FFTW's plans in files whose names start with PATH\n";

static const struct group {
    const char *name;
    const char *rows[16];
} groups[] = {
    {"batches",
     {"rfft:200x110", "rfft:400x3000", "rfft:512x1000", "rfft:960x100", "rfft:1024x256",
      "rfft:2048x431", "rfft:4096x64", "irfft:200x110", "irfft:400x3000", "irfft:512x1000",
      "irfft:960x100", "irfft:1024x256", "irfft:2048x431", "irfft:4096x64"}},
    {"single",
     {"rfft:512", "rfft:48000", "fft:64x1024", "fft:1024", "fft:1024x64", "fft:4096", "fft:65536",
      "fft:1048576", "fft2:256x256"}},
    {"primes", {"rfft:257x500", "fft:1009x64", "fft:65537"}},
    {"nearby",
     {"rfft:320x1000", "rfft:441x500", "rfft:480x500", "rfft:1536x200", "rfft:6000x50", "rfft:320",
      "rfft:441", "rfft:480", "rfft:1536", "rfft:6000"}},
};

enum { OURS, FFTW, MKL, THREADED, MOST_ENTRANTS, MOST_ROUNDS = 1001 };
static const library *const libraries[] = {&phasor_library, &fftw_library, &mkl_library,
                                           &phasor_library};

typedef struct settings {
    library_options libraries;
    bool is_double, describes;
    int threads, rounds;
} settings;

typedef struct entrant {
    const library *library;
    transform transform;
    void *plan;
    double seconds[MOST_ROUNDS];
} entrant;

_Noreturn void give_up(const char *who, const char *why)
{
    fprintf(stderr, "time-fft: %s: %s\n", who, why);
    exit(1);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int read_count(const char *text, char **end, int most)
{
    long count = strtol(text, end, 10);
    if (count < 1 || count > most)
        give_up(text, "a count is out of range");
    return (int)count;
}

static transform read_row(const char *row)
{
    static const struct {
        const char *prefix;
        phasor_fft_kind kind;
    } kinds[] = {{"fft2:", PHASOR_FFT},
                 {"fft:", PHASOR_FFT},
                 {"rfft:", PHASOR_RFFT},
                 {"irfft:", PHASOR_IRFFT}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (strncmp(row, kinds[i].prefix, strlen(kinds[i].prefix)) != 0)
            continue;
        char *end;
        int first = read_count(row + strlen(kinds[i].prefix), &end, 1 << 28);
        int second = *end == 'x' ? read_count(end + 1, &end, (1 << 28) / first) : 1;
        if (*end)
            break;
        return i ? (transform){kinds[i].kind, first, second, .height = 1}
                 : (transform){kinds[i].kind, second, 1, .height = first};
    }
    give_up(row, "this is neither a group nor a row");
}

static size_t input_reals(const transform *t)
{
    return (size_t)t->batch * (size_t)input_distance(t) * (t->kind == PHASOR_RFFT ? 1 : 2);
}

static size_t output_reals(const transform *t)
{
    return (size_t)t->batch * (size_t)output_distance(t) * (t->kind == PHASOR_IRFFT ? 1 : 2);
}

static size_t bytes_of(const transform *t, size_t reals)
{
    return reals * (t->is_double ? sizeof(double) : sizeof(float));
}

static void *new_array(const transform *t, size_t reals)
{
    void *array = aligned_alloc(64, (bytes_of(t, reals) + 63) / 64 * 64);
    if (!array)
        give_up("an array", "out of memory");
    return array;
}

static void fill_input(const transform *t)
{
    size_t row = 2 * (size_t)input_distance(t);
    uint32_t random = 1;
    for (size_t i = 0; i < input_reals(t); i++) {
        random = random * 1664525 + 1013904223;
        bool must_be_zero =
            t->kind == PHASOR_IRFFT && (i % row == 1 || (t->length % 2 == 0 && i % row == row - 1));
        double value = must_be_zero ? 0 : random / 4294967296.0 - 0.5;
        if (t->is_double)
            ((double *)t->in)[i] = value;
        else
            ((float *)t->in)[i] = (float)value;
    }
}

static double real_at(const transform *t, const void *array, size_t i)
{
    return t->is_double ? ((const double *)array)[i] : ((const float *)array)[i];
}

static void check_agreement(const char *row, const entrant *entrants, int count)
{
    const transform *t = &entrants->transform;
    size_t reals = output_reals(t);
    void *ours = new_array(t, reals);
    for (int e = 0; e < count; e++) {
        memset(t->out, 0xff, bytes_of(t, reals));
        entrants[e].library->run(entrants[e].plan, t);
        if (e == OURS)
            memcpy(ours, t->out, bytes_of(t, reals));
        double error = 0, energy = 0;
        for (size_t i = 0; i < reals; i++) {
            double value = real_at(t, t->out, i), difference = value - real_at(t, ours, i);
            error += difference * difference;
            energy += value * value;
        }
        if (!(sqrt(error) <= sqrt(energy) * (t->is_double ? 1e-13 : 2e-6)))
            give_up(row, "the results differ");
    }
    free(ours);
}

/* The first call only takes the caches back from the library before. */
static double time_turn(const entrant *e, int calls)
{
    e->library->run(e->plan, &e->transform);
    double start = now();
    for (int i = 0; i < calls; i++)
        e->library->run(e->plan, &e->transform);
    return (now() - start) / calls;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of a[i] / b[i], or of a[i] if there is no b. */
static double median(const double *a, const double *b, int count)
{
    double values[MOST_ROUNDS];
    for (int i = 0; i < count; i++)
        values[i] = b ? a[i] / b[i] : a[i];
    qsort(values, (size_t)count, sizeof *values, compare);
    return values[count / 2];
}

static double time_planning(const transform *t)
{
    double seconds[3];
    for (int i = 0; i < 3; i++) {
        double start = now();
        phasor_library.release(phasor_library.plan(t), t);
        seconds[i] = now() - start;
    }
    return median(seconds, NULL, 3);
}

/* In long turns, since a kernel may take milliseconds to move a woken thread to a free core. */
static double gain_from_threads(const entrant *one, const entrant *many)
{
    enum { TURNS = 5 };
    const double turn_seconds = 20e-3;
    int calls = 1 + (int)(turn_seconds / time_turn(one, 2));
    double alone[TURNS], together[TURNS];
    for (int i = 0; i < TURNS; i++) {
        alone[i] = time_turn(one, calls);
        time_turn(many, calls);
        together[i] = time_turn(many, calls);
    }
    return median(alone, together, TURNS);
}

/* Returns the faster peer's time over ours. */
static double time_row(const settings *s, const char *row)
{
    static entrant entrants[MOST_ENTRANTS];
    transform t = read_row(row);
    t.is_double = s->is_double;
    t.in = new_array(&t, input_reals(&t));
    t.out = new_array(&t, output_reals(&t));
    int count = s->threads > 1 ? THREADED + 1 : THREADED;
    for (int e = 0; e < count; e++) {
        entrants[e] = (entrant){.library = libraries[e], .transform = t};
        entrants[e].transform.threads = e == THREADED ? s->threads : 1;
        entrants[e].plan = libraries[e]->plan(&entrants[e].transform);
    }
    fill_input(&t);
    check_agreement(row, entrants, count);

    const double turn_seconds = 200e-6;
    int calls = 1 + (int)(turn_seconds / time_turn(&entrants[OURS], 2));
    for (int round = 0; round < s->rounds; round++)
        for (int e = OURS; e <= MKL; e++)
            entrants[e].seconds[round] = time_turn(&entrants[e], calls);

    const double *ours = entrants[OURS].seconds;
    double ratio = fmin(median(entrants[FFTW].seconds, ours, s->rounds),
                        median(entrants[MKL].seconds, ours, s->rounds));
    printf("%-16s", row);
    for (int e = OURS; e <= MKL; e++)
        printf(" %10.3f", 1e6 * median(entrants[e].seconds, NULL, s->rounds));
    printf(" %6.2f %9.0f", ratio, 1e6 * time_planning(&t));
    if (s->threads > 1)
        printf(" %8.2f", gain_from_threads(&entrants[OURS], &entrants[THREADED]));
    if (s->describes)
        printf("  %s", describe_phasor_plan(entrants[OURS].plan));
    putchar('\n');
    for (int e = 0; e < count; e++)
        libraries[e]->release(entrants[e].plan, &t);
    free(t.in);
    free(t.out);
    return ratio;
}

static void time_group(const settings *s, const struct group *group)
{
    double logarithms = 0, least = INFINITY;
    int count = 0;
    for (; group->rows[count]; count++) {
        double ratio = time_row(s, group->rows[count]);
        logarithms += log(ratio);
        least = fmin(least, ratio);
    }
    printf("%s: geometric mean %.2f, least %.2f\n\n", group->name, exp(logarithms / count), least);
}

static settings read_options(int argc, char **argv)
{
    static const struct option options[] = {{"double", no_argument, NULL, 'd'},
                                            {"avx2", no_argument, NULL, 'a'},
                                            {"threads", required_argument, NULL, 't'},
                                            {"rounds", required_argument, NULL, 'r'},
                                            {"describe", no_argument, NULL, 'D'},
                                            {"stock-mkl", no_argument, NULL, 's'},
                                            {"wisdom", required_argument, NULL, 'w'},
                                            {"help", no_argument, NULL, 'h'},
                                            {NULL, 0, NULL, 0}};
    settings s = {.threads = 1, .rounds = 21};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'h' || option == '?') {
            fputs(usage, option == 'h' ? stdout : stderr);
            exit(option == 'h' ? 0 : 2);
        }
        s.is_double |= option == 'd';
        s.describes |= option == 'D';
        s.libraries.stock_mkl |= option == 's';
        if (option == 'a')
            s.libraries.isa = "avx2";
        else if (option == 'w')
            s.libraries.wisdom = optarg;
        else if (option == 't')
            s.threads = read_count(optarg, NULL, 256);
        else if (option == 'r')
            s.rounds = read_count(optarg, NULL, MOST_ROUNDS);
    }
    return s;
}

int main(int argc, char **argv)
{
    const size_t group_count = sizeof groups / sizeof *groups;
    const settings s = read_options(argc, argv);
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int e = OURS; e <= MKL; e++)
        printf("%s %s\n", libraries[e]->name, libraries[e]->start(&s.libraries));
    printf("\n%-16s %10s %10s %10s %6s %9s%s\n", "microseconds", "Phasor", "FFTW", "MKL", "ratio",
           "planning", s.threads > 1 ? "  threads" : "");
    for (size_t g = 0; optind == argc && g < group_count; g++)
        time_group(&s, &groups[g]);
    for (int i = optind; i < argc; i++) {
        size_t g = 0;
        while (g < group_count && strcmp(argv[i], groups[g].name) != 0)
            g++;
        if (g < group_count)
            time_group(&s, &groups[g]);
        else
            time_row(&s, argv[i]);
    }
    return 0;
}
