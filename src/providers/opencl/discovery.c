#include "providers/opencl/discovery.h"

#include <stdio.h>
#include <string.h>

#include "base/system.h"

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 32 };

static const struct {
    cl_device_type type;
    const char *name;
} kinds[] = {{CL_DEVICE_TYPE_GPU, "gpu"},
             {CL_DEVICE_TYPE_ACCELERATOR, "accelerator"},
             {CL_DEVICE_TYPE_CPU, "cpu"},
             {CL_DEVICE_TYPE_ALL, "other"}};

/* Of the device, or with no device of the platform. A long text is cut. */
static phasor_status *read_name(cl_platform_id platform, cl_device_id device, cl_uint what,
                                char name[PH_CL_NAME_SIZE])
{
    char whole[4096] = "";
    PH_TRY(device ? PH_CL(GetDeviceInfo, device, what, sizeof whole, whole, NULL)
                  : PH_CL(GetPlatformInfo, platform, what, sizeof whole, whole, NULL));
    (void)snprintf(name, PH_CL_NAME_SIZE, "%.*s", PH_CL_NAME_SIZE - 1, whole);
    return NULL;
}

#define READ(device, what, place)                                                                  \
    PH_TRY(PH_CL(GetDeviceInfo, device, what, sizeof(__typeof__(place)), &(place), NULL))

static phasor_status *read_names(ph_cl_facts *facts)
{
    READ(facts->id, CL_DEVICE_PLATFORM, facts->platform);
    PH_TRY(read_name(NULL, facts->id, CL_DEVICE_NAME, facts->name));
    PH_TRY(read_name(NULL, facts->id, CL_DEVICE_VERSION, facts->version));
    PH_TRY(read_name(NULL, facts->id, CL_DRIVER_VERSION, facts->driver_version));
    PH_TRY(read_name(facts->platform, NULL, CL_PLATFORM_NAME, facts->platform_name));
    PH_TRY(read_name(facts->platform, NULL, CL_PLATFORM_VERSION, facts->platform_version));
    facts->listed.name = facts->name;
    facts->listed.platform = facts->platform_name;
    facts->listed.driver_version = facts->driver_version;
    return NULL;
}

static phasor_status *read_limits(cl_device_id device, phasor_opencl_device *listed)
{
    cl_uint units = 0;
    size_t group = 0, sides[32] = {0};
    READ(device, CL_DEVICE_GLOBAL_MEM_SIZE, listed->memory_bytes);
    READ(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, listed->max_buffer_bytes);
    READ(device, CL_DEVICE_LOCAL_MEM_SIZE, listed->local_memory_bytes);
    READ(device, CL_DEVICE_MAX_COMPUTE_UNITS, units);
    READ(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, group);
    READ(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sides);
    listed->compute_units = units;
    listed->max_group_size = group < sides[0] ? group : sides[0];
    return NULL;
}

static bool is_older_than_1_2(const char *version)
{
    return strncmp(version, "OpenCL 1.0", 10) == 0 || strncmp(version, "OpenCL 1.1", 10) == 0;
}

phasor_status *ph_cl_describe(cl_device_id device, ph_cl_facts *facts)
{
    *facts = (ph_cl_facts){.id = device};
    PH_TRY(read_names(facts));
    if (is_older_than_1_2(facts->version))
        return NULL;
    PH_TRY(read_limits(device, &facts->listed));

    cl_device_type type = 0;
    cl_device_fp_config singles = 0, doubles = 0;
    cl_bool is_available = 0, compiles = 0, is_little_endian = 0;
    char profile[PH_CL_NAME_SIZE];
    READ(device, CL_DEVICE_TYPE, type);
    READ(device, CL_DEVICE_SINGLE_FP_CONFIG, singles);
    READ(device, CL_DEVICE_DOUBLE_FP_CONFIG, doubles);
    READ(device, CL_DEVICE_AVAILABLE, is_available);
    READ(device, CL_DEVICE_COMPILER_AVAILABLE, compiles);
    READ(device, CL_DEVICE_ENDIAN_LITTLE, is_little_endian);
    PH_TRY(read_name(NULL, device, CL_DEVICE_PROFILE, profile));
    size_t kind = 0;
    while (kind + 1 < PH_COUNT(kinds) && !(type & kinds[kind].type))
        kind++;
    facts->listed.kind = kinds[kind].name;
    facts->listed.has_float64 = doubles != 0;
    facts->rounds_exactly = singles & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    facts->is_usable =
        is_available && compiles && is_little_endian && strcmp(profile, "FULL_PROFILE") == 0;
    return NULL;
}

static struct {
    ph_cl_facts found[MOST_DEVICES];
    const ph_cl_facts *sorted[MOST_DEVICES];
    size_t count;
    char trouble[PH_CL_NAME_SIZE]; /* the latest reason for passing something over */
} listing;

/* One broken driver must not hide the others. */
static bool went_well(phasor_status *status)
{
    if (!status)
        return true;
    (void)snprintf(listing.trouble, sizeof listing.trouble, "%s", phasor_status_message(status));
    phasor_status_free(status);
    return false;
}

static phasor_status *admit(cl_device_id device)
{
    ph_cl_facts *facts = &listing.found[listing.count];
    PH_TRY(ph_cl_describe(device, facts));
    if (!facts->is_usable)
        return ph_error(PHASOR_DEVICE_ERROR, "'%s' lacks the full profile of OpenCL 1.2",
                        facts->name);
    listing.count++;
    return NULL;
}

static void list_devices(void)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    if (ph_cl.GetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    if (platform_count == 0)
        (void)went_well(ph_error(PHASOR_DEVICE_ERROR, "no driver is installed"));
    for (cl_uint p = 0; p < platform_count && p < MOST_PLATFORMS; p++) {
        cl_device_id ids[MOST_DEVICES];
        cl_uint count = 0;
        if (!went_well(
                PH_CL(GetDeviceIDs, platforms[p], CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count)))
            continue;
        for (cl_uint i = 0; i < count && i < MOST_DEVICES && listing.count < MOST_DEVICES; i++)
            (void)went_well(admit(ids[i]));
    }
    size_t next = 0;
    for (size_t kind = 0; kind < PH_COUNT(kinds); kind++)
        for (size_t i = 0; i < listing.count; i++)
            if (listing.found[i].listed.kind == kinds[kind].name)
                listing.sorted[next++] = &listing.found[i];
}

phasor_status *ph_cl_find_device(size_t index, const ph_cl_facts **facts)
{
    static ph_once once = PH_ONCE_INIT;
    PH_TRY(ph_cl_load_driver());
    ph_call_once(&once, list_devices);
    if (listing.count == 0)
        return ph_error(PHASOR_DEVICE_ERROR, "there is no OpenCL device: %s",
                        *listing.trouble ? listing.trouble : "the drivers list none");
    if (index >= listing.count)
        return ph_error(PHASOR_DEVICE_ERROR,
                        "there is no device opencl:%zu; the last is opencl:%zu", index,
                        listing.count - 1);
    *facts = listing.sorted[index];
    return NULL;
}
