"""Scoring a policy on episodes that practice never met."""

FRESH = 2**32  # the first seed that practice cannot draw


def begin(env, episode):
    """The first observation of the fresh episode of that number."""
    return env.reset(seed=FRESH + episode)[0]


def finish(env, policy, observation):
    """Play an episode to its end. Returns its last observation, terminated and info."""
    while True:
        observation, _, terminated, truncated, info = env.step(policy(observation))
        if terminated or truncated:
            return observation, terminated, info


def share(passes, episodes, least=0):
    """The share of episodes for which `passes(episode)`. It gives up once that must be under `least`."""
    wins = episodes
    for episode in range(episodes):
        wins -= not passes(episode)
        if wins / episodes < least:
            break
    return wins / episodes


def success(env, policy_for, succeeded, episodes=100, least=0):
    """The `share` that end well, each with a policy for its first observation."""

    def passes(episode):
        first = begin(env, episode)
        return succeeded(*finish(env, policy_for(first), first))

    return share(passes, episodes, least)
