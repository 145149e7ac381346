/* onnx-runner devices: what --provider can name. */
#include <inttypes.h>
#include <phasor/opencl.h>

#include "commands/commands.h"
#include "support/json.h"

static const char *best_isa(void)
{
    size_t count = 0;
    while (phasor_isa_name(count + 1))
        count++;
    return phasor_isa_name(count);
}

static json_t *device_json(const char *provider, const phasor_opencl_device *device)
{
    return json_pack(
        "{ss ss so so so sI sI sI sI sI sb}", "provider", provider, "kind", device->kind, "name",
        json_text(device->name), "platform", json_text(device->platform), "driver_version",
        json_text(device->driver_version), "compute_units", (json_int_t)device->compute_units,
        "memory_bytes", (json_int_t)device->memory_bytes, "max_buffer_bytes",
        (json_int_t)device->max_buffer_bytes, "local_memory_bytes",
        (json_int_t)device->local_memory_bytes, "max_group_size",
        (json_int_t)device->max_group_size, "float64", device->has_float64);
}

static void print_device(const char *provider, const phasor_opencl_device *device)
{
    print_line(stdout, "%-9s %s (%s; %s %s)", provider, device->name, device->kind,
               device->platform, device->driver_version);
    printf("%9s %" PRIu64 " compute units, %" PRIu64 " MiB in buffers of up to %" PRIu64
           " MiB, %" PRIu64 " KiB local, work-groups of %" PRIu64 ", %sfloat64\n",
           "", device->compute_units, device->memory_bytes >> 20, device->max_buffer_bytes >> 20,
           device->local_memory_bytes >> 10, device->max_group_size,
           device->has_float64 ? "" : "no ");
}

int devices_command(arena *memory, const options *given)
{
    json_t *list =
        given->json ? json_pack("[{ss ss}]", "provider", "cpu", "isa", best_isa()) : NULL;
    if (!given->json)
        printf("%-9s this processor, with %s\n", "cpu", best_isa());
    const phasor_opencl_device *device;
    size_t count = 0;
    for (; succeeded(phasor_opencl_get_device(count, &device)); count++) {
        const char *provider = arena_format(memory, "opencl:%zu", count);
        if (given->json)
            json_array_append_new(list, device_json(provider, device));
        else
            print_device(provider, device);
    }
    if (count == 0)
        note("%s", failure());
    return exit_status(!given->json || print_json(list));
}
