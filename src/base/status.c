#include "base/status.h"

#include <stdio.h>
#include <stdlib.h>

/* Statuses come from malloc, not from a model's allocator: they outlive the model. */
struct phasor_status {
    phasor_code code;
    const char *message;
};

static const phasor_status no_memory_for_message = {PHASOR_OUT_OF_MEMORY, "out of memory"};

static char *format_text(const char *format, va_list arguments) PH_PRINTF(1, 0);
static char *format_text(const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    char *text = length < 0 ? NULL : malloc((size_t)length + 1);
    if (text)
        (void)vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    return text;
}

/* Whether the byte is part of a control character, those that take two bytes in UTF-8 included. */
static bool is_control(const char *text, const char *at)
{
    const unsigned char *c = (const unsigned char *)at;
    if (at > text && c[-1] == 0xc2)
        c--;
    return (unsigned char)*at < 0x20 || *at == 0x7f || (c[0] == 0xc2 && (c[1] & 0xe0) == 0x80);
}

static phasor_status *with_escaped_message(phasor_code code, const char *text)
{
    enum { ESCAPE_LENGTH = 4 };
    size_t length = 0;
    for (const char *c = text; *c; c++)
        length += is_control(text, c) ? ESCAPE_LENGTH : 1;
    phasor_status *status = malloc(sizeof *status + length + 1);
    if (!status)
        return NULL;
    char *out = (char *)(status + 1);
    *status = (phasor_status){code, out};
    for (const char *c = text; *c; c++) {
        if (is_control(text, c))
            out += snprintf(out, ESCAPE_LENGTH + 1, "\\x%02x", (unsigned char)*c);
        else
            *out++ = *c;
    }
    *out = '\0';
    return status;
}

phasor_status *ph_verror(phasor_code code, const char *format, va_list arguments)
{
    char *text = format_text(format, arguments);
    phasor_status *status = text ? with_escaped_message(code, text) : NULL;
    free(text);
    return status ? status : (phasor_status *)&no_memory_for_message;
}

phasor_status *ph_error(phasor_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    phasor_status *status = ph_verror(code, format, arguments);
    va_end(arguments);
    return status;
}

phasor_status *ph_error_prefix(phasor_status *status, const char *format, ...)
{
    if (!status)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    char *prefix = format_text(format, arguments);
    va_end(arguments);
    if (!prefix)
        return status;
    phasor_status *prefixed = ph_error(status->code, "%s: %s", prefix, status->message);
    free(prefix);
    phasor_status_free(status);
    return prefixed;
}

phasor_code phasor_status_code(const phasor_status *status)
{
    return status ? status->code : PHASOR_OK;
}

const char *phasor_status_message(const phasor_status *status)
{
    return status ? status->message : "success";
}

void phasor_status_free(phasor_status *status)
{
    if (status != &no_memory_for_message)
        free(status);
}
