"""Features per train and day, each from what was recorded by the end of that day."""
