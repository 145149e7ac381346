/* {"NAME": {"type": "float32", "shape": [1,2], "data": [[0.5,1]]}}, and a list of such objects for
 * a sequence. The numbers are printed as they come: a tree of them could outgrow memory. */
#include <inttypes.h>
#include <math.h>

#include "formats/formats.h"
#include "support/json.h"

static bool write_element(cursor *at, FILE *file)
{
    phasor_type type = at->of->tensor.type;
    long double element;
    TRY(next_element(at, &element));
    if (type == PHASOR_BOOL)
        (void)fputs(element != 0 ? "true" : "false", file);
    else if (isnan(element))
        (void)fputs("\"NaN\"", file);
    else if (isinf(element))
        (void)fputs(element > 0 ? "\"Infinity\"" : "\"-Infinity\"", file);
    else
        (void)fputs(number_text(type, element).chars, file);
    return true;
}

static bool write_nested(cursor *at, size_t axis, FILE *file)
{
    const phasor_tensor *tensor = &at->of->tensor;
    if (axis == tensor->rank)
        return write_element(at, file);
    (void)fputc('[', file);
    for (int64_t i = 0; i < tensor->shape[axis]; i++) {
        (void)fputs(i ? "," : "", file);
        TRY(write_nested(at, axis + 1, file));
    }
    return write_bytes(file, "]", 1);
}

static bool write_result(const result *output, FILE *file)
{
    if (output->is_sequence) {
        (void)fputc('[', file);
        for (size_t i = 0; i < output->item_count; i++) {
            (void)fputs(i ? ", " : "", file);
            TRY(write_result(&output->items[i], file));
        }
        return write_bytes(file, "]", 1);
    }
    const phasor_tensor *tensor = &output->tensor;
    (void)fprintf(file, "{\"type\": \"%s\", \"shape\": %s, ", phasor_type_name(tensor->type),
                  shape_text(tensor->rank, tensor->shape).chars);
    const size_t labels = output->port ? output->port->label_count : 0;
    for (size_t i = 0; i < labels; i++)
        (void)fprintf(file, "%s%" PRId64 "%s", i ? "" : "\"labels\": [", output->port->labels[i],
                      i + 1 < labels ? "," : "], ");
    (void)fputs("\"data\": ", file);
    cursor at = {.of = output};
    return write_nested(&at, 0, file) && write_bytes(file, "}", 1);
}

static bool write_file(const output_file *output, const result *results, size_t count)
{
    (void)fputc('{', output->file);
    for (size_t i = 0; i < count; i++) {
        (void)fputs(i ? ",\n " : "", output->file);
        TRY(write_json(output->file, json_text(results[i].name)));
        (void)fputs(": ", output->file);
        TRY(write_result(&results[i], output->file));
    }
    return write_bytes(output->file, "}\n", 2);
}

const format json_format = {"json", .write = write_file, .holds_many = true,
                            .holds_sequences = true};
