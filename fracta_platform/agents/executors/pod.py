"""What an agent's pod runs: `python -m fracta_platform.agents.executors.pod TURN_FILE FOLDER`."""

import os
import signal
import sys
from pathlib import Path

from fracta_platform.agents.executors.turn import Turn
from fracta_platform.agents.executors.turn_folder import OUTPUT, run_in_folder


def main(turn_file: Path, folder: Path) -> int:
    turn = Turn.from_json(turn_file.read_text(encoding="utf-8"))
    if not (folder / OUTPUT).exists():
        volume = Path(turn.workspace).parent
        sys.exit(f"The control plane does not share this pod's volume. Mount runtime.kubernetes.pvc at {volume} there.")
    print(f"The agent's output is in `fracta logs {turn.agent}`.", flush=True)
    if os.getpgrp() != os.getpid():  # the image has an init process
        os.setpgrp()
    signal.signal(signal.SIGTERM, _forward_signal)
    return run_in_folder(folder, turn)


def _forward_signal(number: int, _: object) -> None:
    """A kubelet signals only the first process of a container."""
    signal.signal(number, lambda *_: None)
    os.killpg(0, number)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
