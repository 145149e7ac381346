// Compiles only if each of our slots has the position and the type that ONNX Runtime's header has.
#include <cstddef>
#include <type_traits>

#include <onnxruntime_c_api.h>

enum Position {
#define CALL(name, ...) name,
#define PLAIN(type, name, ...) name,
#define TUNING(name) name,
#define PROVIDER(name) name,
#define ABSENT(name) name,
#define EMPTY(name) name,
#define TABLE(name) name,
#include "onnxruntime/slots.def"
    count
};

template <class Result, class... Parameters> Result result_of(Result (*)(Parameters...));
template <class Result, class First, class... Rest> First first_of(Result (*)(First, Rest...));

#define TYPE(name) decltype(OrtApi::name)
#define RESULT(name) decltype(result_of(TYPE(name){}))
#define CHECK(name, ...)                                                                           \
    static_assert(offsetof(OrtApi, name) == name * sizeof(void *), #name " is out of place");      \
    static_assert(__VA_ARGS__, #name " has another type");

#define PLAIN(type, name, ...) CHECK(name, std::is_convertible_v<TYPE(name), type (*)(__VA_ARGS__)>)
#define CALL(name, ...) PLAIN(OrtStatus *, name, __VA_ARGS__)
#define ABSENT(name) CHECK(name, std::is_same_v<RESULT(name), OrtStatus *>)
#define PROVIDER(name) ABSENT(name)
#define TUNING(name) ABSENT(name) CHECK(name, std::is_pointer_v<decltype(first_of(TYPE(name){}))>)
#define EMPTY(name) CHECK(name, !std::is_same_v<RESULT(name), OrtStatus *>)
#define TABLE(name) CHECK(name, std::is_const_v<std::remove_pointer_t<RESULT(name)>>)
#include "onnxruntime/slots.def"

static_assert(sizeof(OrtApi) == count * sizeof(void *), "a slot is missing");
