"""From eye-tracker logs to fixations and ground truth, and the data sets that hold them."""
