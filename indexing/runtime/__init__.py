"""What the other folders run on: worker processes, batches, arrays and packed bytes."""
