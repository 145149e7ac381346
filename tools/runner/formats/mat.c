/* MATLAB's files, through matio. It is loaded only here, as it brings HDF5 and much more along. */
#include "config.h"

#include "formats/formats.h"

#ifdef HAVE_MATIO

#include <matio.h>
#include <string.h>

#include "support/late_library.h"

#define FUNCTIONS(X) X(Mat_Close) X(Mat_LogInitFunc) X(Mat_Open) X(Mat_VarFree) X(Mat_VarReadNext)

static struct {
    FUNCTIONS(LATE_FIELD)
} matio;

static late_library library = {MATIO_LIBRARY, (const char *const[]){FUNCTIONS(LATE_NAME) NULL},
                               &matio, false};

/* matio gives NULL both at the end and for damage, which it tells only its log. */
static _Thread_local bool has_complained;

static void watch_log(int level, char *message)
{
    if (level > (MATIO_LOG_LEVEL_WARNING) || has_complained)
        return;
    set_failure("it is damaged or cut short (%s)", message);
    has_complained = true;
}

static phasor_type type_of(const matvar_t *variable)
{
    static const phasor_type types[] = {
        [MAT_C_DOUBLE] = PHASOR_FLOAT64, [MAT_C_SINGLE] = PHASOR_FLOAT32,
        [MAT_C_INT8] = PHASOR_INT8,      [MAT_C_UINT8] = PHASOR_UINT8,
        [MAT_C_INT16] = PHASOR_INT16,    [MAT_C_UINT16] = PHASOR_UINT16,
        [MAT_C_INT32] = PHASOR_INT32,    [MAT_C_UINT32] = PHASOR_UINT32,
        [MAT_C_INT64] = PHASOR_INT64,    [MAT_C_UINT64] = PHASOR_UINT64};
    return variable->class_type < COUNT(types) ? types[variable->class_type] : PHASOR_UNDEFINED;
}

/* The first axis varies fastest there. Complex numbers get a last axis of 2. */
static bool copy_array(arena *memory, const matvar_t *variable, phasor_tensor *tensor)
{
    size_t rank = (size_t)variable->rank, parts = variable->isComplex ? 2 : 1;
    if (rank >= MAX_RANK)
        return fail("its rank is over the limit of %d", MAX_RANK - 1);
    int64_t shape[MAX_RANK];
    for (size_t axis = 0; axis <= rank; axis++)
        shape[axis] = axis < rank ? (int64_t)variable->dims[axis] : 2;
    char *data = new_tensor(memory, type_of(variable), rank + parts - 1, shape, tensor);
    TRY(data);
    size_t size = phasor_type_size(tensor->type), count = phasor_tensor_count(tensor) / parts;
    if (count && (!variable->data || variable->nbytes != count * size))
        return fail("its data is damaged");
    const mat_complex_split_t *split = variable->data;
    for (size_t i = 0; i < count * parts; i++) {
        const char *from = parts == 1 ? variable->data : i % 2 ? split->Im : split->Re;
        size_t place = row_major_place(rank, shape, i / parts) * parts + i % parts;
        memcpy(data + place * size, from + i / parts * size, size);
    }
    return true;
}

/* A structure's fields count as variables, as EEGLAB's data and srate do. */
static bool add_variable(arena *memory, const matvar_t *variable, buffer *values)
{
    if (variable->class_type == MAT_C_STRUCT && variable->data && variable->rank == 2 &&
        variable->dims[0] * variable->dims[1] == 1) {
        matvar_t *const *fields = variable->data;
        for (size_t i = 0; i < variable->nbytes / sizeof(void *); i++)
            TRY(!fields[i] || add_variable(memory, fields[i], values));
    }
    if (!type_of(variable) || !variable->name)
        return true;
    phasor_tensor tensor;
    if (!copy_array(memory, variable, &tensor))
        return fail_in("array '%s'", variable->name);
    value array = tensor_value(memory, arena_format(memory, "%s", variable->name), tensor);
    return buffer_append(values, memory, &array, sizeof array);
}

static bool read_file(arena *memory, const input_file *input, value_list *content)
{
    if (!load_library(&library))
        return fail_in("a .mat file needs libmatio");
    matio.Mat_LogInitFunc("", watch_log);
    has_complained = false;
    mat_t *file = matio.Mat_Open(arena_format(memory, "/proc/self/fd/%d", fileno(input->file)),
                                 MAT_ACC_RDONLY);
    if (!file)
        return fail("not a MATLAB file; Octave writes one with save -v7");
    buffer values = {0};
    bool done = true;
    for (matvar_t *variable; done && (variable = matio.Mat_VarReadNext(file));) {
        done = !has_complained && add_variable(memory, variable, &values);
        matio.Mat_VarFree(variable);
    }
    matio.Mat_Close(file);
    *content = (value_list){(value *)values.data, values.size / sizeof(value)};
    return done && !has_complained && (content->count || fail("it holds no arrays of numbers"));
}

const format mat_format = {"mat", .read = read_file, .holds_many = true, .is_only_read = true};

#else

const format mat_format = {"mat", .is_only_read = true, .missing = "libmatio"};

#endif
