/* A kernel is the .cl files of this folder, under definitions that say what it is for. */
#include "providers/opencl/fft/source.h"

static const char common_text[] =
#include "src/providers/opencl/fft/common.inc"
    ;
static const char access_text[] =
#include "src/providers/opencl/fft/access.inc"
    ;
static const char pass_text[] =
#include "src/providers/opencl/fft/pass.inc"
    ;
static const char stage_text[] =
#include "src/providers/opencl/fft/stage.inc"
    ;
static const char bank_text[] =
#include "src/providers/opencl/fft/bank.inc"
    ;

#define NAME_OF(name) #name,
#define FIELD_OF(name) "    int " #name ";\n"
#define VALUE_OF(name) recipe->options.name,

static void define(ph_cl_source *source, const char *name, int value)
{
    ph_cl_print(source, "#define %s %d\n", name, value);
}

/* Option `length` is LENGTH in the source. */
static void define_options(ph_cl_source *source, const ph_cl_fft_recipe *recipe)
{
    static const char *const names[] = {PH_CL_FFT_OPTIONS(NAME_OF)};
    const int32_t values[] = {PH_CL_FFT_OPTIONS(VALUE_OF)};
    for (size_t i = 0; i < PH_COUNT(names); i++) {
        char *macro = ph_region_string(source->region, names[i]);
        for (char *letter = macro; *letter; letter++)
            *letter = (char)(*letter == '_' ? '_' : *letter - 'a' + 'A');
        if (ph_cl_fft_is_general(recipe) && i < PH_COUNT(names) - PH_CL_FFT_WHOLE_OPTIONS)
            ph_cl_print(source, "#define %s (c->a.%s)\n", macro, names[i]);
        else
            define(source, macro, values[i]);
    }
}

static const char *storage_name(phasor_type type)
{
    return type == PHASOR_FLOAT16 ? "half" : type == PHASOR_BFLOAT16 ? "bfloat" : "real";
}

static void write_common(ph_cl_source *source, const ph_cl_fft_recipe *recipe)
{
    const char *real = ph_cl_type_name(recipe->type);
    ph_cl_print(source, "typedef %s real;\ntypedef %s2 real2;\n", real, real);
    ph_cl_print(source, "#define load_x load_%s\n#define store_y store_%s\n",
                storage_name(recipe->x_type), storage_name(recipe->y_type));
    define(source, "AXES", recipe->axes);
    ph_cl_append(source,
                 "typedef struct {\n" PH_CL_FFT_OPTIONS(FIELD_OF) PH_CL_FFT_SIZES(FIELD_OF));
    ph_cl_print(source, "    struct { int extent, x_stride, y_stride; } axes[%d];\n} arguments;\n",
                PH_CL_FFT_MAX_AXES);
    ph_cl_append(source, common_text);
}

static void define_layout(ph_cl_source *source, const char *name, const ph_cl_fft_layout *layout)
{
    ph_cl_print(source, "#define %s %d, %d, %d, %d\n", name, layout->line_pitch, layout->row_pitch,
                layout->line_twist, layout->row_twist);
}

static void define_shape(ph_cl_source *source, const ph_cl_fft_shape *shape)
{
    define(source, "ITEMS", ph_cl_fft_group_size(shape));
    define(source, "LINES", shape->lines);
    define(source, "LANES", shape->lanes);
    define(source, "THREADS", shape->threads);
    define(source, "SWEEP_THREADS", shape->sweep);
    define(source, "PLANE", shape->plane);
    define(source, "BUFFERS", shape->buffers);
    define(source, "LOADS_DIRECTLY", shape->loads_directly);
    define_layout(source, "FIRST_LAYOUT", &shape->layouts[0]);
    define_layout(source, "LAST_LAYOUT", &shape->layouts[shape->stages.count]);
}

static void write_stages(ph_cl_source *source, const ph_cl_fft_shape *shape)
{
    for (int i = 0; i < shape->stages.count; i++) {
        const ph_cl_fft_stage *stage = &shape->stages.at[i];
        define(source, "RADIX", stage->radix);
        define(source, "SPAN", stage->span);
        define(source, "RADIX_BEFORE", i ? stage[-1].radix : 1);
        define(source, "TWIDDLES", stage->twiddles);
        define(source, "FILTERS", stage->filters);
        define(source, "ACROSS", stage->across);
        define(source, "LOADS", i == 0 && shape->loads_directly);
        define(source, "STORES", i + 1 == shape->stages.count && shape->stores_directly);
        define_layout(source, "FROM", &shape->layouts[i]);
        define_layout(source, "TO", &shape->layouts[i + 1]);
        ph_cl_append(source, stage_text);
        if (i + 1 < shape->stages.count || !shape->stores_directly)
            ph_cl_append(source, "    end_stage(c);\n");
    }
    if (!shape->stores_directly)
        ph_cl_append(source, "    drain(c);\n");
}

/* The stages are a loop over the radices in the arguments. */
static void write_general_stages(ph_cl_source *source, const ph_cl_fft_shape *shape)
{
    int pitch = shape->layouts[0].line_pitch;
    ph_cl_append(source, "    int span = 1, before = 1;\n"
                         "    ulong rest = (ulong)c->a.more_radices << 32 | c->a.radices;\n"
                         "    for (; rest; rest >>= 8) {\n"
                         "    const int radix = rest & 255, from_pitch = LENGTH / before;\n");
    for (int radix = 2; radix <= PH_CL_FFT_MAX_RADIX; radix++) {
        if (!(PH_CL_FFT_GENERAL_RADICES >> radix & 1))
            continue;
        define(source, "RADIX", radix);
        ph_cl_append(source, "#define SPAN span\n#define RADIX_BEFORE before\n#define TWIDDLES 0\n"
                             "#define FILTERS 0\n#define ACROSS 1\n"
                             "#define LOADS 0\n#define STORES 0\n");
        ph_cl_print(source, "#define FROM %d, from_pitch, 0, 0\n#define TO %d, count, 0, 0\n",
                    pitch, pitch);
        ph_cl_append(source, "    if (radix == RADIX)\n");
        ph_cl_append(source, stage_text);
    }
    ph_cl_append(source, "    end_stage(c);\n    span *= radix;\n    before = radix;\n    }\n"
                         "    drain(c);\n");
}

void ph_cl_fft_write_pass(ph_cl_source *source, const ph_cl_fft_recipe *recipe,
                          const ph_cl_fft_shape *shape)
{
    static const char *const modes[] = {PH_CL_FFT_MODES(NAME_OF)};
    for (size_t i = 0; i < PH_COUNT(modes); i++)
        define(source, modes[i], (int)i);
    define(source, "VALUES", PH_FFT_VALUES);
    define(source, "MAGNITUDE", PH_FFT_MAGNITUDE);
    define(source, "IS_GENERAL", ph_cl_fft_is_general(recipe));
    define(source, "BANKS", PH_CL_FFT_BANKS);
    define_options(source, recipe);
    define_shape(source, shape);
    write_common(source, recipe);
    const char *real = ph_cl_type_name(recipe->type);
    if (shape->lanes > 1)
        ph_cl_print(source, "typedef %s%d wide;\n", real, shape->lanes);
    ph_cl_append(source, access_text);
    ph_cl_append(source, pass_text);

    unsigned radices = ph_cl_fft_is_general(recipe) ? PH_CL_FFT_GENERAL_RADICES : 0;
    for (int i = 0; i < shape->stages.count; i++)
        radices |= 1U << shape->stages.at[i].radix;
    for (int radix = 1; radix <= PH_CL_FFT_MAX_RADIX; radix++)
        if (radices >> radix & 1)
            ph_cl_fft_write_butterfly(source, radix, recipe->type);

    ph_cl_append(source, "INLINE void transform(context *c)\n{\n");
    if (ph_cl_fft_is_general(recipe))
        write_general_stages(source, shape);
    else
        write_stages(source, shape);
    ph_cl_append(source, "}\n");
}

void ph_cl_fft_write_bank(ph_cl_source *source, const ph_cl_fft_recipe *recipe)
{
    write_common(source, recipe);
    ph_cl_append(source, bank_text);
}
