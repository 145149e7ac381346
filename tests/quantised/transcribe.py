"""Greedy transcription with Moonshine, on any engine."""

import numpy as np

START, END = 1, 2
HEADS, HEAD_SIZE = 8, 36
TOKENS_A_SECOND = 6.5


def transcribe(encoder, decoder, sound, forced=None):
    """The tokens, and the logits behind each. The decoder goes on from any `forced` tokens."""
    (hidden,) = encoder.run({"input_values": sound})
    caches = [name for name in decoder.input_names if name.startswith("past_key_values")]
    feeds = dict.fromkeys(caches, np.zeros((1, HEADS, 0, HEAD_SIZE), np.float32))
    feeds["encoder_hidden_states"] = hidden
    tokens, logits = [START], []
    for turn in range(len(forced) if forced else int(sound.size / 16000 * TOKENS_A_SECOND)):
        feeds["input_ids"] = np.int64([tokens[-1:]])
        feeds["use_cache_branch"] = np.array([turn > 0])
        scores, *presents = decoder.run(feeds)
        # The encoder's keys and values come once.
        feeds |= {k: v for k, v in zip(caches, presents, strict=True) if not turn or "decoder" in k}
        logits.append(scores[0, -1])
        tokens.append(forced[turn] if forced else int(logits[-1].argmax()))
        if tokens[-1] == END:
            break
    return tokens[1:], np.array(logits)
