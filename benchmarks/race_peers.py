"""TQC with hindsight replay, from Stable-Baselines3 and SBX. It is given the task's reward."""

import os
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Peer:
    library: str
    layers: tuple[int, ...]
    batch: int
    critics: int = 2
    tau: float = 0.05
    normalised: bool = True
    steps_per_update: int = 1

    def begin(self, task, world, seed):
        """A function that trains for some more steps, and one that gives an episode's policy."""
        os.environ["PJRT_NPROC"] = "1"  # XLA's threads; on one core they only cost time
        import torch
        from stable_baselines3 import HerReplayBuffer
        from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

        if self.library == "sbx":
            from sbx import TQC
        else:
            from sb3_contrib import TQC
        torch.set_num_threads(1)
        env = VecNormalize(DummyVecEnv([lambda: world]), norm_obs=self.normalised, norm_reward=False)
        # SBX compiles a run of updates as one call, and its TQC always has two critics.
        burst = 10 if self.library == "sbx" else 1
        model = TQC(
            "MultiInputPolicy",
            env,
            learning_rate=1e-3,
            learning_starts=1000,
            gamma=0.95,
            tau=self.tau,
            batch_size=self.batch,
            train_freq=burst * self.steps_per_update,
            gradient_steps=burst,
            replay_buffer_class=HerReplayBuffer,
            replay_buffer_kwargs={"goal_selection_strategy": "future", "n_sampled_goal": 4},
            buffer_size=400_000,
            policy_kwargs={"net_arch": list(self.layers), "n_critics": self.critics},
            seed=seed,
        )

        def act(observation):
            return model.predict(env.normalize_obs(observation), deterministic=True)[0]

        return lambda steps: model.learn(steps, reset_num_timesteps=False), lambda _: act


_SETTINGS = {
    "zoo-reach": Peer("", (64, 64), 256, critics=1, tau=0.005),
    "zoo-push": Peer("", (512, 512, 512), 2048, normalised=False),
    "medium": Peer("", (256, 256), 256),
    "small": Peer("", (128, 128), 256),
    "sparing": Peer("", (128, 128), 256, steps_per_update=4),
}
PEERS = {
    f"{library}-{name}": replace(peer, library=library, critics=2 if library == "sbx" else peer.critics)
    for library in ("sb3", "sbx")
    for name, peer in _SETTINGS.items()
}
