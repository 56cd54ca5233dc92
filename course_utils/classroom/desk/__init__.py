"""What a marker sees beside the work."""
