/* ONNX Runtime's C interface as its clients were compiled against it. The names are its own. */
#ifndef PH_ONNXRUNTIME_INTERFACE_H
#define PH_ONNXRUNTIME_INTERFACE_H

#include <phasor/phasor.h>

#define ORT_API_VERSION 29
#define ORT_RELEASE "1.29.0"

#ifdef _WIN32
typedef wchar_t ORTCHAR_T;
#else
typedef char ORTCHAR_T;
#endif

typedef enum OrtErrorCode {
    ORT_OK = 0,
    ORT_FAIL = 1,
    ORT_INVALID_ARGUMENT = 2,
    ORT_NO_SUCHFILE = 3,
    ORT_INVALID_PROTOBUF = 7,
    ORT_NOT_IMPLEMENTED = 9,
    ORT_INVALID_GRAPH = 10,
} OrtErrorCode;

typedef enum ONNXType { ONNX_TYPE_TENSOR = 1, ONNX_TYPE_SEQUENCE = 2, ONNX_TYPE_MAP = 3 } ONNXType;
typedef enum OrtLoggingLevel { ORT_LOGGING_LEVEL_WARNING = 2 } OrtLoggingLevel;
typedef enum OrtMemoryInfoDeviceType { ORT_ON_CPU = 0, ORT_ON_GPU = 1 } OrtMemoryInfoDeviceType;
typedef phasor_type ONNXTensorElementDataType;
/* These are only kept, and given back. */
typedef int ExecutionMode, GraphOptimizationLevel, OrtAllocatorType, OrtMemType,
    OrtDeviceMemoryType;

typedef struct OrtAllocator OrtAllocator;
typedef struct OrtArenaCfg OrtArenaCfg;
typedef struct OrtEnv OrtEnv;
typedef struct OrtIoBinding OrtIoBinding;
typedef struct OrtKeyValuePairs OrtKeyValuePairs;
typedef struct OrtMemoryInfo OrtMemoryInfo;
typedef struct OrtModelMetadata OrtModelMetadata;
typedef struct OrtOptionalTypeInfo OrtOptionalTypeInfo;
typedef struct OrtPrepackedWeightsContainer OrtPrepackedWeightsContainer;
typedef struct OrtRunOptions OrtRunOptions;
typedef struct OrtSession OrtSession;
typedef struct OrtSessionOptions OrtSessionOptions;
typedef struct OrtStatus OrtStatus;
typedef struct OrtThreadingOptions OrtThreadingOptions;
typedef struct OrtValue OrtValue;
/* One description serves as all four, so that a cast makes nothing. */
typedef struct OrtTypeInfo OrtTypeInfo, OrtTensorTypeAndShapeInfo, OrtSequenceTypeInfo,
    OrtMapTypeInfo;

typedef void (*OrtLoggingFunction)(void *context, OrtLoggingLevel level, const char *category,
                                   const char *id, const char *location, const char *message);
typedef void (*RunAsyncCallbackFn)(void *context, OrtValue **outputs, size_t count,
                                   OrtStatus *status);

struct OrtAllocator {
    uint32_t version;
    void *(*Alloc)(OrtAllocator *self, size_t size);
    void (*Free)(OrtAllocator *self, void *memory);
    const OrtMemoryInfo *(*Info)(const OrtAllocator *self);
    void *(*Reserve)(OrtAllocator *self, size_t size);
    void *optional_functions[4]; /* which callers test for NULL */
};

typedef struct OrtEnvCreationOptions {
    uint32_t version;
    int32_t level;
    const char *id;
    OrtLoggingFunction log;
    void *context;
    const OrtThreadingOptions *threading;
} OrtEnvCreationOptions;

typedef void (*ort_slot)(void);

typedef struct OrtApiBase {
    const ort_slot *(*GetApi)(uint32_t version);
    const char *(*GetVersionString)(void);
} OrtApiBase;

PHASOR_API const OrtApiBase *OrtGetApiBase(void);
PHASOR_API OrtStatus *OrtSessionOptionsAppendExecutionProvider_CPU(OrtSessionOptions *options,
                                                                   int use_arena);

#define CALL(name, ...) OrtStatus *ort_##name(__VA_ARGS__);
#define PLAIN(type, name, ...) type ort_##name(__VA_ARGS__);
#define TUNING(name)
#define PROVIDER(name)
#define ABSENT(name)
#define EMPTY(name)
#define TABLE(name)
#include "onnxruntime/slots.def"

#endif
