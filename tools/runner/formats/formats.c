#include "formats/formats.h"

static const format *const formats[] = {&audio_format, &csv_format,  &edf_format, &json_format,
                                        &mat_format,   &npy_format,  &npz_format, &pb_format,
                                        &png_format,   &sigmf_format};

const format *find_format(const char *name)
{
    for (size_t i = 0; i < COUNT(formats); i++)
        if (is_listed(formats[i]->names, name))
            return formats[i];
    return find_encoding(name) ? &audio_format : NULL;
}

const format *find_output_format(const char *name)
{
    const format *found = find_format(name);
    return found && !found->is_only_read ? found : NULL;
}

bool check_available(const format *chosen)
{
    return !chosen->missing ||
           fail("this format needs %s, and onnx-runner was built without it", chosen->missing);
}
