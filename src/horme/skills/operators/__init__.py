"""Skills for discrete choices: rules learned from experience, and plans made with them."""
