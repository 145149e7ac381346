/* What a family of OpenCL kernels works with. While a plan is made, it writes source, and lists the
 * launches that compute a step. It calls no OpenCL function, and failures are thrown. */
#ifndef PH_OPENCL_LAUNCH_H
#define PH_OPENCL_LAUNCH_H

#include "kernel/provider.h"

/* The kernels for one primitive. */
typedef struct ph_cl_family {
    ph_primitive primitive;
    /* Whether the device can compute the step; NULL for always. It is asked only if the device has
     * the operands' types, and if int holds every operand's count and every offset within it. */
    bool (*runs)(const ph_planning *planning, const ph_bound_step *step);
    /* As in ph_kernel_family, but NULL means that any view will do. */
    bool (*takes_view)(const ph_planning *planning, const ph_bound_step *step, int operand,
                       const ph_array *view);
    ph_kernel (*prepare)(ph_planning *planning, const ph_bound_step *step);
} ph_cl_family;

#define PH_CL_FAMILY(name) extern const ph_cl_family ph_cl_##name;
#include "providers/opencl/families.def"
#undef PH_CL_FAMILY

/* ---- The device ---- */

typedef struct ph_cl_limits {
    int64_t local_bytes;  /* of local memory, for one work-group */
    int64_t group_size;   /* work-items in a work-group */
    int64_t buffer_bytes; /* of one allocation, and so of all of a step's scratch */
    int64_t compute_units;
    bool has_double;
    bool is_cpu; /* a work-group is a loop on one core, and local memory is only cache */
} ph_cl_limits;

const ph_cl_limits *ph_cl_limits_of(const ph_planning *planning);

/* ---- Source ----
 * OpenCL C 1.2. It follows prelude.cl, which defines the macros named below. */

/* Initialise with {planning->work}. */
typedef struct ph_cl_source {
    ph_region *region;
    char *text;
    size_t length, capacity;
} ph_cl_source;

void ph_cl_append(ph_cl_source *source, const char *text);
void ph_cl_print(ph_cl_source *source, const char *format, ...) PH_PRINTF(2, 3);
/* As "float" or "uchar". Halves are their bits, "ushort". */
const char *ph_cl_type_name(phasor_type type);

/* A compiled __kernel function. */
typedef struct ph_cl_function ph_cl_function;

/* Programs are shared by their text, within the model and on disk. So leave out of it whatever
 * varies with the input's length. */
const ph_cl_function *ph_cl_compile(ph_planning *planning, const ph_cl_source *source,
                                    const char *function_name);

/* ---- Tables ---- */

/* Read-only device memory, such as twiddles. */
typedef struct ph_cl_table ph_cl_table;

/* Gives the contents, made in `memory`, which is freed once they are on the device. */
typedef const void *ph_cl_fill_fn(ph_region *memory, void *argument, size_t *bytes);

/* As ph_shared: `fill` runs only if the model has no table under this key. */
const ph_cl_table *ph_cl_shared_table(ph_planning *planning, ph_hash key, ph_cl_fill_fn *fill,
                                      void *argument);

/* ---- Launches ---- */

/* The launches of one step. Each sees all that the earlier ones wrote. */
typedef struct ph_cl_job ph_cl_job;

ph_cl_job *ph_cl_begin(ph_planning *planning, const ph_bound_step *step);
/* `name` is for profiles, and is copied. */
ph_kernel ph_cl_end(ph_cl_job *job, const char *name);
/* The largest work-group of a function that such a kernel launches in larger ones; 0 for none. */
int64_t ph_cl_unmet_group_limit(const ph_kernel *kernel);

/* Device memory that lasts for the step. Gives its offset, a multiple of 256, in the scratch. */
size_t ph_cl_reserve_scratch(ph_cl_job *job, size_t bytes);

/* Adds a launch of `groups` work-groups, in one dimension. The calls that follow give its
 * arguments, in order. Some drivers compile a function anew for each size of group. */
void ph_cl_launch(ph_cl_job *job, const ph_cl_function *function, int64_t groups,
                  int64_t group_size);

/* Tells roughly how many operations each work-item of the latest launch does, and lets a long
 * launch be split into parts. So the kernel must use GROUP_ID for get_group_id(0), and not
 * get_num_groups. */
void ph_cl_weigh(ph_cl_job *job, double item_operations);

/* Each of these five fills a BUFFER(name). An operand is its element [0, 0...], aligned only for
 * its type, and is counted as in ph_bound_step. An input that is left out must not be read. */
void ph_cl_pass_operand(ph_cl_job *job, int operand);
/* The same, and `input` may lie past the step's last. */
void ph_cl_pass_input(ph_cl_job *job, int input);
void ph_cl_pass_scratch(ph_cl_job *job, size_t offset);
void ph_cl_pass_table(ph_cl_job *job, const ph_cl_table *table);
void ph_cl_pass_nothing(ph_cl_job *job);

/* Fills a FAULT. If the kernel calls REPORT(first, second), the run fails as `explain` says. */
void ph_cl_pass_fault(ph_cl_job *job, phasor_status *(*explain)(int64_t first, int64_t second));

void ph_cl_pass_int(ph_cl_job *job, int64_t value);
/* As a float or a double. */
void ph_cl_pass_real(ph_cl_job *job, phasor_type type, double value);
/* A struct or a vector, by value. A launch's arguments may take 1024 bytes in all. */
void ph_cl_pass_bytes(ph_cl_job *job, const void *bytes, size_t size);
/* For a __local pointer. */
void ph_cl_pass_local(ph_cl_job *job, size_t bytes);

#endif
