"""What the three bundles are built from."""
