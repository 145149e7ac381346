#include <stdarg.h>
#include <stdio.h>

#include "onnxruntime/layer.h"

OrtStatus ort_no_memory = {.code = ORT_FAIL, .message = "out of memory"};

OrtStatus *ort_new_status(OrtErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    OrtStatus *status = malloc(sizeof *status + size);
    if (!status)
        return NULL;
    char *message = (char *)(status + 1);
    va_start(arguments, format);
    vsnprintf(message, size, format, arguments);
    va_end(arguments);
    *status = (OrtStatus){code, message, true};
    return status;
}

/* Phasor has one code for a file that cannot be parsed and a graph that is wrong. */
static bool is_about_encoding(const char *message)
{
    return strstr(message, "not an ONNX model") || strstr(message, "the model is damaged") ||
           strstr(message, "the model is truncated");
}

static OrtErrorCode code_of(const phasor_status *status)
{
    switch (phasor_status_code(status)) {
    case PHASOR_INVALID_ARGUMENT:
        return ORT_INVALID_ARGUMENT;
    case PHASOR_INVALID_MODEL:
        return is_about_encoding(phasor_status_message(status)) ? ORT_INVALID_PROTOBUF
                                                                : ORT_INVALID_GRAPH;
    case PHASOR_UNSUPPORTED:
        return ORT_NOT_IMPLEMENTED;
    case PHASOR_IO_ERROR:
        return ORT_NO_SUCHFILE;
    default:
        return ORT_FAIL;
    }
}

OrtStatus *ort_status_of(phasor_status *status)
{
    if (!status)
        return NULL;
    OrtStatus *ours = ort_CreateStatus(code_of(status), phasor_status_message(status));
    phasor_status_free(status);
    return ours;
}

OrtStatus *ort_CreateStatus(OrtErrorCode code, const char *message)
{
    return ort_error(code, "%s", message ? message : "");
}

OrtErrorCode ort_GetErrorCode(const OrtStatus *status)
{
    return status ? status->code : ORT_OK;
}

const char *ort_GetErrorMessage(const OrtStatus *status)
{
    return status ? status->message : "";
}

void ort_ReleaseStatus(OrtStatus *status)
{
    if (status && status->is_allocated)
        free(status);
}
