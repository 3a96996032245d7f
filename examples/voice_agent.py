"""A voice agent that must hear its user interrupt, and must not hear itself.

It speaks at 24 kHz in chunks of 100 ms, and listens at 16 kHz in chunks of 20 ms, as speech services often do. The
room is simulated, so this runs anywhere: in a real agent, `playback` and `capture` go in the two audio callbacks.

    python examples/voice_agent.py
"""

from pathlib import Path

import numpy as np
import soundfile
import soxr

from evolve_aec.app.assets import FAR_END_SPEECH, NEAR_END_SPEECH
from evolve_aec.dsp import DuplexCanceller, EchoCanceller

SPEAK_RATE, SPEAK_CHUNK = 24000, 2400
LISTEN_RATE, LISTEN_CHUNK = 16000, 320
SECONDS, USER_STARTS = 14, 10
LEARNING_SECONDS = 3  # of its own speech, during which the agent ignores what it hears
SPEECH_LEVEL = 500  # of int16: a stand-in for a voice activity detector


def voice(path: Path, rate: int, seconds: int) -> np.ndarray:
    samples, native = soundfile.read(path, dtype="int16")
    return soxr.resample(samples // 2, native, rate)[: seconds * rate]


def simulated_microphone() -> np.ndarray:
    rng = np.random.default_rng(0)
    room = np.r_[np.zeros(1200), 0.5, 0.02 * rng.standard_normal(1500) * np.exp(-np.arange(1500) / 300)]
    mic = np.convolve(voice(FAR_END_SPEECH, LISTEN_RATE, SECONDS), room)[: SECONDS * LISTEN_RATE]
    mic[USER_STARTS * LISTEN_RATE :] += voice(NEAR_END_SPEECH, LISTEN_RATE, SECONDS - USER_STARTS)
    return (mic + 10 * rng.standard_normal(len(mic))).astype(np.int16)


def main() -> None:
    speech, mic = voice(FAR_END_SPEECH, SPEAK_RATE, SECONDS), simulated_microphone()
    aec = DuplexCanceller(EchoCanceller(LISTEN_RATE), playback_rate=SPEAK_RATE)
    spoken, first_heard = 0, {}
    for start in range(0, len(mic), LISTEN_CHUNK):
        now = start / LISTEN_RATE
        # The loudspeaker wants more. Between turns, hand over its silence too.
        if spoken * LISTEN_RATE <= start * SPEAK_RATE:
            aec.playback(speech[spoken : spoken + SPEAK_CHUNK])
            spoken += SPEAK_CHUNK
        chunk = mic[start : start + LISTEN_CHUNK]
        for name, heard in (("without the canceller", chunk), ("with the canceller", aec.capture(chunk))):
            if now >= LEARNING_SECONDS and heard.std() > SPEECH_LEVEL:
                first_heard.setdefault(name, now)
    print(f"The user interrupts at {USER_STARTS:.1f} s.")
    for name, seconds in first_heard.items():
        print(f"The agent first hears speech {name} at {seconds:.1f} s.")


if __name__ == "__main__":
    main()
