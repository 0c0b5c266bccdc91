"""The bench for `adapt`: its cameras, its models, its pairs and its tables."""
