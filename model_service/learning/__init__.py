"""Labels, learners, and how well they do on later days."""
