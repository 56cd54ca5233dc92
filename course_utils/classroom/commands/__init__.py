"""What each `course` command does, and says."""
