/* Allocators, and the descriptions of where memory lies. */
#include <stdio.h>

#include "onnxruntime/layer.h"

const OrtMemoryInfo ort_cpu_memory = {.name = "Cpu"};

static void *allocate(OrtAllocator *self, size_t size)
{
    (void)self;
    return ph_aligned_malloc(ORT_ALIGNMENT, size ? size : 1);
}

static void release(OrtAllocator *self, void *memory)
{
    (void)self;
    ph_aligned_free(memory);
}

static const OrtMemoryInfo *describe(const OrtAllocator *self)
{
    (void)self;
    return &ort_cpu_memory;
}

OrtAllocator ort_default_allocator = {ORT_API_VERSION, allocate, release, describe, allocate, {0}};

OrtStatus *ort_require_cpu(const OrtMemoryInfo *memory)
{
    ORT_REQUIRE(memory);
    if (memory->device != ORT_ON_CPU)
        return ort_error(ORT_INVALID_ARGUMENT, "the memory is of the device '%s', not the CPU's",
                         memory->name);
    return NULL;
}

OrtStatus *ort_give_text(const char *text, OrtAllocator *allocator, char **out)
{
    ORT_REQUIRE(allocator && out);
    const size_t size = strlen(text) + 1;
    *out = allocator->Alloc(allocator, size);
    if (!*out)
        return &ort_no_memory;
    memcpy(*out, text, size);
    return NULL;
}

OrtStatus *ort_GetAllocatorWithDefaultOptions(OrtAllocator **out)
{
    ORT_REQUIRE(out);
    *out = &ort_default_allocator;
    return NULL;
}

OrtStatus *ort_CreateAllocator(const OrtSession *session, const OrtMemoryInfo *memory,
                               OrtAllocator **out)
{
    ORT_REQUIRE(session);
    ORT_TRY(ort_require_cpu(memory));
    return ort_GetAllocatorWithDefaultOptions(out);
}

void ort_ReleaseAllocator(OrtAllocator *allocator)
{
    (void)allocator;
}

OrtStatus *ort_AllocatorAlloc(OrtAllocator *allocator, size_t size, void **out)
{
    ORT_REQUIRE(allocator && out);
    *out = allocator->Alloc(allocator, size);
    return size ? ort_unless_made(*out) : NULL;
}

OrtStatus *ort_AllocatorFree(OrtAllocator *allocator, void *memory)
{
    ORT_REQUIRE(allocator);
    allocator->Free(allocator, memory);
    return NULL;
}

ORT_GETTER(AllocatorGetInfo, OrtAllocator, const OrtMemoryInfo *, self->Info(self))

static OrtStatus *new_memory_info(const char *name, OrtMemoryInfo info, OrtMemoryInfo **out)
{
    ORT_REQUIRE(name && strlen(name) < sizeof info.name && out);
    snprintf(info.name, sizeof info.name, "%s", name);
    *out = malloc(sizeof info);
    if (*out)
        **out = info;
    return ort_unless_made(*out);
}

OrtStatus *ort_CreateMemoryInfo(const char *name, OrtAllocatorType allocator_type, int id,
                                OrtMemType memory_type, OrtMemoryInfo **out)
{
    ORT_REQUIRE(name);
    const bool is_hosts = strcmp(name, ort_cpu_memory.name) == 0 || strstr(name, "Pinned");
    return new_memory_info(
        name,
        (OrtMemoryInfo){"", allocator_type, memory_type, is_hosts ? ORT_ON_CPU : ORT_ON_GPU, id},
        out);
}

OrtStatus *ort_CreateCpuMemoryInfo(OrtAllocatorType allocator_type, OrtMemType memory_type,
                                   OrtMemoryInfo **out)
{
    return ort_CreateMemoryInfo(ort_cpu_memory.name, allocator_type, 0, memory_type, out);
}

OrtStatus *ort_CreateMemoryInfo_V2(const char *name, OrtMemoryInfoDeviceType device,
                                   uint32_t vendor, int32_t id, OrtDeviceMemoryType access,
                                   size_t alignment, OrtAllocatorType allocator_type,
                                   OrtMemoryInfo **out)
{
    (void)vendor, (void)access, (void)alignment;
    return new_memory_info(name, (OrtMemoryInfo){"", allocator_type, 0, device, id}, out);
}

OrtStatus *ort_CompareMemoryInfo(const OrtMemoryInfo *a, const OrtMemoryInfo *b, int *out)
{
    ORT_REQUIRE(a && b && out);
    const bool is_same = strcmp(a->name, b->name) == 0 && a->allocator_type == b->allocator_type &&
                         a->memory_type == b->memory_type && a->device == b->device &&
                         a->id == b->id;
    *out = is_same ? 0 : -1;
    return NULL;
}

ORT_GETTER(MemoryInfoGetName, OrtMemoryInfo, const char *, self->name)
ORT_GETTER(MemoryInfoGetId, OrtMemoryInfo, int, self->id)
ORT_GETTER(MemoryInfoGetMemType, OrtMemoryInfo, OrtMemType, self->memory_type)
ORT_GETTER(MemoryInfoGetType, OrtMemoryInfo, OrtAllocatorType, self->allocator_type)

void ort_MemoryInfoGetDeviceType(const OrtMemoryInfo *memory, OrtMemoryInfoDeviceType *out)
{
    if (memory && out)
        *out = memory->device;
}

void ort_ReleaseMemoryInfo(OrtMemoryInfo *memory)
{
    free(memory);
}

/* A session plans its own memory and packs its own weights, so these objects hold nothing. */
static char token;

OrtStatus *ort_CreateArenaCfgV2(const char *const *keys, const size_t *values, size_t count,
                                OrtArenaCfg **out)
{
    ORT_REQUIRE((!count || (keys && values)) && out);
    *out = (OrtArenaCfg *)&token;
    return NULL;
}

OrtStatus *ort_CreateArenaCfg(size_t most, int strategy, int first_chunk, int most_waste,
                              OrtArenaCfg **out)
{
    (void)most, (void)strategy, (void)first_chunk, (void)most_waste;
    return ort_CreateArenaCfgV2(NULL, NULL, 0, out);
}

void ort_ReleaseArenaCfg(OrtArenaCfg *arena)
{
    (void)arena;
}

OrtStatus *ort_CreatePrepackedWeightsContainer(OrtPrepackedWeightsContainer **out)
{
    ORT_REQUIRE(out);
    *out = (OrtPrepackedWeightsContainer *)&token;
    return NULL;
}

void ort_ReleasePrepackedWeightsContainer(OrtPrepackedWeightsContainer *container)
{
    (void)container;
}
