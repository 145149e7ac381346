/* What the rows above a table's numbers say of its columns. */
#include <ctype.h>
#include <string.h>

#include "formats/table/table.h"

/* Units stand under the names, but in a single column a title looks like a name too. */
static const char *name_of_column(const table *from, size_t column)
{
    return from->header == from->data
               ? ""
               : cell_at(from->width > 1 ? from->header : from->data - 1, column);
}

origin *describe_columns(const table *from)
{
    origin *known = ARENA_NEW(from->memory, origin, 1);
    for (size_t i = 0; i < from->base.channels; i++) {
        const char *name = name_of_column(from, from->channels[i]);
        name += strspn(name, "' #");
        size_t length = strcspn(name, "([");
        const char *unit = name + length + (name[length] != '\0');
        unit = arena_format(from->memory, "%.*s", (int)strcspn(unit, ")]"), unit);
        /* A number in brackets is a part of the name. */
        if (isdigit((unsigned char)*unit))
            length = strlen(name), unit = "";
        while (length && name[length - 1] == ' ')
            length--;
        if (!length)
            return NULL;
        add_word(from->memory, &known->names,
                 arena_format(from->memory, "%.*s", (int)length, name));
        known->unit = *unit && (!i || (known->unit && !strcmp(unit, known->unit))) ? unit : NULL;
    }
    return known;
}

short_text column_text(const table *from, size_t column)
{
    const char *name = name_of_column(from, column);
    short_text text;
    (void)snprintf(text.chars, sizeof text.chars, *name ? "column %zu ('%.40s')" : "column %zu",
                   column + 1, name);
    return text;
}

bool is_headed(const table *from, size_t column, const char *words)
{
    char pattern[200]; /* words may run together, as in TimeMs */
    (void)snprintf(pattern, sizeof pattern, "(^|[^a-z0-9]|time|stamp)(%s)(ms)?($|[^a-z0-9])",
                   words);
    const row *at = from->header;
    while (at < from->data && !matches(pattern, cell_at(at, column)))
        at++;
    return at < from->data;
}
