"""Film the README's clip: the robot practises, and is then asked for the world's own goals."""

from pathlib import Path

import gymnasium as gym
from PIL import Image
from scoring import begin
from worlds import TASKS

import horme
from horme.world.offscreen import prepare_offscreen

STEPS, EPISODES, FRAMES = 300, 4, 30
CAMERA = {"distance": 1.25, "azimuth": 150.0, "elevation": -18.0, "lookat": [1.3, 0.75, 0.58]}

if __name__ == "__main__":
    prepare_offscreen()
    task, frames = TASKS["pick"], []
    robot = horme.Robot(task.purpose).learn(STEPS)
    env = gym.make(task.purpose["env"], render_mode="rgb_array", width=400, height=300)
    env.unwrapped.mujoco_renderer.default_cam_config = CAMERA
    for episode in range(EPISODES):
        observation = begin(env, episode)
        policy = robot.pursue("place", **task.variables(observation))
        for _ in range(FRAMES):
            frames.append(Image.fromarray(env.render()))
            observation, *_ = env.step(policy(observation))
    palette = frames[FRAMES // 2].quantize(128)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(
        Path(__file__).parent.parent / "docs/clip.gif", append_images=rest, duration=60, loop=0, save_all=True
    )
