"""What one run of a session leaves for a later one: files to check, and a count of blocks."""

import json
import os
import time
from collections.abc import Iterable, Mapping

from hookseal.adapters.folders import state_folder
from hookseal.runtime import run_state

MAX_BLOCKS = 3
_KEPT_SECONDS = 7 * 24 * 3600


class Session:
    def __init__(self, env: Mapping[str, str], name: str, agent: str, scope: str, key: str) -> None:
        self._folder = os.path.join(state_folder(env), "sessions")
        self._stem = os.path.join(
            self._folder, f"{name}.{agent}.{scope}.{run_state.short_key(key)}"
        )

    def note(self, files: Iterable[str]) -> None:
        run_state.write(
            f"{self._stem}.files", "".join(json.dumps(f) + "\n" for f in files), append=True
        )

    def take_noted(self) -> list[str]:
        taken = f"{self._stem}.{os.getpid()}"
        try:
            os.rename(f"{self._stem}.files", taken)
            with open(taken, encoding="utf-8") as file:
                return [json.loads(line) for line in file]
        except (OSError, ValueError):
            return []
        finally:
            run_state.remove(taken)
            self._forget_old()

    def may_block(self, event: str, repeated: object) -> bool:
        """Count a block of this stop, unless the turn has had its share.

        `repeated` is the agent's word on whether a hook has blocked this turn already. Where an
        agent has none, or never sets it, the turn is taken to end when we let it.
        """
        path = f"{self._stem}.{event}"
        stored = run_state.read(path)
        new_turn = not repeated and stored.get("repeated")
        blocks = 0 if new_turn else int(stored.get("blocks", 0))
        if blocks >= MAX_BLOCKS and not repeated:
            run_state.remove(path)
            return False
        counted = run_state.write(
            path, json.dumps({"blocks": blocks + 1, "repeated": bool(repeated)})
        )
        self._forget_old()
        # With no way to count, only the agent's word can keep this from being a loop.
        return blocks < MAX_BLOCKS if counted else repeated is not None and not repeated

    def passed(self, event: str, repeated: object) -> None:
        # Within a turn that other hooks keep going, a pass does not earn three more blocks.
        if not repeated:
            run_state.remove(f"{self._stem}.{event}")
        elif stored := run_state.read(f"{self._stem}.{event}"):
            run_state.write(f"{self._stem}.{event}", json.dumps({**stored, "repeated": True}))

    def _forget_old(self) -> None:
        try:
            for entry in list(os.scandir(self._folder)):
                if time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
                    os.unlink(entry.path)
        except OSError:
            pass
