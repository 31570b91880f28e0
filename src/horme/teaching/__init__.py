"""People teach a purpose: examples, feedback, words and demonstrations become missions."""
