"""What the robot knows and wants, and the present moment."""
