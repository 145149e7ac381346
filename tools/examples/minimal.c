#include <phasor/phasor.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    static float samples[16000]; /* a second of silence */
    phasor_tensor audio = {PHASOR_FLOAT32, 2, (int64_t[]){1, 16000}, samples}, mel;
    phasor_model *model = NULL;
    phasor_session *session = NULL;
    phasor_status *error;

    if ((error = phasor_model_load(argc > 1 ? argv[1] : "log-mel.onnx", NULL, &model)) ||
        (error = phasor_session_create(model, &session)) ||
        (error = phasor_session_set_input(session, "audio", &audio)) ||
        (error = phasor_session_run(session)) ||
        (error = phasor_session_get_output(session, "log_mel", &mel)))
        fprintf(stderr, "%s\n", phasor_status_message(error));
    else
        printf("%d bands, %d frames, the first value %g\n", (int)mel.shape[1], (int)mel.shape[2],
               *(const float *)mel.data);

    int failed = error != NULL;
    phasor_status_free(error);
    phasor_session_free(session);
    phasor_model_free(model);
    return failed;
}
