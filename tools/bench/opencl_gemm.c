/* Times MatMul on the first OpenCL device beside CLBlast's SGEMM, in turns on one queue. */
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>
#include <math.h>
#include <phasor/builder.h>
#include <phasor/opencl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { A, B, OURS, THEIRS, MATRICES, ROUNDS = 5 };

typedef struct product {
    size_t m, n, k;
    cl_command_queue queue;
    cl_mem matrices[MATRICES];
    phasor_session *session;
} product;

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "time-opencl-gemm: %s\n", what);
    exit(1);
}

#define SUCCEEDS(call) require((call) == 0, #call " failed")

static void check(const phasor_status *status)
{
    require(!status, phasor_status_message(status));
}

static cl_mem random_matrix(cl_context context, size_t count)
{
    float *elements = malloc(count * sizeof *elements);
    require(elements, "out of memory");
    for (size_t i = 0; i < count; i++)
        elements[i] = (float)(drand48() - 0.5);
    cl_mem made =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(float), elements, NULL);
    require(made, "out of device memory");
    free(elements);
    return made;
}

static double seconds_for(product *p, int who)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    if (who == OURS)
        check(phasor_session_run(p->session));
    else
        SUCCEEDS(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, p->m,
                              p->n, p->k, 1, p->matrices[A], 0, p->k, p->matrices[B], 0, p->n, 0,
                              p->matrices[THEIRS], 0, p->n, &p->queue, NULL));
    SUCCEEDS(clFinish(p->queue));
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

static float last_element(const product *p, int who)
{
    float element = NAN;
    SUCCEEDS(clEnqueueReadBuffer(p->queue, p->matrices[who], CL_TRUE,
                                 (p->m * p->n - 1) * sizeof element, sizeof element, &element, 0,
                                 NULL, NULL));
    return element;
}

static void time_product(cl_context context, product p)
{
    const int64_t shapes[][2] = {{(int64_t)p.m, (int64_t)p.k}, {(int64_t)p.k, (int64_t)p.n}};
    for (int i = 0; i < MATRICES; i++)
        p.matrices[i] =
            random_matrix(context, i <= B ? (size_t)(shapes[i][0] * shapes[i][1]) : p.m * p.n);
    for (int i = A; i <= B; i++)
        check(phasor_opencl_set_input(p.session, i == A ? "a" : "b",
                                      &(phasor_tensor){PHASOR_FLOAT32, 2, shapes[i], NULL},
                                      p.matrices[i], 0));
    check(phasor_opencl_set_output_buffer(p.session, "y", p.matrices[OURS], 0,
                                          p.m * p.n * sizeof(float)));
    double best[MATRICES] = {[OURS] = INFINITY, [THEIRS] = INFINITY};
    for (int round = 0; round <= ROUNDS; round++)
        for (int who = OURS; who <= THEIRS; who++)
            best[who] = fmin(best[who], seconds_for(&p, who));
    require(fabsf(last_element(&p, OURS) - last_element(&p, THEIRS)) < 1e-3F, "the results differ");
    double gigaflops = 2e-9 * (double)p.m * (double)p.n * (double)p.k;
    printf("%5zu %5zu %5zu %8.1f %8.1f %6.2f\n", p.m, p.n, p.k, gigaflops / best[OURS],
           gigaflops / best[THEIRS], best[THEIRS] / best[OURS]);
    for (int i = 0; i < MATRICES; i++)
        SUCCEEDS(clReleaseMemObject(p.matrices[i]));
}

int main(void)
{
    /* A mel bank, a DCT, a layer, a square, and one row. */
    static const size_t sizes[][3] = {
        {80, 3000, 201}, {13, 1000, 40}, {1000, 256, 256}, {512, 512, 512}, {1, 1024, 1024}};
    cl_platform_id platform;
    cl_device_id device;
    char name[1024];
    SUCCEEDS(clGetPlatformIDs(1, &platform, NULL));
    SUCCEEDS(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    SUCCEEDS(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    product p = {.queue = clCreateCommandQueue(context, device, 0, NULL)};
    require(p.queue, "cannot open the device");

    phasor_builder *b = phasor_builder_create("product", 20);
    phasor_value *left = phasor_add_input(b, "a", PHASOR_FLOAT32, "[m,k]");
    phasor_value *right = phasor_add_input(b, "b", PHASOR_FLOAT32, "[k,n]");
    phasor_add_output(b, "y", PHASOR_FLOAT32, "[m,n]", PHASOR_NODE(b, "MatMul", left, right));
    phasor_options options = PHASOR_OPTIONS_INIT;
    options.opencl_queue = p.queue;
    phasor_model *model;
    check(phasor_builder_load(b, &options, &model));
    check(phasor_session_create(model, &p.session));

    printf("%s, GFLOP/s\n\n    m     n     k   Phasor  CLBlast  ratio\n", name);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        p.m = sizes[i][0], p.n = sizes[i][1], p.k = sizes[i][2];
        time_product(context, p);
    }
    return 0;
}
