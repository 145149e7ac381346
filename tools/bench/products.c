/* Times our matrix products beside OpenBLAS's, on one thread. The rule in
 * src/providers/cpu/gemm/openblas.c comes from this table. */
#include <cblas.h>
#include <phasor/builder.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const char usage[] = "usage: time-products ISA float|double weights|input MxKxN...\n"
                            "  weights: b is a constant, which we pack once\n";

enum { PAIRS = 5 };

typedef struct problem {
    bool is_double, is_constant;
    int64_t m, k, n;
    void *a, *b, *y;
} problem;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void require(phasor_status *status)
{
    if (!status)
        return;
    fprintf(stderr, "time-products: %s\n", phasor_status_message(status));
    exit(EXIT_FAILURE);
}

static void *matrix(const problem *p, int64_t count)
{
    void *data = aligned_alloc(64, ((size_t)count + 8) / 8 * 64);
    if (!data)
        abort();
    for (int64_t i = 0; i < count; i++) {
        if (p->is_double)
            ((double *)data)[i] = (double)(i % 97) / 97;
        else
            ((float *)data)[i] = (float)(i % 97) / 97;
    }
    return data;
}

static void multiply_by_openblas(const problem *p)
{
    int m = (int)p->m, k = (int)p->k, n = (int)p->n;
    if (p->is_double)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, p->a, k, p->b, n, 0,
                    p->y, n);
    else
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, p->a, k, p->b, n, 0,
                    p->y, n);
}

static phasor_model *load(const char *isa, const phasor_tensor *b, bool is_constant)
{
    phasor_builder *builder = phasor_builder_create("product", 20);
    phasor_value *factors[] = {phasor_add_input(builder, "a", b->type, "[m,k]"),
                               is_constant ? phasor_add_constant(builder, b)
                                           : phasor_add_input(builder, "b", b->type, "[k,n]")};
    phasor_add_output(builder, "y", b->type, "[m,n]",
                      phasor_add_node(builder, "MatMul", factors, 2));
    phasor_options options = PHASOR_OPTIONS_INIT;
    options.flags = PHASOR_NO_OPENBLAS;
    options.isa = isa;
    phasor_model *model;
    require(phasor_builder_load(builder, &options, &model));
    phasor_builder_free(builder);
    return model;
}

static void compare(const char *isa, const problem *p)
{
    phasor_type type = p->is_double ? PHASOR_FLOAT64 : PHASOR_FLOAT32;
    const phasor_tensor a = {type, 2, (int64_t[]){p->m, p->k}, p->a};
    const phasor_tensor b = {type, 2, (int64_t[]){p->k, p->n}, p->b};
    phasor_model *model = load(isa, &b, p->is_constant);
    phasor_session *session;
    require(phasor_session_create(model, &session));
    require(phasor_session_set_input(session, "a", &a));
    if (!p->is_constant)
        require(phasor_session_set_input(session, "b", &b));
    double work = 2e-9 * (double)p->m * (double)p->k * (double)p->n, ours = 0, theirs = 0;
    for (int pair = 0; pair < (work < 2 ? 2 * PAIRS : PAIRS / 2); pair++) {
        double start = now();
        require(phasor_session_run(session));
        double middle = now();
        multiply_by_openblas(p);
        double end = now();
        ours = work / (middle - start) > ours ? work / (middle - start) : ours;
        theirs = work / (end - middle) > theirs ? work / (end - middle) : theirs;
    }
    printf("%10.1f%10.1f%10.2f\n", ours, theirs, ours / theirs);
    phasor_session_free(session);
    phasor_model_free(model);
}

int main(int argc, char **argv)
{
    if (argc < 5) {
        fputs(usage, stderr);
        return 2;
    }
    openblas_set_num_threads(1);
    printf("%-18s%10s%10s%10s\n", "best GFLOP/s", "Phasor", openblas_get_corename(), "ratio");
    for (int i = 4; i < argc; i++) {
        problem p = {.is_double = argv[2][0] == 'd', .is_constant = argv[3][0] == 'w'};
        char *next = argv[i];
        for (int64_t **size = (int64_t *[]){&p.m, &p.k, &p.n, NULL}; *size; size++) {
            **size = strtol(next + (*next == 'x'), &next, 10);
            if (**size < 1 || **size > 1 << 20) {
                fputs(usage, stderr);
                return 2;
            }
        }
        p.a = matrix(&p, p.m * p.k), p.b = matrix(&p, p.k * p.n), p.y = matrix(&p, p.m * p.n);
        printf("%-18s", argv[i]);
        compare(argv[1], &p);
        free(p.a), free(p.b), free(p.y);
    }
    return EXIT_SUCCESS;
}
