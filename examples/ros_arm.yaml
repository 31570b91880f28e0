# An arm puts its hand at any spot, over ROS 2. Start it first: python -m horme.world.ros.simulator
ros:
  rate: 50
  namespace: /simulated_arm
  sensors:
    joints: {topic: joint_states, type: JointState, joints: [shoulder, elbow]}
    hand: {topic: hand, type: PoseStamped, fields: [pose.position.x, pose.position.y]}
  actions:
    speed: {topic: hand_speed, type: Twist, fields: [linear.x, linear.y], low: -0.5, high: 0.5, stop: 0}
  reset: reset
episode_steps: 50
missions:
  reach:
    goal: distance(hand, spot) < 0.02
    for_any:
      spot: {low: [0.28, -0.15], high: [0.5, 0.15]}
