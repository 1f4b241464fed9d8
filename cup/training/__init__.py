"""Everything between the reviews and a trained model's vectors."""
