"""The papers' experiments, as jobs whose cells spread over the workers."""
