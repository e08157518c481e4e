"""Read dialogs, reviews and Q&A pairs from files, and synthesize pre-tuning examples."""
