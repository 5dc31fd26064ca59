"""The ground truth: cases, their evidence, and what engineers decided about them."""
