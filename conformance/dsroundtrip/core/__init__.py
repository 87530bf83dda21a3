"""What the host and the workers share: values, their comparison, the model and the messages between the two."""
