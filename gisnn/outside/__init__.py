"""Models that were not trained here: files of predictions, functions, URLs and Hugging Face classifiers."""
