"""Speaker models: which exist, where they come from and how they run."""
