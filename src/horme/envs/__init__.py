"""The papers' worlds as ordinary Gymnasium environments. Importing this package registers them."""

import gymnasium

for _name, _module in {"Factory": "factory", "RandomMDP": "mdp", "House": "house", "Rover": "rover"}.items():
    gymnasium.register(f"horme/{_name}-v0", f"horme.envs.{_module}:{_name}")
gymnasium.register("horme/BuildWorld-v0", "horme.envs.buildworld:BuildWorld", max_episode_steps=40)
gymnasium.register("horme/Tabletop-v0", "horme.envs.tabletop:Tabletop", max_episode_steps=100)
