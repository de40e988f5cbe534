"""Cross-validation: choosing a model, calibrating it and measuring its accuracy."""
