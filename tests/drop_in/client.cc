// Uses ONNX Runtime through its C++ wrapper, and prints what it sees. It runs in a folder of the
// models that check_header.py makes, once with each library.
#include <fstream>
#include <future>
#include <iostream>
#include <numeric>
#include <thread>

#include <onnxruntime_cxx_api.h>

namespace
{

using Ort::Value;
Ort::AllocatorWithDefaultOptions allocator;
const char *const input_names[] = {"x", "gain", "bias"}, *const output_names[] = {"y", "sum"};

template <class Items> void list(const Items &items)
{
    for (const auto &item : items)
        std::cout << item << ',';
    std::cout << ' ';
}

void show(const Ort::TypeInfo &info)
{
    std::cout << "kind " << info.GetONNXType() << ' ';
    if (info.GetONNXType() == ONNX_TYPE_SEQUENCE) {
        show(info.GetSequenceTypeInfo().GetSequenceElementType());
    } else if (info.GetONNXType() == ONNX_TYPE_MAP) {
        std::cout << info.GetMapTypeInfo().GetMapKeyType() << ' ';
        show(info.GetMapTypeInfo().GetMapValueType());
    } else {
        const auto tensor = info.GetTensorTypeAndShapeInfo();
        list(tensor.GetShape());
        list(tensor.GetSymbolicDimensions());
        std::cout << tensor.GetElementType() << '\n';
    }
}

void show(const Value &value)
{
    for (size_t i = 0; !value.IsTensor() && i < value.GetCount(); i++)
        show(value.GetValue(static_cast<int>(i), allocator));
    if (!value.IsTensor())
        return;
    const auto info = value.GetTensorTypeAndShapeInfo();
    const size_t count = info.GetElementCount();
    if (info.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64)
        list(std::vector(value.GetTensorData<int64_t>(), value.GetTensorData<int64_t>() + count));
    else
        list(std::vector(value.GetTensorData<float>(), value.GetTensorData<float>() + count));
    std::cout << value.GetTensorSizeInBytes() << ' '
              << value.GetTensorMemoryInfo().GetAllocatorName();
    show(value.GetTypeInfo());
}

void show(const std::vector<Value> &values)
{
    for (const Value &value : values)
        show(value);
}

void show(const Ort::Session &session)
{
    list(session.GetInputNames());
    list(session.GetOutputNames());
    list(session.GetOverridableInitializerNames());
    for (size_t i = 0; i < session.GetInputCount(); i++)
        show(session.GetInputTypeInfo(i));
    for (size_t i = 0; i < session.GetOutputCount(); i++)
        show(session.GetOutputTypeInfo(i));
}

template <class Call> void show_failure(const char *what, Call call)
{
    try {
        call();
        std::cout << what << ": succeeds\n";
    } catch (const Ort::Exception &error) {
        std::cout << what << ": code " << error.GetOrtErrorCode() << '\n';
    }
}

template <class Element> Value counting(std::vector<int64_t> shape, Element first)
{
    Value value = Value::CreateTensor<Element>(allocator, shape.data(), shape.size());
    Element *elements = value.GetTensorMutableData<Element>();
    std::iota(elements, elements + value.GetTensorTypeAndShapeInfo().GetElementCount(), first);
    return value;
}

std::vector<Value> inputs(int64_t batch)
{
    std::vector<Value> values;
    values.push_back(counting<float>({batch, 3, 2}, 0));
    values.push_back(counting<int64_t>({}, 2));
    values.push_back(counting<float>({1}, 10));
    return values;
}

std::vector<Value> run(Ort::Session &session, const std::vector<Value> &given, size_t count = 2,
                       const Ort::RunOptions &options = Ort::RunOptions{nullptr})
{
    return session.Run(options, input_names, given.data(), count, output_names, 2);
}

void read_metadata(const Ort::Env &env)
{
    const Ort::ModelMetadata about = Ort::Session(env, "affine.onnx", {}).GetModelMetadata();
    list(std::vector<std::string>{about.GetProducerNameAllocated(allocator).get(),
                                  about.GetGraphNameAllocated(allocator).get(),
                                  about.GetDomainAllocated(allocator).get(),
                                  about.GetDescriptionAllocated(allocator).get(),
                                  about.GetGraphDescriptionAllocated(allocator).get()});
    for (const auto &key : about.GetCustomMetadataMapKeysAllocated(allocator))
        std::cout << key.get()
                  << about.LookupCustomMetadataMapAllocated(key.get(), allocator).get();
    std::cout << about.GetVersion() << !about.LookupCustomMetadataMapAllocated("no", allocator);
}

void use_options(const Ort::Env &env)
{
    Ort::SessionOptions first;
    first.SetIntraOpNumThreads(2).SetInterOpNumThreads(1).DisableCpuMemArena().DisableMemPattern();
    first.SetGraphOptimizationLevel(ORT_ENABLE_BASIC).SetLogId("client").SetLogSeverityLevel(4);
    first.AddConfigEntry("session.intra_op.allow_spinning", "0");
    first.AddFreeDimensionOverrideByName("batch", 2);
    const Ort::SessionOptions options = first.Clone();
    std::cout << options.GetConfigEntry("session.intra_op.allow_spinning")
              << options.HasConfigEntry("no");
    std::ifstream file("affine.onnx", std::ios::binary);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    Ort::Session session(env, bytes.data(), bytes.size(), options);
    show(session.GetInputTypeInfo(0));
    show(run(session, inputs(2)));
    std::cout << Ort::GetAvailableProviders().back() << '\n';
}

void own_outputs(const Ort::Env &env)
{
    std::vector<Value> first, second;
    {
        Ort::Session session(env, "affine.onnx", {});
        show(session);
        first = run(session, inputs(200), 3);
        second = run(session, inputs(200));
        std::vector<Value> supplied;
        supplied.push_back(counting<float>({1, 3, 2}, 50));
        supplied.emplace_back(nullptr);
        session.Run({}, input_names, inputs(1).data(), 2, output_names, supplied.data(), 2);
        show(supplied);
        show(run(session, inputs(0)));
    }
    show(first);
    show(second);
    std::cout << first[0].At<float>({199, 2, 1}) << '\n';
}

void use_binding(Ort::Session &session)
{
    Ort::IoBinding binding(session);
    std::vector<Value> given = inputs(1);
    const Value y = counting<float>({1, 3, 2}, 0);
    binding.BindInput("x", given[0]);
    binding.BindInput("gain", counting<int64_t>({}, 3));
    binding.BindOutput("sum", Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault));
    binding.BindOutput("y", y);
    list(binding.GetOutputNames());
    for (int turn = 0; turn < 2; turn++) {
        given[0].GetTensorMutableData<float>()[0] += 7;
        session.Run({}, binding);
        binding.SynchronizeOutputs();
        show(binding.GetOutputValues());
        show(y);
    }
}

void run_asynchronously(const Ort::Env &env)
{
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(2);
    Ort::Session session(env, "affine.onnx", options);
    const std::vector<Value> given = inputs(2);
    const Ort::RunOptions run_options;
    std::vector<Value> outputs(2);
    std::promise<size_t> count;
    session.RunAsync(
        run_options, input_names, given.data(), 2, output_names, outputs.data(), 2,
        [](void *context, OrtValue **, size_t made, OrtStatus *status) {
            static_cast<std::promise<size_t> *>(context)->set_value(Ort::Status(status).IsOK() *
                                                                    made);
        },
        &count);
    std::cout << count.get_future().get();
    show(outputs);
}

void use_collections(const Ort::Env &env)
{
    Ort::Session pair(env, "pair.onnx", {}), classifier(env, "classifier.onnx", {});
    std::vector<Value> items;
    items.push_back(counting<float>({2}, 1));
    items.push_back(counting<float>({3}, 5));
    const Value sequence = Value::CreateSequence(items), features = counting<float>({2, 4}, -3);
    show(pair.GetInputTypeInfo(0));
    show(pair.Run({}, input_names, &sequence, 1, output_names, 1));
    const char *const chance = "chance";
    show(classifier.GetOutputTypeInfo(1));
    show(classifier.Run({}, input_names, &features, 1, &chance, 1));
}

void make_mistakes(const Ort::Env &env, Ort::Session &session)
{
    const char *const wrong[] = {"x", "gian"};
    std::vector<Value> given = inputs(1), swapped = inputs(1), flat = inputs(1);
    std::swap(swapped[0], swapped[1]);
    flat[0] = counting<float>({6}, 0);
    const Ort::MemoryInfo cpu = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeCPU);
    float few[2];
    const int64_t three = 3, negative = -1;
    show_failure("no file", [&] { Ort::Session(env, "none.onnx", {}); });
    show_failure("no model", [&] { Ort::Session(env, "some text", 9, {}); });
    show_failure("bad graph", [&] { Ort::Session(env, "one_operand.onnx", {}); });
    show_failure("input", [&] { session.Run({}, wrong, given.data(), 2, output_names, 2); });
    show_failure("output", [&] { session.Run({}, input_names, given.data(), 2, wrong + 1, 1); });
    show_failure("no output", [&] { session.Run({}, input_names, given.data(), 2, wrong, 0); });
    show_failure("type", [&] { run(session, swapped); });
    show_failure("rank", [&] { run(session, flat); });
    show_failure("supplied",
                 [&] { session.Run({}, input_names, given.data(), 2, output_names, &flat[0], 1); });
    show_failure("short", [&] { Value::CreateTensor(cpu, few, 2, &three, 1); });
    show_failure("negative", [&] { Value::CreateTensor(cpu, few, 2, &negative, 1); });
    show_failure("CUDA", [] { Ort::SessionOptions().AppendExecutionProvider_CUDA({}); });
    show_failure("TensorRT", [] { Ort::SessionOptions().AppendExecutionProvider_TensorRT({}); });
    show_failure("XNNPACK", [] { Ort::SessionOptions().AppendExecutionProvider("XNNPACK"); });
    Ort::RunOptions options;
    std::cout << options.SetRunTag("tag").GetRunTag() << options.GetRunLogSeverityLevel();
    show_failure("terminated", [&] { run(session, given, 2, options.SetTerminate()); });
    show(run(session, given, 2, options.UnsetTerminate()));
}

} // namespace

int main()
{
    std::cerr << Ort::GetBuildInfoString() << '\n';
    std::cout.precision(5);
    const Ort::Env env(ORT_LOGGING_LEVEL_FATAL, "client");
    Ort::Session session(env, "affine.onnx", {});
    read_metadata(env);
    use_options(env);
    own_outputs(env);
    use_binding(session);
    run_asynchronously(env);
    use_collections(env);
    make_mistakes(env, session);
}
