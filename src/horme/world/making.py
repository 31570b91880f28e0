"""Makes the environment and wrappers that a spec names. Only this module runs a purpose file's code."""

import difflib
import importlib
import importlib.util
import inspect
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium
from farama_notifications import notifications
from gymnasium.envs.registration import load_env_creator

from horme.errors import HormeError, nearest
from horme.world.extras import missing_extra, needing_extras
from horme.world.offscreen import IF_OFFERED
from horme.world.spec import WorldSpec

# Printed on import, this notice is about the rewards of some worlds, and horme reads no reward.
notifications.pop("gymnasium_robotics", None)

TEAM_HINT = "For a PettingZoo world, use `horme.social.teams.Team` from Python: see docs/teams.md."

_PREFIX = "_horme_world_"  # keeps a file such as random.py from replacing a real module


def make_env(spec: WorldSpec, render_mode: str | None) -> Any:
    """A new environment from `spec.env` and `spec.args`."""
    if spec.ros:
        with needing_extras():
            from horme.world.ros.env import RosEnv
        return RosEnv(spec.ros, spec.leave)
    if not spec.env:
        with spec.blaming("env"):
            raise HormeError("No world is named. Add a line such as `env: CartPole-v1`, or pass env=.")
    source, _, name = spec.env.rpartition(":")
    args = spec.args | ({"render_mode": render_mode} if render_mode not in (None, IF_OFFERED) else {})
    with _located(spec, "env", f"Cannot load the world '{spec.env}'"):
        if name.endswith(".py"):
            raise HormeError(f"Name its class or factory too, as in `{spec.env}:Class`.")
        if source.endswith(".py") or not _is_registered(source, name, spec.folder):
            make = _callable(source, name, spec.folder)
        else:
            # Gymnasium's checker inspects reward and info, and warns of dtypes that a layout converts.
            args = {"id": name, "disable_env_checker": True} | args
            if spec.episode_steps:
                args["max_episode_steps"] = -1  # no limit: the World counts the steps instead
            make = gymnasium.make
    given = f" with args {spec.args}" if spec.args else ""
    with _located(spec, "args" if spec.args else "env", f"Cannot make the world '{spec.env}'{given}"):
        if render_mode == IF_OFFERED and "render_mode" not in args:
            with suppress(Exception):  # a fault that is not about drawing comes again below
                if _offers_frames(_creator(name) if make is gymnasium.make else make):
                    return make(**args, render_mode="rgb_array")
        if "render_mode" in args and make is not gymnasium.make:
            _check_draws(make, args["render_mode"])
        return make(**args)


def _creator(name: str) -> Any:
    """What makes a registered world. An id without a version means the latest."""
    versions = [s for known, s in gymnasium.registry.items() if name in (known, known.rpartition("-v")[0])]
    entry = max(versions, key=lambda spec: spec.version or 0).entry_point
    return load_env_creator(entry) if isinstance(entry, str) else entry


def _offers_frames(creator: Any) -> bool:
    if isinstance(metadata := getattr(creator, "metadata", None), dict):
        return "rgb_array" in metadata.get("render_modes", ())
    return "render_mode" in inspect.signature(creator).parameters


def _check_draws(creator: Any, mode: str) -> None:
    try:
        inspect.signature(creator).bind_partial(render_mode=mode)
    except TypeError:
        raise HormeError(
            f"It cannot draw itself. Give it a render() method, and let it take render_mode={mode!r}."
        ) from None


def wrap(env: Any, spec: WorldSpec) -> Any:
    """`env` inside `spec.wrappers`, the first innermost."""
    for entry in spec.wrappers:
        source, _, name = entry.rpartition(":")
        with _located(spec, "wrappers", f"Cannot apply the wrapper '{entry}'"):
            if not source:
                raise HormeError("Write it as `module:Class` or `file.py:Class`.")
            env = _callable(source, name, spec.folder)(env)
    return env


def make_part(
    spec: WorldSpec, key: str, what: str, entry: str, args: dict[str, Any], built_in: dict[str, Any]
) -> Any:
    """Call the factory that `entry` names under `key`: a built-in one, `module:Class` or `file.py:Class`."""
    source, _, name = entry.rpartition(":")
    with _located(spec, key, f"Cannot make the {what} '{entry}'"):
        return (built_in.get(entry) or _callable(source, name, spec.folder))(**args)


def _is_registered(module: str, name: str, folder: Path) -> bool:
    """True of an id, and false of a module's own Gymnasium class. Anything else is refused."""
    found, ids = module and getattr(_import_module(module, folder), name, None), gymnasium.registry
    if name in ids or any(known.rpartition("-v")[0] == name for known in ids):
        return True
    if isinstance(found, type) and issubclass(found, gymnasium.Env):
        return False
    if callable(found):
        raise HormeError(f"'{name}' is neither a Gymnasium id nor a gymnasium.Env class. {TEAM_HINT}")
    hint = (
        " A world from another package is written `module:Env-v0`, as in "
        "`gymnasium_robotics:FetchPush-v4`, and your own as `file.py:Class`."
    )
    raise HormeError(f"Gymnasium knows no such id. {nearest(name, ids)}{'' if module else hint}")


def _callable(source: str, name: str, folder: Path) -> Callable[..., Any]:
    module = _import_file(folder / source) if source.endswith(".py") else _import_module(source, folder)
    if not callable(found := getattr(module, name, None)):
        names = (key for key, value in vars(module).items() if callable(value) and not key.startswith("_"))
        raise HormeError(f"{source} has no class or function '{name}'. {nearest(name, names)}")
    return found


def _import_module(name: str, folder: Path) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name.partition(".")[0] or missing_extra(error):
            raise
        installed = [module.name for module in pkgutil.iter_modules()]
        remedy = f"Install it, or write `{error.name}.py:Class` for a file beside the purpose."
        if (folder / f"{name}.py").is_file():
            remedy = f"For the file, write `{name}.py` before the colon."
        elif close := difflib.get_close_matches(error.name, installed, 1, 0.8):
            remedy += f" {nearest(error.name, close)}"
        raise HormeError(f"No module '{error.name}' is installed. {remedy}") from None


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        beside = (file.name for file in path.parent.glob("*.py"))
        raise HormeError(f"There is no file {path}. {nearest(path.name, beside)}")
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # so that it can import the files beside it
    found = importlib.util.spec_from_file_location(_PREFIX + path.stem, path)
    assert found and found.loader  # true of every .py file
    module = sys.modules[found.name] = importlib.util.module_from_spec(found)
    found.loader.exec_module(module)
    return module


@contextmanager
def _located(spec: WorldSpec, key: str, what: str) -> Iterator[None]:
    """Report any failure of the user's code at the line that named it."""
    with spec.blaming(key):
        try:
            yield
        except HormeError as error:
            raise HormeError(f"{what}. {error}") from None
        except Exception as error:
            cause = missing_extra(error) or f"{type(error).__name__}: {error}{_raised_at(error)}"
            raise HormeError(f"{what}. {cause}") from error


def _raised_at(error: Exception) -> str:
    """The last line of the user's own files on the way to `error`, if there is one."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__", "").startswith(_PREFIX):
            return f" ({Path(frame.f_code.co_filename).name}:{line})"
    return ""
