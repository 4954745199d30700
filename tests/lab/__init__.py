"""A QEMU guest with Soft-RoCE, for tests and development. See docs/lab.md."""
