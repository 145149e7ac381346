/* Times Phasor, VkFFT and clFFT in turns on one queue, and checks that their results agree. */
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "library.h"

static const char usage[] =
    "A GROUP is signal (the default) or large, whose batches outgrow a GPU's cache. A ROW is "
    "fft:N\n"
    "or rfft:N, with xBATCH after it for a batch.\n"
    "  --device N   counting through all platforms, GPUs first (default 0)\n"
    "  --rounds N   turns that each library takes on a row (default 15)\n";

static const struct group {
    const char *name, *rows[7];
} groups[] = {
    {"signal",
     {"rfft:400x3000", "rfft:512x1000", "rfft:2048x431", "fft:1024x64", "fft:1009x64",
      "fft:1048576"}},
    {"large",
     {"rfft:400x80000", "rfft:512x65536", "rfft:2048x16384", "fft:256x65536", "fft:1024x16384",
      "fft:4096x4096"}},
};

/* A column shows the faster of its two ways. */
enum { OURS, VKFFT, CLFFT, COPY, COLUMNS, WAYS = 2, MOST_ROUNDS = 1001 };
static const device_library *const libraries[COLUMNS][WAYS] = {{&with_phasor},
                                                               {&with_vkfft, &with_vkfft_tables},
                                                               {&with_clfft},
                                                               {&copy_by_driver, &copy_by_kernel}};

typedef struct entrant {
    const device_library *library;
    int column;
    void *plan;
    double on_device[MOST_ROUNDS], with_transfers[MOST_ROUNDS];
} entrant;

typedef struct contest {
    task task;
    float *input, *output;
    entrant entrants[COLUMNS * WAYS];
    int count;
} contest;

void require_success(int code, const char *call)
{
    if (code == 0)
        return;
    fprintf(stderr, "time-opencl-fft: %s (%d)\n", call, code);
    exit(1);
}

static void *allocate(size_t bytes)
{
    void *memory = malloc(bytes);
    require_success(memory ? 0 : CL_OUT_OF_HOST_MEMORY, "out of memory");
    return memory;
}

static device open_device(cl_uint index)
{
    enum { MOST = 32 };
    const cl_device_type kinds[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR,
                                    CL_DEVICE_TYPE_CPU};
    cl_platform_id platforms[MOST];
    cl_uint platform_count = 0;
    CHECK(clGetPlatformIDs(MOST, platforms, &platform_count));
    device d = {0};
    for (cl_uint i = 0; i < 3 * platform_count && platform_count <= MOST && !d.id; i++) {
        cl_device_id ids[MOST];
        cl_uint count = 0;
        d.platform = platforms[i % platform_count];
        if (clGetDeviceIDs(d.platform, kinds[i / platform_count], MOST, ids, &count) != CL_SUCCESS)
            continue;
        d.id = index < count && index < MOST ? ids[index] : NULL;
        index -= count;
    }
    require_success(d.id ? 0 : CL_DEVICE_NOT_FOUND, "there is no such device");
    cl_int error;
    d.context = clCreateContext(NULL, 1, &d.id, NULL, NULL, &error);
    require_success(error, "clCreateContext");
    d.queue = clCreateCommandQueue(d.context, d.id, 0, &error);
    require_success(error, "clCreateCommandQueue");
    char name[1024], driver[1024];
    CHECK(clGetDeviceInfo(d.id, CL_DEVICE_NAME, sizeof name, name, NULL));
    CHECK(clGetDeviceInfo(d.id, CL_DRIVER_VERSION, sizeof driver, driver, NULL));
    printf("%s, driver %s\n\n", name, driver);
    return d;
}

static task read_row(device *d, const char *row)
{
    task t = {.device = d, .is_real = *row == 'r', .batch = 1};
    char *end = NULL;
    if (strncmp(row + t.is_real, "fft:", 4) == 0)
        t.length = strtoul(row + t.is_real + 4, &end, 10);
    if (end && *end == 'x')
        t.batch = strtoul(end + 1, &end, 10);
    if (!end || *end || t.length < 2 || t.batch < 1 || t.batch > (1 << 28) / t.length) {
        fprintf(stderr, "time-opencl-fft: '%s' is neither a group nor a row\n", row);
        exit(2);
    }
    cl_int error;
    t.in = clCreateBuffer(d->context, CL_MEM_READ_WRITE, input_bytes(&t), NULL, &error);
    require_success(error, "clCreateBuffer");
    t.out = clCreateBuffer(d->context, CL_MEM_READ_WRITE, output_bytes(&t), NULL, &error);
    require_success(error, "clCreateBuffer");
    return t;
}

/* Seconds, from the call until the device is idle. */
static double run(contest *c, const entrant *e, bool transfers)
{
    task *t = &c->task;
    cl_command_queue queue = t->device->queue;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    if (transfers)
        CHECK(clEnqueueWriteBuffer(queue, t->in, false, 0, input_bytes(t), c->input, 0, 0, 0));
    e->library->enqueue(e->plan, t);
    if (transfers)
        CHECK(clEnqueueReadBuffer(queue, t->out, false, 0, output_bytes(t), c->output, 0, 0, 0));
    CHECK(clFinish(queue));
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

static void check_agreement(contest *c)
{
    const task *t = &c->task;
    float *ours = allocate(output_bytes(t));
    const float stale = NAN;
    for (const entrant *e = c->entrants; e < c->entrants + c->count && e->column != COPY; e++) {
        CHECK(clEnqueueFillBuffer(t->device->queue, t->out, &stale, sizeof stale, 0,
                                  output_bytes(t), 0, NULL, NULL));
        run(c, e, true);
        if (e == c->entrants)
            memcpy(ours, c->output, output_bytes(t));
        double error = 0, energy = 0;
        for (size_t i = 0; i < output_bytes(t) / sizeof(float); i++) {
            error += pow(c->output[i] - ours[i], 2);
            energy += pow(ours[i], 2);
        }
        if (!(sqrt(error / energy) < 1e-5)) {
            fprintf(stderr, "time-opencl-fft: %s's result differs from Phasor's by %g\n",
                    e->library->name, sqrt(error / energy));
            exit(1);
        }
    }
    free(ours);
}

static void enter(contest *c)
{
    c->input = allocate(input_bytes(&c->task));
    c->output = allocate(output_bytes(&c->task));
    for (size_t i = 0; i < input_bytes(&c->task) / sizeof(float); i++)
        c->input[i] = (float)(drand48() - 0.5);
    c->count = 0;
    for (int i = 0; i < COLUMNS * WAYS; i++) {
        const device_library *library = libraries[i / WAYS][i % WAYS];
        void *plan = library ? library->plan(&c->task) : NULL;
        if (plan)
            c->entrants[c->count++] = (entrant){library, i / WAYS, plan, {0}, {0}};
    }
}

static void leave(contest *c)
{
    for (const entrant *e = c->entrants; e < c->entrants + c->count; e++)
        e->library->release(e->plan);
    CHECK(clReleaseMemObject(c->task.in));
    CHECK(clReleaseMemObject(c->task.out));
    free(c->input);
    free(c->output);
}

static int by_value(const void *a, const void *b)
{
    double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

/* The median of each column's faster way, or NaN. */
static double column_time(contest *c, int column, bool transfers, int rounds)
{
    double least = NAN;
    for (entrant *e = c->entrants; e < c->entrants + c->count; e++) {
        double *seconds = transfers ? e->with_transfers : e->on_device;
        qsort(seconds, (size_t)rounds, sizeof *seconds, by_value);
        least = e->column == column ? fmin(least, seconds[rounds / 2]) : least;
    }
    return least;
}

/* Returns the faster peer's time over ours. */
static double time_row(device *d, const char *row, int rounds)
{
    static contest c;
    c.task = read_row(d, row);
    enter(&c);
    check_agreement(&c);
    for (int round = 0; round < rounds; round++) {
        for (entrant *e = c.entrants; e < c.entrants + c.count; e++) {
            e->with_transfers[round] = run(&c, e, true);
            e->on_device[round] = run(&c, e, false);
        }
    }
    double times[2][COLUMNS];
    printf("%-16s", row);
    for (int transfers = 0; transfers < 2; transfers++) {
        for (int column = 0; column < COLUMNS; column++) {
            double seconds = times[transfers][column] = column_time(&c, column, transfers, rounds);
            if (column != COPY)
                isnan(seconds) ? printf(" %8s", "-") : printf(" %8.0f", 1e6 * seconds);
        }
    }
    double ratio = fmin(times[0][VKFFT], times[0][CLFFT]) / times[0][OURS];
    double copy_rate = 2 * (double)input_bytes(&c.task) / times[0][COPY];
    double rate = (double)(input_bytes(&c.task) + output_bytes(&c.task)) / times[0][OURS];
    printf(" %6.2f %9.1f %4.0f%%\n", ratio, copy_rate / 1e9, 100 * rate / copy_rate);
    leave(&c);
    return ratio;
}

static void time_named(device *d, const char *name, int rounds)
{
    for (const struct group *g = groups; g < groups + sizeof groups / sizeof *groups; g++) {
        if (strcmp(name, g->name) != 0)
            continue;
        double product = 1;
        int count = 0;
        while (g->rows[count])
            product *= time_row(d, g->rows[count++], rounds);
        printf("%s: the geometric mean of the ratios is %.2f\n", name, pow(product, 1.0 / count));
        return;
    }
    time_row(d, name, rounds);
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"device", required_argument, NULL, 'd'},
                                            {"rounds", required_argument, NULL, 'r'},
                                            {"help", no_argument, NULL, 'h'},
                                            {NULL, 0, NULL, 0}};
    long index = 0, rounds = 15;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'd' || option == 'r')
            *(option == 'd' ? &index : &rounds) = strtol(optarg, NULL, 10);
        if (option == 'h' || option == '?' || index < 0 || rounds < 1 || rounds > MOST_ROUNDS) {
            fputs(usage, option == 'h' ? stdout : stderr);
            return option == 'h' ? 0 : 2;
        }
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    device d = open_device((cl_uint)index);
    printf("%-16s %26s %26s\n", "microseconds", "kernels", "with transfers");
    printf("%-16s %8s %8s %8s %8s %8s %8s %6s %9s %5s\n", "", "Phasor", "VkFFT", "clFFT", "Phasor",
           "VkFFT", "clFFT", "ratio", "copy GB/s", "share");
    if (optind == argc)
        time_named(&d, groups->name, (int)rounds);
    for (int i = optind; i < argc; i++)
        time_named(&d, argv[i], (int)rounds);
    CHECK(clReleaseCommandQueue(d.queue));
    CHECK(clReleaseContext(d.context));
    return 0;
}
