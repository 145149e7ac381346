#include "formats/legend.h"

legend plain_legend(arena *memory, size_t rank, const int64_t *shape)
{
    legend_axis *axes = ARENA_NEW(memory, legend_axis, rank);
    for (size_t i = 0; i < rank; i++)
        axes[i].extent = (size_t)shape[i];
    return (legend){rank, axes, .time = -1};
}

const char *with_unit(arena *memory, const char *name, const char *unit)
{
    return unit ? arena_format(memory, "%s (%s)", name, unit) : name;
}
