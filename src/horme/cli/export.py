"""`horme export`."""

from typing import Annotated

import typer

from horme.cli.options import Domain, Json, Memory
from horme.cli.running import Result
from horme.cli.text import count


def export(
    memory: Memory,
    name: Annotated[
        str, typer.Argument(metavar="ID", help="The new data set's id, such as push/practice-v0.")
    ],
    domain: Domain = None,
    as_json: Json = False,
) -> Result:
    """Write a memory's experience as a Minari data set.

    It goes to Minari's local store, which MINARI_DATASETS_PATH sets. It needs no world.
    """
    from horme.robot import load

    dataset = load(memory, domain=domain, inherit=False).export(name)
    episodes, steps, path = dataset.total_episodes, dataset.total_steps, str(dataset.storage.data_path.parent)
    text = f"Wrote {count(episodes, 'episode')} and {count(steps, 'step')} to {path}."
    return Result([text], {"dataset": name, "path": path, "episodes": episodes, "steps": steps})
