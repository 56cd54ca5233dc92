"""What every lab shares: the self-check, the figure recorder, explorers and the plot style."""
