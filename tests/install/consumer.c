/* Built as C and as C++ against an installed library, with the flags that pkg-config gives. */
#include <phasor/builder.h>
#include <phasor/inspect.h>
#include <phasor/phasor.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    static const float silence[16000] = {0};
    const int64_t shape[] = {1, 16000};
    const phasor_tensor audio = {PHASOR_FLOAT32, 2, shape, silence};
    phasor_options options = PHASOR_OPTIONS_INIT;
    phasor_model *model = NULL;
    phasor_session *session = NULL;
    phasor_tensor mel = {PHASOR_UNDEFINED, 0, NULL, NULL};

    phasor_status *status = phasor_model_load(argc > 1 ? argv[1] : "", &options, &model);
    if (!status)
        status = phasor_session_create(model, &session);
    if (!status)
        status = phasor_session_set_input(session, "audio", &audio);
    if (!status)
        status = phasor_session_run(session);
    if (!status)
        status = phasor_session_get_output(session, "log_mel", &mel);

    /* Whisper's floor of 1e-10 is (-10 + 4) / 4 on its scale. */
    bool right = !status && phasor_tensor_count(&mel) == 80 * 100 &&
                 *(const float *)mel.data > -1.501F && *(const float *)mel.data < -1.499F;
    if (!right)
        fprintf(stderr, "%s\n", status ? phasor_status_message(status) : "wrong output");
    phasor_status_free(status);
    phasor_session_free(session);
    phasor_model_free(model);
    return !right;
}
