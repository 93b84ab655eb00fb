"""Pictures of solutions and of problems. Importing this package imports Matplotlib."""
