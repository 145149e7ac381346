/* Prints what a model gives for x = [1, 2, 3], through ONNX Runtime's own header and wide paths. */
#include <onnxruntime_c_api.h>
#include <stdio.h>

static const OrtApi *api;

static void check(OrtStatus *status)
{
    if (status) {
        puts(api->GetErrorMessage(status));
        exit((int)api->GetErrorCode(status));
    }
}

int wmain(int argc, wchar_t **argv)
{
    api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    OrtEnv *env;
    OrtSession *session;
    OrtAllocator *allocator;
    OrtValue *x, *y = NULL;
    float *values;
    check(api->CreateEnv(ORT_LOGGING_LEVEL_WARNING, "client", &env));
    check(api->CreateSession(env, argv[argc - 1], NULL, &session));
    check(api->GetAllocatorWithDefaultOptions(&allocator));
    check(api->CreateTensorAsOrtValue(allocator, (int64_t[]){3}, 1,
                                      ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &x));
    check(api->GetTensorMutableData(x, (void **)&values));
    memcpy(values, (float[]){1, 2, 3}, 3 * sizeof *values);
    check(api->Run(session, NULL, (const char *[]){"x"}, (const OrtValue *[]){x}, 1,
                   (const char *[]){"y"}, 1, &y));
    check(api->GetTensorMutableData(y, (void **)&values));
    printf("%g %g %g\n", values[0], values[1], values[2]);
    api->ReleaseValue(x);
    api->ReleaseValue(y);
    api->ReleaseSession(session);
    api->ReleaseEnv(env);
    return 0;
}
