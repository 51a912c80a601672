"""The example that `blindcheck demo` runs. Its items, its judge and its first labels are all simulated."""
