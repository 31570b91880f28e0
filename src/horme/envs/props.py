"""The tabletop's gripper and objects, as MuJoCo XML. In metres, with the table's top at z = 0."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

HALF = 0.33  # of the table's width
REACH = 0.3  # of the hand, either way from the middle
OPENING = 0.04  # of each finger
LID_TRAVEL = 0.14
FLOOR = 0.004  # the thickness of a container's


@dataclass(frozen=True)
class Prop:
    geoms: str
    height: float  # of its origin, at rest
    radius: float  # of the room that it takes on the table
    fixed: bool = False


def _solid(shape: str, size: str, colour: str, more: str = "") -> str:
    return f'<geom type="{shape}" size="{size}" rgba="{colour} 1" {more}/>'


def _round(radius: float, colour: str) -> Prop:
    return Prop(_solid("sphere", str(radius), colour, 'class="rolls"'), radius, radius)


def _walled(sides: int, inner: float, height: float, colour: str) -> str:
    """A floor whose top is the origin, and a wall round it."""
    half = (inner + 0.006) * math.tan(math.pi / sides)
    floor = "box", f"{inner} {inner} {FLOOR}"
    geoms = _solid(*floor if sides == 4 else ("cylinder", f"{inner} {FLOOR}"), colour, f'pos="0 0 {-FLOOR}"')
    for angle in (2 * math.pi * side / sides for side in range(sides)):
        x, y = ((inner + 0.003) * part(angle) for part in (math.cos, math.sin))
        place = f'pos="{x:.5f} {y:.5f} {height / 2}" euler="0 0 {angle:.5f}"'
        geoms += _solid("box", f"0.003 {half:.5f} {height / 2}", colour, place)
    return geoms


PROPS = {
    "box": Prop(_solid("box", "0.05 0.05 0.035", "0.5 0.33 0.15"), 0.035, 0.07, fixed=True),
    "ball": _round(0.06, "0.85 0.1 0.1"),
    "jar": Prop(_solid("cylinder", "0.02 0.03", "0.6 0.75 0.8"), 0.03, 0.02),
    "block": Prop(_solid("box", "0.02 0.02 0.02", "0.2 0.35 0.8"), 0.02, 0.028),
    "apple": _round(0.021, "0.75 0.05 0.15"),
    "orange": _round(0.024, "1 0.55 0"),
    "pear": Prop(_solid("ellipsoid", "0.027 0.019 0.019", "0.55 0.75 0.15", 'class="rolls"'), 0.019, 0.027),
    "banana": Prop(
        _solid("capsule", "0.014 0.022", "0.95 0.85 0.1", 'class="rolls" zaxis="1 0 0"'), 0.014, 0.036
    ),
    "puck": Prop(_solid("cylinder", "0.046 0.012", "0.25 0.25 0.25"), 0.012, 0.046),
    "brick": Prop(_solid("box", "0.045 0.045 0.02", "0.7 0.4 0.3"), 0.02, 0.064),
    "bowl": Prop(_walled(8, 0.075, 0.035, "0.9 0.9 0.85"), FLOOR, 0.085, fixed=True),
    "tray": Prop(_walled(4, 0.07, 0.025, "0.3 0.5 0.5"), FLOOR, 0.1, fixed=True),
}
CLUTTER = ("puck", "apple", "brick", "jar", "banana", "ball", "pear", "orange")
CHEST = Prop(
    _walled(4, 0.06, 0.05, "0.5 0.33 0.15")
    + '<body pos="0 0 0.056" gravcomp="1"><joint name="lid" type="slide" axis="1 0 0" damping="20"/>'
    + _solid("box", "0.066 0.066 0.004", "0.4 0.25 0.1 ", 'mass="0.5"')
    + "</body>",
    FLOOR,
    0.095,
    fixed=True,
)
BUTTON = Prop(
    '<body name="cap" gravcomp="1">'
    '<joint name="button" type="slide" axis="0 0 -1" range="0 0.012" stiffness="60" damping="3"/>'
    + _solid("cylinder", "0.025 0.008", "0.1 0.7 0.2", 'mass="0.05"')
    + "</body>",
    0.024,
    0.03,
    fixed=True,
)


def gripper(prefix: str = "", contacts: str = "") -> tuple[str, str]:
    """A hand's body, and its actuators: x, y, z and each finger. `contacts` are attributes of its geoms."""
    fingers = "".join(
        f"""<body name="{prefix}{name}" pos="0 {side * 0.004} 0.025" gravcomp="1">
        <joint name="{prefix}{name}" type="slide" axis="0 {side} 0" range="0 {OPENING}" damping="25"
          armature="0.3"/>
        <geom name="{prefix}{name}" class="robot" size="0.012 0.004 0.037" mass="0.05" {contacts}/></body>"""
        for name, side in (("left", 1), ("right", -1))
    )
    body = f"""<body name="{prefix}hand" gravcomp="1">
        <joint name="{prefix}x" type="slide" axis="1 0 0"/>
        <joint name="{prefix}y" type="slide" axis="0 1 0"/>
        <joint name="{prefix}z" type="slide" axis="0 0 1"/>
        <geom class="robot" size="0.015 0.05 0.012" pos="0 0 0.074" mass="1" {contacts}/>{fingers}
      </body>"""
    motors = [f'<position joint="{prefix}{axis}" kp="4000" kv="100" forcerange="-40 40"/>' for axis in "xyz"]
    motors += [
        f'<position joint="{prefix}{name}" kp="700" forcerange="-15 15"/>' for name in ("left", "right")
    ]
    return body, "".join(motors)


def scene(props: dict[str, Prop], grippers: Sequence[tuple[str, str]] = (), length: float = HALF) -> str:
    """The whole model, by default with one gripper whose fingers move as one. `length` is half the table's.

    A fixed prop is a mocap body, so that a reset can put it anywhere.
    """
    bodies = "".join(
        f'<body name="{name}" mocap="true">{prop.geoms}</body>'
        if prop.fixed
        else f'<body name="{name}"><freejoint name="{name}"/>{prop.geoms}</body>'
        for name, prop in props.items()
    )
    rim = "".join(
        f'<geom type="plane" size="0.4 0.4 0.1" pos="{-length * x} {-HALF * y} 0" zaxis="{x} {y} 0" '
        'group="5"/>'
        for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))
    )
    far = length / HALF
    hands, motors = map("".join, zip(*grippers or [gripper()], strict=True))
    linkage = "" if grippers else '<joint joint1="left" joint2="right"/>'
    lid = '<position joint="lid" kp="300"/>' if CHEST in props.values() else ""
    return f"""<mujoco>
    <compiler angle="radian"/>
    <option timestep="0.005" integrator="implicitfast" cone="elliptic" impratio="10" iterations="20"/>
    <visual><headlight ambient="0.45 0.45 0.45"/><quality shadowsize="0"/></visual>
    <default>
      <geom density="600" friction="0.8 0.005 0.0001" solref="0.012 1"/>
      <default class="rolls"><geom condim="6" friction="0.8 0.005 0.003"/></default>
      <default class="robot">
        <geom type="box" rgba="0.35 0.35 0.4 1" friction="1.2 0.02 0.001" condim="4" conaffinity="0"/>
      </default>
    </default>
    <worldbody>
      <camera name="front" pos="0 {-0.72 * far:g} {0.6 * far:g}" xyaxes="1 0 0 0 0.62 0.78"/>
      <geom type="plane" size="{length} {HALF} 0.1" rgba="0.93 0.93 0.9 1"/>{rim}
      {hands}{bodies}
    </worldbody>
    <equality>{linkage}</equality>
    <actuator>{motors}{lid}</actuator>
    </mujoco>"""
