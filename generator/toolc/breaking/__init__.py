"""What changed between two builds, for the model and for whoever runs the tools."""
