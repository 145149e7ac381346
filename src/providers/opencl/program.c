#include "providers/opencl/program.h"

#include <string.h>

#include "providers/opencl/cache.h"

static const char prelude[] =
#include "src/providers/opencl/prelude.inc"
    ;

typedef struct request {
    const ph_cl_device *device;
    const ph_cl_source *source;
    ph_hash key;
    cl_program program;
    const char *function_name;
} request;

static ph_hash disk_key(const request *wanted)
{
    const ph_cl_facts *facts = &wanted->device->facts;
    const char *const parts[] = {prelude,
                                 wanted->device->build_options,
                                 facts->name,
                                 facts->version,
                                 facts->driver_version,
                                 facts->platform_name,
                                 facts->platform_version};
    ph_hash key = wanted->key;
    for (size_t i = 0; i < PH_COUNT(parts); i++)
        key = ph_hash_string(key, parts[i]);
    return key;
}

static cl_int build(const ph_cl_device *device, cl_program program)
{
    return ph_cl.BuildProgram(program, 1, &device->facts.id, device->build_options, NULL, NULL);
}

/* NULL unless the cache has a binary that the driver still takes. */
static cl_program from_cache(const ph_cl_device *device, ph_hash key, ph_heap *heap)
{
    ph_block record = {0};
    size_t size = 0;
    const unsigned char *binary = ph_cl_cache_read(device->cache_dir, key, heap, &record, &size);
    cl_program program = binary
                             ? ph_cl.CreateProgramWithBinary(device->context, 1, &device->facts.id,
                                                             &size, &binary, NULL, NULL)
                             : NULL;
    ph_block_release(&record, heap);
    if (program && build(device, program) != CL_SUCCESS) {
        (void)ph_cl.ReleaseProgram(program);
        return NULL;
    }
    return program;
}

/* A program has a binary for each device of its context, and all but ours are empty. */
static void to_cache(const ph_cl_device *device, ph_hash key, ph_heap *heap, cl_program program)
{
    enum { MOST_DEVICES = 32 };
    size_t sizes[MOST_DEVICES] = {0}, listed = 0, ours = 0;
    if (ph_cl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, &listed) !=
        CL_SUCCESS)
        return;
    while (ours + 1 < MOST_DEVICES && sizes[ours] == 0)
        ours++;
    unsigned char *record = sizes[ours] ? ph_alloc(heap, PH_CL_CACHE_HEADER + sizes[ours]) : NULL;
    if (!record)
        return;
    unsigned char *binaries[MOST_DEVICES] = {0};
    binaries[ours] = record + PH_CL_CACHE_HEADER;
    if (ph_cl.GetProgramInfo(program, CL_PROGRAM_BINARIES, listed / sizeof *sizes * sizeof(void *),
                             binaries, NULL) == CL_SUCCESS)
        ph_cl_cache_write(device->cache_dir, key, heap, record, sizes[ours]);
    ph_free(heap, record);
}

/* The compiler's log on one line, from its first error on. */
static const char *build_log(ph_region *memory, const ph_cl_device *device, cl_program program)
{
    size_t size = 0;
    (void)ph_cl.GetProgramBuildInfo(program, device->facts.id, CL_PROGRAM_BUILD_LOG, 0, NULL,
                                    &size);
    char *log = ph_region_alloc(memory, size + 1);
    (void)ph_cl.GetProgramBuildInfo(program, device->facts.id, CL_PROGRAM_BUILD_LOG, size, log,
                                    NULL);
    for (char *c = log; *c; c++)
        *c = *c == '\n' ? ' ' : *c;
    const char *error = strstr(log, "error");
    return error ? error : log;
}

static void release_program(void *place)
{
    if (*(cl_program *)place)
        (void)ph_cl.ReleaseProgram(*(cl_program *)place);
}

static const void *make_program(ph_region *memory, void *argument)
{
    const request *wanted = argument;
    const ph_cl_device *device = wanted->device;
    cl_program *program = PH_NEW(memory, cl_program);
    ph_region_defer(memory, release_program, program);
    ph_hash key = disk_key(wanted);
    if (device->cache_dir && (*program = from_cache(device, key, memory->heap)))
        return *program;

    const char *texts[] = {prelude, wanted->source->text};
    cl_int error;
    *program = ph_cl.CreateProgramWithSource(device->context, 2, texts, NULL, &error);
    ph_throw_if(memory->trap, ph_cl_status("clCreateProgramWithSource", error));
    error = build(device, *program);
    if (error == CL_BUILD_PROGRAM_FAILURE)
        ph_throwf(memory->trap, PHASOR_DEVICE_ERROR, "'%s' cannot compile the kernel %s: %.600s",
                  device->facts.name, wanted->function_name, build_log(memory, device, *program));
    ph_throw_if(memory->trap, ph_cl_status("clBuildProgram", error));
    if (device->cache_dir)
        to_cache(device, key, memory->heap, *program);
    return *program;
}

static phasor_status *measure(const ph_cl_device *device, cl_kernel kernel,
                              ph_cl_function *function)
{
    size_t group_size = 0;
    cl_ulong local_bytes = 0;
    PH_TRY(PH_CL(GetKernelWorkGroupInfo, kernel, device->facts.id, CL_KERNEL_WORK_GROUP_SIZE,
                 sizeof group_size, &group_size, NULL));
    PH_TRY(PH_CL(GetKernelWorkGroupInfo, kernel, device->facts.id, CL_KERNEL_LOCAL_MEM_SIZE,
                 sizeof local_bytes, &local_bytes, NULL));
    function->group_size = ph_max((int64_t)group_size, 1);
    function->local_bytes = (int64_t)local_bytes;
    return NULL;
}

static const void *make_function(ph_region *memory, void *argument)
{
    const request *wanted = argument;
    ph_cl_function *function = PH_NEW(memory, ph_cl_function);
    *function = (ph_cl_function){.key = wanted->key,
                                 .program = wanted->program,
                                 .name = ph_region_string(memory, wanted->function_name)};
    cl_int error;
    cl_kernel kernel = ph_cl.CreateKernel(function->program, function->name, &error);
    ph_throw_if(memory->trap, ph_cl_status("clCreateKernel", error));
    phasor_status *status = measure(wanted->device, kernel, function);
    (void)ph_cl.ReleaseKernel(kernel);
    ph_throw_if(memory->trap, status);
    return function;
}

const ph_cl_function *ph_cl_compile(ph_planning *planning, const ph_cl_source *source,
                                    const char *function_name)
{
    request wanted = {
        .device = ph_cl_device_of(planning),
        .source = source,
        .key = ph_hash_bytes(ph_hash_string((ph_hash){0}, "opencl"), source->text, source->length),
        .function_name = function_name,
    };
    /* Whoever holds the function holds its program too. */
    wanted.program = (cl_program)ph_shared(planning, wanted.key, make_program, &wanted);
    wanted.key = ph_hash_string(wanted.key, function_name);
    return ph_shared(planning, wanted.key, make_function, &wanted);
}
